"""A crowd and its consensus against trusted spans, as in Good et al.'s figures 3 to 5."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.maths.arrays import Bools, Ints
from crowdtally.spans.agreement import quote
from crowdtally.spans.models import SpanModel
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.scoring import Counts, SpanScores, match_spans, score_spans
from crowdtally.spans.table import EXACT, SpanTable

FOLDS = 3
SAMPLES = 10
_MOST_READERS = 30


class Evaluation(NamedTuple):
    """A consensus and its crowd against gold or truth.

    Attributes:
        cross_validated: Whether some documents were scored by refits that lacked their gold.
        n_crowded: Documents left out of the curves because nearly everyone read them.
        price: What a reading costs in `n_curve`.
    """

    against: Literal["gold", "truth"]
    spans: Mapping[str, Sequence[Span]]
    scores: SpanScores
    cross_validated: bool
    n_crowded: int
    price: float
    k_curve: pl.DataFrame
    n_curve: pl.DataFrame
    workers: pl.DataFrame
    disagreements: pl.DataFrame

    @property
    def best_vote(self) -> dict[str, Any]:
        """The row of `k_curve` with the highest F."""
        return self.k_curve.row(self.k_curve["f"].arg_max() or 0, named=True)

    def record(self) -> dict[str, Any]:
        """The main figures, for JSON."""
        counts, intervals = self.scores.overall
        return {
            "against": self.against,
            "documents": self.scores.n_documents,
            "cross_validated": self.cross_validated,
            **{rate: getattr(counts, rate) for rate in intervals},
            "intervals": intervals,
            "best_vote": self.best_vote,
            "k_curve": self.k_curve.to_dicts(),
            "n_curve": self.n_curve.to_dicts(),
        }


def evaluate(
    table: SpanTable,
    model: SpanModel,
    against: Literal["gold", "truth"],
    spans: Mapping[str, Sequence[Span]],
    *,
    price: float,
    seed: int = 0,
) -> Evaluation:
    """Judge a fitted model by trusted spans of documents that were read."""
    judged = np.array([doc in spans for doc in table.docs])
    refit = model.uses_gold and bool(np.any(judged & table.has_gold))
    found = spans_by_doc(table, _held_out(table, model, seed) if refit else model.consensus_)
    # Training documents are read by every worker, and would meet any K with stray marks alone.
    crowded = judged & (table.readers > 3 * np.median(table.readers[judged]) + 10)
    usual = {table.docs[doc]: spans[table.docs[doc]] for doc in np.flatnonzero(judged & ~crowded)}
    trial = JudgedMarks.of(table, usual)
    return Evaluation(
        against=against,
        spans=spans,
        scores=score_spans(found, spans, seed=seed),
        cross_validated=refit,
        n_crowded=int(crowded.sum()),
        price=price,
        k_curve=k_curve(trial),
        n_curve=n_curve(trial, price, seed),
        workers=worker_scores(JudgedMarks.of(table, spans)),
        disagreements=disagreements(table, found, spans),
    )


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


class JudgedMarks(NamedTuple):
    """A crowd's marks on the documents that have trusted spans.

    Attributes:
        table: The readings of those documents alone.
        span: For each mark, the number of the distinct span that it votes for.
        right: Whether each distinct span is a trusted one.
        n_true: How many trusted spans each document has.
    """

    table: SpanTable
    span: Ints
    right: Bools
    n_true: Ints

    @classmethod
    def of(cls, table: SpanTable, truth: Mapping[str, Sequence[Span]]) -> "JudgedMarks":
        """Match the marks with the truth of the documents that it names."""
        judged = np.array([doc in truth for doc in table.docs])
        table = table.with_readings(judged[table.reading_doc])
        true = [{span[:3] for span in truth.get(doc, ())} for doc in table.docs]
        distinct = table.exact_votes().select(EXACT)
        right = [(a, b, table.labels[label]) in true[doc] for doc, a, b, label in distinct.rows()]
        numbered = table.mark_frame().join(distinct.with_row_index(), EXACT, maintain_order="left")
        n_true = np.array([len(spans) for spans in true])
        return cls(table, numbered["index"].to_numpy(), np.array(right, dtype=np.bool_), n_true)

    def by_k(self, kept: Bools | None = None) -> list[Counts]:
        """Score the vote at K = 1, 2, ... among the readings that a mask picks, or all."""
        table = self.table
        kept = np.ones(len(table.reading_doc), dtype=np.bool_) if kept is None else kept
        votes = np.bincount(self.span[kept[table.marks.owner]], minlength=len(self.right))
        most, n_true = np.bincount(table.reading_doc[kept]).max(initial=1), int(self.n_true.sum())
        right, wrong = (
            np.cumsum(np.bincount(votes[which], minlength=most + 1)[:0:-1])[::-1].tolist()
            for which in (self.right, ~self.right)
        )
        return [Counts(r, w, n_true - r) for r, w in zip(right, wrong, strict=True)]


def k_curve(trial: JudgedMarks) -> pl.DataFrame:
    """Precision, recall and F at every vote threshold (figure 4)."""
    rows = [(k, c.precision, c.recall, c.f) for k, c in enumerate(trial.by_k(), 1)]
    return pl.DataFrame(rows, ["k", "precision", "recall", "f"], orient="row")


def n_curve(trial: JudgedMarks, price: float, seed: int = 0) -> pl.DataFrame:
    """The F at the best K with N readers drawn for each document, ten times over (figure 5).

    A document with fewer than N readers keeps them all, so `cost` is the price of the readings
    really used, for each document. `k` is the K that was best most often.
    """
    table, rng = trial.table, np.random.default_rng(seed)
    readers = table.readers[table.readers > 0]
    places = [reading_places(table, rng) for _ in range(SAMPLES)]
    rows = []
    for n in range(1, min(readers.max(), _MOST_READERS) + 1):
        curves = [[counts.f for counts in trial.by_k(place < n)] for place in places]
        best, k = np.max(curves, axis=1), np.bincount(np.argmax(curves, axis=1)).argmax() + 1
        cost = price * np.minimum(readers, n).mean()
        rows.append((n, float(best.mean()), float(best.std(ddof=1)), int(k), float(cost)))
    return pl.DataFrame(rows, ["n", "f", "spread", "k", "cost"], orient="row")


def reading_places(table: SpanTable, rng: np.random.Generator) -> Ints:
    """Shuffle each document's readings, and give each its place in that order, from 0."""
    docs = table.reading_doc
    places = np.empty(len(docs), dtype=np.int64)
    places[np.lexsort((rng.random(len(docs)), docs))] = np.arange(len(docs))
    return places - np.searchsorted(docs, docs)


