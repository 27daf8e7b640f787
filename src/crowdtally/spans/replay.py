"""The adaptive policy over a table of spans: what to read next, and what it would have saved."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.adaptive.choosing import advise
from crowdtally.adaptive.offers import Offers, even_order, next_round
from crowdtally.adaptive.policy import REASONS, Policy
from crowdtally.adaptive.replay import Replay, check_budget
from crowdtally.errors import InputError
from crowdtally.files import paths_among
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.policy import Outlook
from crowdtally.maths.arrays import Bools, Ints
from crowdtally.spans.evaluation import JudgedMarks
from crowdtally.spans.inputs import (
    Groups,
    Spans,
    SpansByDoc,
    read_crowd,
    read_memberships,
    read_trusted,
)
from crowdtally.spans.models import SequenceModel
from crowdtally.spans.models.base import span_rows, spans_by_doc
from crowdtally.spans.policy import span_outlook
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.table import SpanTable

_ROUNDS = 10
"""How many times the model is refitted while a budget is spent."""
_FIXED_COSTS = (0.2, 0.35, 0.5, 0.75, 1.0)
"""Where the curves of fixed redundancy are measured, besides the budget."""


def next_spans(
    annotations: Spans,
    *,
    policy: Policy,
    documents: Documents | None = None,
    groups: Groups | None = None,
    gold: Spans | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Say which documents need another reading, unread ones included, as `advise` does."""
    crowd = read_crowd(annotations, documents, options)
    trusted = {} if gold is None else read_trusted(gold, "gold", crowd, unread_too=True)
    table = SpanTable.from_corpus(crowd, trusted, read_memberships(groups, crowd, options))
    policy.check_groups(table.groups)
    outlook = span_outlook(table, SequenceModel(seed=policy.seed).fit(table).consensus_)
    docs = sorted({*crowd.documents, *table.docs} - trusted.keys())
    return advise(outlook, policy, docs, outlook.readings[outlook.item_rows(docs)])


def replay_spans(
    annotations: Spans,
    *,
    budget: float,
    policy: Policy,
    adaptive: bool = True,
    truth: Spans | None = None,
    groups: Groups | None = None,
    documents: Documents | None = None,
    options: TableOptions = DETECT,
) -> Replay:
    """Collect a table again for a share of its cost, seeing only the readings drawn so far.

    Args:
        annotations: Who marked what.
        budget: The share of the table's cost to spend. A reading costs its worker's price.
        policy: The settings, whose seed also orders the readings.
        adaptive: False spreads the budget evenly instead.
        truth: Scores the result, and steers nothing. Without it, the whole table's fit does.
        groups: Each worker's group.
        documents: The text, where `annotations` has only offsets.
        options: How to read `annotations`, if it is a table.
    """
    check_budget(budget)
    with notices.collecting() as warnings:
        crowd = read_crowd(annotations, documents, options)
        table = SpanTable.from_corpus(crowd, groups=read_memberships(groups, crowd, options))
        policy.check_groups(table.groups)
        recording = _Recording(
            table, policy, None if truth is None else read_trusted(truth, "truth", crowd)
        )
        curves: list[tuple[str, float, float]] = []
        if adaptive:
            drawn, reasons = _draw(recording, budget, curves)
        else:
            drawn = recording.offers.affordable(recording.order, budget)
            reasons = ["even"] * len(drawn)
        if not len(drawn):
            raise InputError("The budget does not pay for one reading.", "Raise --budget.")
        seen, consensus = recording.fit(drawn)
        curves += _fixed_curves(recording, budget)
    summary = {
        "policy": "adaptive" if adaptive else "even",
        "settings": asdict(policy),
        "budget": budget,
        "spent": float(recording.offers.cost[drawn].sum()),
        "share_used": len(drawn) / len(table.reading_doc),
        "used": len(drawn),
        "available": len(table.reading_doc),
        "unit": "readings",
        "measure": "F",
        "against": "the full table" if truth is None else "truth",
        "quality": recording.score(consensus),
        "reasons": dict(sorted(Counter(reasons).items())),
        "warnings": warnings,
    }
    return Replay(
        {
            "used": recording.rows(drawn, reasons),
            "spans": span_rows(seen, consensus.filter("chosen")),
        },
        pl.DataFrame(curves, schema=["method", "cost", "quality"], orient="row"),
        summary,
        paths_among(annotations, truth, groups, documents),
    )


