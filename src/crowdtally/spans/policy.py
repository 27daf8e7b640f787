"""What one more reading of a document is worth, in the shape that the adaptive policy reads.

A value is counted in documents: avoiding as many span errors as a typical document would have
if all its spans were wrong counts as one. That is about the gain in the document's F, and puts
spans on the same scale as questions, where one wrong answer spoils one item.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from crowdtally.adaptive.values import Reading, ReadingValues, numbered
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel
from crowdtally.spans.reliance import Reliance
from crowdtally.spans.table import SpanTable
from crowdtally.spans.workers import worker_rates

_FADING = 0.5
"""A doubt that outlasts many readings is in the text, and another reader will not lift it."""
_MARGIN = 1.4
"""Between fits, a reading must be worth so many times its price."""
_FEWEST_COMPARED, _MOST_COMPARED = 20, 200


@dataclass(frozen=True)
class SpanValues(ReadingValues):
    """What one more reading of each document is worth.

    Attributes:
        probability: Every plausible span's probability, one document after another.
        bounds: Where each document's spans begin. The last document is unread, and has none.
        unfound: For each document, the spans that nobody is expected to have marked yet.
        hit, false_alarm: For each worker's row, the chance of marking a plausible span that
            is true, and one that is not. As far as they leave suggestions unchecked, both are
            a half, which tells nothing.
        typical: The mean number of spans in a document.
        caution: What `after` divides values by, since the text settles doubts that it cannot. It
            is None while too few documents have several readers to measure that.
    """

    probability: Floats
    bounds: Ints
    unfound: Floats
    hit: Floats
    false_alarm: Floats
    typical: float
    caution: float | None = None

    def gains(self, items: Ints, workers: Ints, room: Ints, miss_cost: float) -> Floats:
        """The errors, in documents, that each (document, worker) reading should prevent."""
        hit, false_alarm = self.hit[workers], self.false_alarm[workers]
        known = _gains(self.probability, self.bounds, items, hit, false_alarm, float(miss_cost))
        found = miss_cost * self.unfound[items] * (hit - false_alarm)
        fading = 1 + _FADING * self.readings[items]
        return np.where(room > 0, (known + found) / fading / (2 * self.typical), 0.0)

    def after(self, readings: Sequence[Reading]) -> Self | None:
        """Each span that somebody marked, by Bayes' rule from even odds. The text is not heard."""
        if self.caution is None:
            return None
        workers = [worker for worker, _ in readings]
        marks = [{tuple(span[:3]) for span in answer} for _, answer in readings]
        spans = sorted(set().union(*marks))
        marked = np.array([span in own for span in spans for own in marks]).reshape(-1, len(marks))
        hit, false_alarm = self.hit[workers], self.false_alarm[workers]
        odds = np.where(marked, hit / false_alarm, (1 - hit) / (1 - false_alarm)).prod(axis=1)
        return replace(
            self._of_one_item(readings),
            probability=odds / (1 + odds),
            bounds=np.array([0, len(spans)]),
            unfound=np.array([self.typical * (1 - hit).prod()]),
            typical=self.typical * self.caution,
        )


def reading_values(table: SpanTable, consensus: pl.DataFrame) -> SpanValues:
    """Value readings by a fitted span model, from its table and its `consensus_`."""
    rates = worker_rates(table, consensus)
    newcomer_variance = rates.mean_variance + np.einsum("gii->gi", rates.covariance)
    logit = np.r_[rates.mode, rates.mean]
    variance = np.r_[rates.variance, newcomer_variance]
    expected = expit(logit / np.sqrt(1 + np.pi * variance / 8))  # The probit approximation.
    stranger = expected[table.reading_worker].mean(axis=0)
    precision, recall = np.vstack([expected, stranger]).T
    reliance = Reliance.of_readings(table)
    unchecked = np.full(len(recall), reliance.overall.mean())
    has_read = np.flatnonzero(read := table.by_worker())
    unchecked[has_read] = table.by_worker(reliance.overall)[has_read] / read[has_read]
    n_docs, doc = len(table.docs), consensus["doc"].to_numpy()
    probability = consensus["probability"].to_numpy().copy()
    typical = max(probability[table.readers[doc] > 0].sum() / np.count_nonzero(table.readers), 1.0)
    found = recall[table.reading_worker] * (1 - reliance.skipping)
    missed_by_all = np.bincount(table.reading_doc, np.log1p(-found), n_docs)
    unfound = typical * np.exp(missed_by_all) * ~table.has_gold
    values = SpanValues(
        items=numbered(table.docs),
        workers=numbered(table.workers),
        groups=numbered(table.groups, len(table.workers)),
        readings=np.append(table.readers, 0),
        probability=probability,
        bounds=np.searchsorted(doc, np.arange(n_docs + 2)),
        unfound=np.append(unfound, typical),
        hit=(1 - unchecked) * recall + unchecked / 2,
        false_alarm=(1 - unchecked) * recall * (1 - precision) + unchecked / 2,
        typical=float(typical),
    )
    return replace(values, caution=_caution(table, values))


def _caution(table: SpanTable, values: SpanValues) -> float | None:
    """How far `after` overrates the documents that the fit has seen, with a margin."""
    docs = np.flatnonzero((table.readers > 1) & ~table.has_gold)
    if len(docs) < _FEWEST_COMPARED:
        return None
    docs = docs[:: -(-len(docs) // _MOST_COMPARED)]
    owners = np.flatnonzero(np.isin(table.reading_doc, docs))
    marks, readings = defaultdict(list), defaultdict(list)
    theirs = table.mark_frame(table.marks).filter(pl.col("owner").is_in(owners.tolist()))
    for owner, *span in theirs.select("owner", "start", "end", "label").rows():
        marks[owner].append(span)
    for owner in owners:
        readings[table.reading_doc[owner]].append((table.reading_worker[owner], marks[owner]))
    stranger = np.full(len(docs), values.worker_row(None, None))
    fitted = values.gains(docs, stranger, np.ones_like(docs), 1).sum()
    first, unheard = np.zeros(1, np.int64), map(replace(values, caution=1).after, readings.values())
    guessed = sum(each.gains(first, stranger[:1], first + 1, 1)[0] for each in unheard if each)
    return _MARGIN * max(float(guessed / (fitted + 1e-12)), 1)


def doubt(table: SpanTable, consensus: pl.DataFrame) -> Floats:
    """How many spans of each document are expected to be wrong or missed."""
    probability = consensus["probability"].to_numpy()
    errors = np.where(consensus["chosen"].to_numpy(), 1 - probability, probability)
    return np.bincount(consensus["doc"].to_numpy(), errors, len(table.docs)).astype(np.float64)


@kernel
def _gains(
    probability: Floats,
    bounds: Ints,
    docs: Ints,
    hit: Floats,
    false_alarm: Floats,
    miss_cost: float,
) -> Floats:
    """The expected fall in the loss of each document's spans, from seeing one reader's marks.

    The loss is the smooth counterpart of the cost of deciding, so that a reading has some value
    even where it cannot turn a decision by itself.
    """
    gains = np.zeros(len(docs))
    for pair in range(len(docs)):
        for p in probability[bounds[docs[pair]] : bounds[docs[pair] + 1]]:
            true, false = miss_cost * p, 1 - p
            marked = _loss(true * hit[pair], false * false_alarm[pair])
            unmarked = _loss(true * (1 - hit[pair]), false * (1 - false_alarm[pair]))
            gains[pair] += max(_loss(true, false) - marked - unmarked, 0.0)
    return gains


@kernel
def _loss(true: float, false: float) -> float:
    return 2 * true * false / (true + false + 1e-300)
