"""Precision, recall and F for spans, micro-averaged as in Good et al."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.maths.arrays import Ints
from crowdtally.reports.notebook import Preview, previewed
from crowdtally.spans.inputs import (
    Spans,
    SpansByDoc,
    as_corpus,
    as_trusted,
    check_texts,
    single_readings,
)

Matching = Literal["strict", "overlap"]
_Key = tuple[int, int, str]

HEADER = ("Label", "Precision", "Recall", "F")
_LEVEL = 0.95
_RESAMPLES = 1000


class Counts(NamedTuple):
    """How many spans were right, wrong and missed. Finding nothing in nothing scores 1."""

    right: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float:
        return self._share(self.right + self.wrong)

    @property
    def recall(self) -> float:
        return self._share(self.right + self.missed)

    @property
    def f(self) -> float:
        return self._share(self.right + (self.wrong + self.missed) / 2)

    @property
    def rates(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f": self.f}

    def _share(self, total: float) -> float:
        return self.right / total if total else float(not any(self))


class MatchedSpans(NamedTuple):
    """One document's found spans that are right and wrong, and its true spans that were missed."""

    right: tuple[Span, ...]
    wrong: tuple[Span, ...]
    missed: tuple[Span, ...]

    @property
    def counts(self) -> Counts:
        return Counts(len(self.right), len(self.wrong), len(self.missed))


class Score(NamedTuple):
    """Counts over a corpus, with a 95% interval for each of `precision`, `recall` and `f`."""

    counts: Counts
    intervals: dict[str, tuple[float, float]]

    def record(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return self.counts.rates | self.counts._asdict() | {"intervals": self.intervals}

    def cells(self) -> list[str]:
        """Each rate with its interval, for a table."""
        rates = self.counts.rates
        return [f"{rates[name]:.3f} ({a:.3f}–{b:.3f})" for name, (a, b) in self.intervals.items()]


@previewed
class SpanScores(NamedTuple):
    """A corpus against truth. `by_label` is empty when labels were ignored."""

    overall: Score
    by_label: dict[str, Score]
    n_documents: int

    def rows(self) -> list[tuple[str, ...]]:
        """A table under `HEADER`: each label, if there are several, and then all together."""
        labelled = self.by_label.items() if len(self.by_label) > 1 else ()
        return [(name, *score.cells()) for name, score in (*labelled, ("All", self.overall))]

    def _preview(self) -> Preview:
        *labelled, overall = self.rows()
        title = "SpanScores, with 95% intervals"
        return Preview(title, [overall, *labelled], HEADER, rest=".by_label")


def match_spans(
    found: Iterable[Span],
    truth: Iterable[Span],
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
) -> MatchedSpans:
    """Pair one document's spans with its true ones, one to one. Repeated spans count once."""
    ours, theirs = (
        {(s.end, s.start, "" if ignore_labels else s.label): s for s in spans}
        for spans in (found, truth)
    )
    right: list[Span] = []
    wrong: list[Span] = []
    theirs = dict(sorted(theirs.items()))
    for key, span in sorted(ours.items()):
        partner = key if matching == "strict" else _first_overlapping(key, theirs)
        (right if theirs.pop(partner, None) else wrong).append(span)
    return MatchedSpans(*(tuple(sorted(spans)) for spans in (right, wrong, theirs.values())))


def _first_overlapping(key: _Key, others: Iterable[_Key]) -> _Key:
    """The first that overlaps, or else `key`. In order of their ends, this pairs the most spans."""
    end, start, label = key
    fitting = (other for other in others if other[1] < end and start < other[0])
    return next((other for other in fitting if other[2] == label), key)


def count_spans(found: SpansByDoc, truth: SpansByDoc) -> Counts:
    """Add up the strict matches over the documents that `truth` names."""
    return total(match_spans(found.get(doc, ()), true).counts for doc, true in truth.items())


def total(counts: Iterable[Counts]) -> Counts:
    """Add counts together."""
    return Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))


def score_spans(
    found: SpansByDoc,
    truth: SpansByDoc,
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    seed: int = 0,
) -> SpanScores:
    """Score the documents that `truth` names, with intervals from resampling whole documents."""
    matches = [
        match_spans(found.get(doc, ()), truth[doc], matching=matching, ignore_labels=ignore_labels)
        for doc in sorted(truth)
    ]
    labels = sorted({span.label for match in matches for spans in match for span in spans})
    n = len(matches)
    column = {label: index for index, label in enumerate(labels)}
    table = np.zeros((n, len(labels), 3))
    for row, match in zip(table, matches, strict=True):
        for outcome, spans in enumerate(match):
            for span in spans:
                row[column[span.label], outcome] += 1
    rng = np.random.default_rng(seed)
    times = (np.bincount(rng.integers(max(n, 1), size=n), minlength=n) for _ in range(_RESAMPLES))
    sums = np.array([table.sum(axis=0), *(np.tensordot(own, table, 1) for own in times)], np.int64)
    by_label = {} if ignore_labels else {label: _score(sums[:, column[label]]) for label in labels}
    return SpanScores(_score(sums.sum(axis=1)), by_label, n)


def _score(sums: Ints) -> Score:
    """Score the observed counts, in the first row, with intervals from the resamples below it."""
    observed, *draws = map(Counts._make, sums.tolist())
    # A resample that holds no span of a rare label says nothing about that label.
    rates = [[*draw.rates.values()] for draw in [*filter(any, draws)] or [observed]]
    low, high = np.quantile(rates, [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2], axis=0).tolist()
    return Score(observed, dict(zip(observed.rates, zip(low, high, strict=True), strict=True)))


def score_corpus(
    found: Spans,
    truth: Spans,
    *,
    documents: Documents | None = None,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanScores:
    """Score spans on the documents that the truth names, with 95% bootstrap intervals.

    Args:
        found: The spans to score: a file in any span format, a data frame or a corpus.
        truth: The true spans.
        documents: The text, to check offsets against.
        matching: Whether a match needs the same ends, or any overlap.
        ignore_labels: Match spans whatever their labels.
        seed: Seeds the bootstrap.
        options: How to read `found`, if it is a table.
    """
    our_source, true_source = source_of(found, "found"), source_of(truth, "truth")
    our_corpus = as_corpus(found, documents, options)
    true_corpus = as_trusted(truth, documents, options)
    ours = single_readings(our_corpus, our_source)
    true = single_readings(true_corpus, true_source)
    if not true:
        problem = "There are documents here, but no spans."
        raise InputError(problem, "Give the true spans.", source=true_source)
    check_texts(true, true_corpus, our_corpus, true_source)
    known = ours.keys() | our_corpus.documents.keys()
    if known and known.isdisjoint(true):
        problem = f"None of the truth's documents, such as {min(true)!r}, is here."
        raise InputError(problem, "Check that both files use the same ids.", source=our_source)
    if our_corpus.documents and (absent := true.keys() - known):
        message = f"Documents of the truth that are not here, and count as missed: {len(absent):,}."
        notices.warn(message, our_source)
    labels = [{span.label for spans in side.values() for span in spans} for side in (ours, true)]
    if all(labels) and labels[0].isdisjoint(labels[1]) and not ignore_labels:
        notices.warn("The two files share no label, so nothing matches. Try --ignore-labels.")
    return score_spans(ours, true, matching=matching, ignore_labels=ignore_labels, seed=seed)