class _Recording:
    """A finished table whose readings can be drawn, as offers in a shuffled order, and fitted."""

    def __init__(self, table: SpanTable, policy: Policy, truth: SpansByDoc | None) -> None:
        self.table, self.policy = table, policy
        self._reading = np.random.default_rng(policy.seed).permutation(len(table.reading_doc))
        workers = table.reading_worker[self._reading]
        self._names = pl.DataFrame(
            {
                "item": pl.Series(table.docs).gather(table.reading_doc[self._reading]),
                "worker": pl.Series(table.workers).gather(workers),
                "group": pl.Series(table.groups).gather(table.worker_group[workers]),
            }
        )
        self.offers = Offers.of(self._names.with_columns(labels=1), policy)
        self.order = even_order(self.offers)
        self.truth = truth or spans_by_doc(*self.fit(self.order))

    def kept(self, drawn: Ints) -> Bools:
        """Which of the table's readings these offers are."""
        return np.isin(np.arange(len(self._reading)), self._reading[drawn])

    def fit(self, drawn: Ints) -> tuple[SpanTable, pl.DataFrame]:
        """The table of these readings and no others, and its consensus."""
        seen = self.table.with_readings(self.kept(drawn))
        with notices.collecting(quiet=True), notices.displaying(None):
            return seen, SequenceModel(seed=self.policy.seed).fit(seen).consensus_

    def score(self, consensus: pl.DataFrame) -> float:
        """Strict F against the truth."""
        return count_spans(spans_by_doc(self.table, consensus), self.truth).f

    def rows(self, drawn: Ints, reasons: list[str]) -> pl.DataFrame:
        """The annotation rows of these readings, in the order that they were drawn."""
        readings = self._names[drawn].with_columns(
            owner=self._reading[drawn], reason=pl.Series(reasons)
        )
        marks = self.table.mark_frame()
        labels = pl.Series(self.table.labels, dtype=pl.String).gather(marks["label"])
        marks = marks.select("owner", "start", "end", label=labels)
        rows = readings.join(marks, "owner", how="left", maintain_order="left_right")
        return rows.select(pl.col("item").alias("doc"), "worker", "start", "end", "label", "reason")


def _draw(
    recording: _Recording, budget: float, curves: list[tuple[str, float, float]]
) -> tuple[Ints, list[str]]:
    """Run the adaptive policy, adding a point to `curves` for each round."""
    offers, policy = recording.offers, recording.policy
    drawn, outlook = np.zeros(0, np.int64), Outlook.cold()
    reasons: list[str] = []
    left = _ROUNDS
    with notices.progress("Replaying", _ROUNDS) as advance:
        while len((bought := next_round(offers, drawn, outlook, policy, budget, left)).offers):
            drawn = np.concatenate([drawn, bought.offers])
            reasons += REASONS[bought.reasons].tolist()
            seen, consensus = recording.fit(drawn)
            outlook = span_outlook(seen, consensus)
            curves.append(("Adaptive", offers.cost[drawn].sum(), recording.score(consensus)))
            left = max(left - 1, 1)
            advance(1)
    return drawn, reasons


def _fixed_curves(recording: _Recording, budget: float) -> Iterator[tuple[str, float, float]]:
    offers, trial = recording.offers, JudgedMarks.of(recording.table, recording.truth)
    judged = np.isin(recording.table.reading_doc, trial.table.reading_doc)
    costs = sorted({*_FIXED_COSTS, budget})
    with notices.progress("Comparing", len(costs)) as advance:
        for cost in costs:
            if len(drawn := offers.affordable(recording.order, cost)):
                spent, votes = offers.cost[drawn].sum(), trial.by_k(recording.kept(drawn)[judged])
                yield "Fixed redundancy", spent, recording.score(recording.fit(drawn)[1])
                yield (
                    "Fixed redundancy, vote at the best K",
                    spent,
                    max(counts.f for counts in votes),
                )
            advance(1)