def worker_scores(trial: JudgedMarks) -> pl.DataFrame:
    """The strict F of each worker who read a document with trusted spans (figure 3)."""
    table = trial.table
    worker, n_workers = table.reading_worker[table.marks.owner], len(table.workers)
    right, made = (np.bincount(worker, w, n_workers) for w in (trial.right[trial.span], None))
    met = np.bincount(table.reading_worker, trial.n_true[table.reading_doc], n_workers)
    judged = np.bincount(table.reading_worker, minlength=n_workers)
    scores = [Counts(r, m - r, t - r).f for r, m, t in zip(right, made, met, strict=True)]
    frame = pl.DataFrame({"worker": table.workers, "judged": judged, "true_f": scores})
    return frame.filter(pl.col("judged") > 0)


def disagreements(
    table: SpanTable, found: Mapping[str, Sequence[Span]], truth: Mapping[str, Sequence[Span]]
) -> pl.DataFrame:
    """Sort the differences between a consensus and the truth, those with most votes first.

    Returns:
        A row for each: doc; kind (boundary, label, missed or extra); the `crowd` and `true`
        spans, each with its label and exact votes, where there is one; and readers.
    """
    docs, readers = {doc: code for code, doc in enumerate(table.docs)}, table.readers
    cast = table.exact_votes().select(*EXACT, "votes").rows()
    votes = {(doc, a, b, table.labels[label]): n for doc, a, b, label, n in cast}

    def describe(doc: int, span: Span | None, in_context: bool) -> tuple[str | int | None, ...]:
        if span is None:
            return None, None, None
        shown = quote(table, doc, span.start, span.end, in_context=in_context)
        return shown, span.label, votes.get((doc, *span[:3]), 0)

    rows = []
    for name, true in truth.items():
        doc, match = docs[name], match_spans(found.get(name, ()), true)
        for kind, ours, theirs in _differences(match.wrong, match.missed):
            both = describe(doc, ours, True) + describe(doc, theirs, ours is None)
            rows.append((name, kind, *both, int(readers[doc])))
    side = {"": pl.String, "_label": pl.String, "_votes": pl.Int64}
    sides = {who + part: kind for who in ("crowd", "true") for part, kind in side.items()}
    schema = {"doc": pl.String, "kind": pl.String, **sides, "readers": pl.Int64}
    lead = (pl.col("crowd_votes").fill_null(0) - pl.col("true_votes").fill_null(0)) / pl.col(
        "readers"
    )
    return pl.DataFrame(rows, schema, orient="row").sort(-lead, "doc", maintain_order=True)


def _differences(
    wrong: Sequence[Span], missed: Sequence[Span]
) -> list[tuple[str, Span | None, Span | None]]:
    differences: list[tuple[str, Span | None, Span | None]] = []
    met = set()
    for ours in wrong:
        partners = [span for span in missed if span.start < ours.end and ours.start < span.end]
        met.update(partners)
        differences += [("label" if p[:2] == ours[:2] else "boundary", ours, p) for p in partners]
        if not partners:
            differences.append(("extra", ours, None))
    return differences + [("missed", None, span) for span in missed if span not in met]
