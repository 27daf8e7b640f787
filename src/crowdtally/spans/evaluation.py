"""A crowd and its consensus against trusted spans, as in Good et al.'s figures 3 to 5."""

from copy import copy
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.maths.arrays import Bools, Ints
from crowdtally.spans.inputs import SpansByDoc
from crowdtally.spans.models import SpanModel
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.rates import Counts
from crowdtally.spans.report.excerpts import disagreements
from crowdtally.spans.scoring import count_spans, score_spans
from crowdtally.spans.table import EXACT, SpanTable

FOLDS = 3
_SAMPLES = 10
MOST_READERS = 30


class Evaluation:
    """A fitted model and its crowd against the trusted `spans` of documents that were read.

    Attributes:
        cross_validated: Whether some documents were scored by refits that lacked their gold.
        consensus, found: What was scored, and its chosen spans.
        scores: Those of `found`.
        as_saved: The counts of the result itself, with its gold in it, as `score` gives them.
        n_crowded: Documents left out of the curves because nearly everyone read them.
        best_vote: The row of `k_curve` with the highest F.
    """

    def __init__(
        self,
        table: SpanTable,
        model: SpanModel,
        against: Literal["gold", "truth"],
        spans: SpansByDoc,
        price: float,
        seed: int,
    ) -> None:
        self._table, self.against, self.spans = table, against, spans
        judged = np.array([doc in spans for doc in table.docs])
        self.cross_validated = model.uses_gold and bool(np.any(judged & table.has_gold))
        self.consensus = _held_out(table, model, seed) if self.cross_validated else model.consensus_
        self.found = spans_by_doc(table, self.consensus)
        self.scores = score_spans(self.found, spans, seed=seed)
        self.as_saved = count_spans(spans_by_doc(table, model.consensus_), spans)

        # Training documents are read by every worker, and would meet any K with stray marks alone.
        crowded = judged & (table.readers > 3 * np.median(table.readers[judged]) + 10)
        self.n_crowded = int(crowded.sum())
        usual = (table.docs[doc] for doc in np.flatnonzero(judged & ~crowded))
        marks = JudgedMarks(table, {doc: spans[doc] for doc in usual})
        self.k_curve = marks.k_curve()
        self.n_curve = marks.n_curve(price, seed)
        self.best_vote = self.k_curve.row(self.k_curve["f"].arg_max() or 0, named=True)

    @cached_property
    def disagreements(self) -> pl.DataFrame:
        """Each place where `found` and the trusted spans differ."""
        return disagreements(self._table, self.found, self.spans)

    def record(self) -> dict[str, Any]:
        """The main figures, for JSON."""
        return {
            "against": self.against,
            "documents": self.scores.n_documents,
            "cross_validated": self.cross_validated,
            **self.scores.overall.counts.rates,
            "intervals": self.scores.overall.intervals,
            "as_saved": self.as_saved.rates,
            "best_vote": self.best_vote,
            "k_curve": self.k_curve.to_dicts(),
            "n_curve": self.n_curve.to_dicts(),
        }


def _held_out(table: SpanTable, model: SpanModel, seed: int) -> pl.DataFrame:
    """The consensus, with each gold document's spans from a fit that was not given its gold."""
    gold = np.random.default_rng(seed).permutation(np.flatnonzero(table.has_gold))
    parts = [model.consensus_.filter(~pl.col("doc").is_in(gold.tolist()))]
    folds = np.array_split(gold, min(FOLDS, len(gold)))
    with (
        notices.collecting(quiet=True),
        notices.progress("Cross-validating", len(folds)) as advance,
    ):
        for hidden in folds:
            refit = copy(model).fit(table.with_gold(~np.isin(np.arange(len(table.docs)), hidden)))
            parts.append(refit.consensus_.filter(pl.col("doc").is_in(hidden.tolist())))
            advance(1)
    return pl.concat(parts)


class JudgedMarks:
    """A crowd's marks on the documents that `truth` names. `table` has their readings alone."""

    def __init__(self, table: SpanTable, truth: SpansByDoc) -> None:
        judged = np.array([doc in truth for doc in table.docs])
        self.table = table = table.with_readings(judged[table.reading_doc])
        true = [{span[:3] for span in truth.get(doc, ())} for doc in table.docs]
        self._n_true = np.array([len(spans) for spans in true])
        marks = table.mark_frame().select(*EXACT, span=pl.struct(EXACT).rank("dense") - 1)
        self._span_of_mark = marks["span"].to_numpy()
        distinct = marks.unique("span").sort("span").select(EXACT).rows()
        right = [(a, b, table.labels[label]) in true[doc] for doc, a, b, label in distinct]
        self._right = np.array(right, dtype=np.bool_)

    def by_k(self, kept: Bools) -> list[Counts]:
        """Score the vote at K = 1, 2, ... among the readings that a mask picks."""
        cast = self._span_of_mark[kept[self.table.marks.owner]]
        votes = np.bincount(cast, minlength=len(self._right))
        most = np.bincount(self.table.reading_doc[kept]).max(initial=1)
        n_true = self._n_true.sum()
        right, wrong = (
            np.cumsum(np.bincount(votes[which], minlength=most + 1)[:0:-1])[::-1].tolist()
            for which in (self._right, ~self._right)
        )
        return [Counts(r, w, int(n_true) - r) for r, w in zip(right, wrong, strict=True)]

    def k_curve(self) -> pl.DataFrame:
        """Precision, recall and F at every vote threshold (figure 4)."""
        curve = self.by_k(np.ones(len(self.table.reading_doc), dtype=np.bool_))
        return pl.DataFrame([{"k": k, **counts.rates} for k, counts in enumerate(curve, 1)])

    def n_curve(self, price: float, seed: int = 0) -> pl.DataFrame:
        """The F at the best K with N readers drawn for each document, ten times over (figure 5).

        A document with fewer than N readers keeps them all, so `cost` is the price of the readings
        really used, for each document. `k` is the K that was best most often.
        """
        readers = self.table.readers[self.table.readers > 0]
        rng = np.random.default_rng(seed)
        places = [_shuffled_places(self.table.reading_doc, rng) for _ in range(_SAMPLES)]
        rows = []
        for n in range(1, min(readers.max(), MOST_READERS) + 1):
            curves = [[counts.f for counts in self.by_k(place < n)] for place in places]
            best, k = np.max(curves, axis=1), np.bincount(np.argmax(curves, axis=1)).argmax() + 1
            cost = price * np.minimum(readers, n).mean()
            rows.append((n, float(best.mean()), float(best.std(ddof=1)), int(k), float(cost)))
        return pl.DataFrame(rows, ["n", "f", "spread", "k", "cost"], orient="row")

    def worker_scores(self) -> pl.DataFrame:
        """The strict F of each worker who read one of these documents (figure 3)."""
        table = self.table
        right = table.by_worker(self._right[self._span_of_mark], table.marks.owner)
        wrong = table.by_worker(of=table.marks.owner) - right
        missed = table.by_worker(self._n_true[table.reading_doc]) - right
        scores = [Counts(*own).f for own in zip(right, wrong, missed, strict=True)]
        columns = {"worker": table.workers, "judged": table.by_worker(), "true_f": scores}
        return pl.DataFrame(columns).filter(pl.col("judged") > 0)


def _shuffled_places(docs: Ints, rng: np.random.Generator) -> Ints:
    """Shuffle each document's readings, and give each its place in that order, from 0."""
    return np.argsort(np.lexsort((rng.random(len(docs)), docs))) - np.searchsorted(docs, docs)
