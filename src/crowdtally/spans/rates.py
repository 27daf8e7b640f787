"""Precision, recall and F from counts, with intervals from resampling whole documents."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crowdtally.maths.arrays import Ints
from crowdtally.reports.notebook import Preview, previewed

HEADER = ("Label", "Precision", "Recall", "F")
_LEVEL = 0.95
_RESAMPLES = 1000


class Counts(NamedTuple):
    """How many were right, wrong and missed. Finding nothing in nothing scores 1."""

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


def score_outcomes(documents: Sequence[Sequence[Sequence[str]]], seed: int) -> SpanScores:
    """Score documents, each given as the labels of what was right, wrong and missed in it."""
    labels = sorted({label for outcomes in documents for own in outcomes for label in own})
    n = len(documents)
    column = {label: index for index, label in enumerate(labels)}
    table = np.zeros((n, len(labels), 3))
    for row, outcomes in zip(table, documents, strict=True):
        for outcome, own in enumerate(outcomes):
            for label in own:
                row[column[label], outcome] += 1
    rng = np.random.default_rng(seed)
    times = (np.bincount(rng.integers(max(n, 1), size=n), minlength=n) for _ in range(_RESAMPLES))
    sums = np.array([table.sum(axis=0), *(np.tensordot(own, table, 1) for own in times)], np.int64)
    by_label = {label: _score(sums[:, column[label]]) for label in labels}
    return SpanScores(_score(sums.sum(axis=1)), by_label, n)


def _score(sums: Ints) -> Score:
    """Score the observed counts, in the first row, with intervals from the resamples below it."""
    observed, *draws = map(Counts._make, sums.tolist())
    # A resample that holds no span of a rare label says nothing about that label.
    rates = [[*draw.rates.values()] for draw in [*filter(any, draws)] or [observed]]
    low, high = np.quantile(rates, [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2], axis=0).tolist()
    return Score(observed, dict(zip(observed.rates, zip(low, high, strict=True), strict=True)))
