"""Precision, recall and F for spans, micro-averaged as in Good et al."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.maths.arrays import Ints
from crowdtally.spans.inputs import Spans, SpansByDoc, as_corpus, check_texts, single_readings

Matching = Literal["strict", "overlap"]
Interval = tuple[float, float]

LEVEL = 0.95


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

    def _share(self, total: float) -> float:
        return self.right / total if total else float(not any(self))


class Match(NamedTuple):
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
    intervals: dict[str, Interval]


class SpanScores(NamedTuple):
    """A corpus against truth. `by_label` is empty when labels were ignored."""

    overall: Score
    by_label: dict[str, Score]
    n_documents: int


def match_spans(
    found: Iterable[Span],
    truth: Iterable[Span],
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
) -> Match:
    """Pair one document's spans with its true ones, one to one. Repeated spans count once."""
    ours, theirs = (
        {(s.end, s.start, "" if ignore_labels else s.label): s for s in spans}
        for spans in (found, truth)
    )
    if matching == "strict":
        right = met = ours.keys() & theirs.keys()
    else:
        right, met = _pair_overlapping(ours, theirs)
    return Match(
        right=_in_order(ours[key] for key in right),
        wrong=_in_order(ours[key] for key in ours.keys() - right),
        missed=_in_order(theirs[key] for key in theirs.keys() - met),
    )


def count_spans(
    found: SpansByDoc,
    truth: SpansByDoc,
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
) -> Counts:
    """Add up the matches over the documents that `truth` names."""
    return total(
        match_spans(found.get(doc, ()), true, matching=matching, ignore_labels=ignore_labels).counts
        for doc, true in truth.items()
    )


def total(counts: Iterable[Counts]) -> Counts:
    """Add counts together."""
    return Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))


def score_spans(
    found: SpansByDoc,
    truth: SpansByDoc,
    *,
    matching: Matching = "strict",
    ignore_labels: bool = False,
    resamples: int = 1000,
    seed: int = 0,
) -> SpanScores:
    """Score the documents that `truth` names, with intervals from resampling whole documents."""
    matches = [
        match_spans(found.get(doc, ()), truth[doc], matching=matching, ignore_labels=ignore_labels)
        for doc in sorted(truth)
    ]
    labels = sorted({span.label for match in matches for spans in match for span in spans})
    column = {label: index for index, label in enumerate(labels)}
    table = np.zeros((len(matches), len(labels), 3), dtype=np.int64)
    for row, match in zip(table, matches, strict=True):
        for outcome, spans in enumerate(match):
            for span in spans:
                row[column[span.label], outcome] += 1
    rng, n = np.random.default_rng(seed), len(matches)
    flat = table.reshape(n, 3 * len(labels)).astype(np.float64)
    draws = np.array(
        [
            np.bincount(rng.integers(max(n, 1), size=n), minlength=n) @ flat
            for _ in range(resamples)
        ],
        dtype=np.int64,
    ).reshape(resamples, len(labels), 3)
    by_label = {
        label: _score(table[:, index].sum(axis=0), draws[:, index])
        for label, index in ({} if ignore_labels else column).items()
    }
    return SpanScores(_score(table.sum(axis=(0, 1)), draws.sum(axis=1)), by_label, n)


def _score(counts: Ints, draws: Ints) -> Score:
    observed = Counts(*counts.tolist())
    # A resample that holds no span of a rare label says nothing about that label.
    resampled = [Counts(*draw) for draw in draws.tolist() if any(draw)] or [observed]
    intervals = {}
    for name in ("precision", "recall", "f"):
        values = [getattr(draw, name) for draw in resampled]
        low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
        intervals[name] = low, high
    return Score(observed, intervals)


_Key = tuple[int, int, str]


def _pair_overlapping(ours: Iterable[_Key], theirs: Iterable[_Key]) -> tuple[set[_Key], set[_Key]]:
    """A largest pairing: the span that ends first takes the partner that ends first."""
    sides = sorted(ours), sorted(theirs)
    paired: tuple[set[_Key], set[_Key]] = set(), set()
    passed = [0, 0]
    for key, side in sorted((k, index) for index, keys in enumerate(sides) for k in keys):
        passed[side] += 1
        if key in paired[side]:
            continue
        other = 1 - side
        for partner in sides[other][passed[other] :]:
            if partner[1] < key[0] and partner[2] == key[2] and partner not in paired[other]:
                paired[side].add(key)
                paired[other].add(partner)
                break
    return paired


def _in_order(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(sorted(spans, key=lambda span: span[:3]))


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
    our_corpus, true_corpus = as_corpus(found, documents, options), as_corpus(truth, documents)
    ours, true = single_readings(our_corpus, our_source), single_readings(true_corpus, true_source)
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
