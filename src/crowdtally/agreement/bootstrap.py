"""A coefficient of agreement with its interval, from resampling items."""

from typing import NamedTuple

import numpy as np

from crowdtally.maths.agreement import Disagreement
from crowdtally.maths.arrays import Floats

CONFIDENCE = 0.95
RESAMPLES = 2000
BLOCKS = 200


class Estimate(NamedTuple):
    """The value is None where no disagreement is expected. An interval needs two items."""

    value: float | None
    low: float | None = None
    high: float | None = None


def coefficient(terms: Disagreement) -> float | None:
    """One less the ratio of observed to expected disagreement, if any is expected."""
    expected = terms.expected.sum()
    return rounded(1 - terms.observed.sum() / expected) if expected > 0 else None


def rounded(value: float) -> float:
    """A figure without its last digits, in which the same sum in two orders may differ."""
    return round(float(value), 12) + 0.0


class Bootstrap:
    """Rubin's Bayesian bootstrap. One draw of weights serves every coefficient of a table.

    Each resample weighs the items' terms anew, so it costs nothing that grows with the labels.
    """

    def __init__(self, items: int, seed: int) -> None:
        self._seed, random = seed, np.random.default_rng(seed)
        self._half = random.standard_gamma(0.5, RESAMPLES)
        self._weights = random.standard_exponential((min(items, BLOCKS), RESAMPLES))

    def estimate(self, terms: Disagreement) -> Estimate:
        """Return a coefficient and its interval, from terms that each belong to one item."""
        value = coefficient(terms)
        if value is None or len(terms.observed) < 2:
            return Estimate(value)
        excess, expected = self._resampled(terms.observed - (1 - value) * terms.expected, terms)
        # A few items may show no disagreement, or no agreement on a rare class, and resampling
        # cannot invent either. So half an item joins them: at chance for the low end, and
        # unanimous for the high end.
        extra = self._half * np.square(terms.expected).sum() / terms.expected.sum()
        tail = (1 - CONFIDENCE) / 2
        fall = np.quantile((excess + value * extra) / (expected + extra), 1 - tail)
        rise = np.quantile(((1 - value) * extra - excess) / (expected + extra), 1 - tail)
        return Estimate(value, rounded(value - max(fall, 0)), rounded(min(value + max(rise, 0), 1)))

    def _resampled(self, excess: Floats, terms: Disagreement) -> tuple[Floats, Floats]:
        """Each resample's total of observed disagreement above the estimate, and of expected."""
        columns = np.stack([excess, terms.expected])
        if len(excess) > BLOCKS:
            block = np.random.default_rng(self._seed).integers(BLOCKS, size=len(excess))
            columns = np.stack([np.bincount(block, column, BLOCKS) for column in columns])
            # The blocks get the items' own variance, so that the deal adds no noise.
            columns[0] *= np.sqrt(np.square(excess).sum() / (np.square(columns[0]).sum() or 1))
        totals = np.einsum("ci,ir->cr", columns, self._weights[: columns.shape[1]])
        return totals[0], totals[1]
