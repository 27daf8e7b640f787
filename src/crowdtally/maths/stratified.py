"""Stratified random samples: cutting strata, sharing out the checks, and 95% intervals.

Every figure is a ratio of two totals over all items, such as right labels over labels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints

TAIL = 0.025
CHECKS_A_STRATUM = 20
MOST_STRATA = 12
FEWEST_CHECKS = 5
"""A stratum with fewer checks cannot show its own spread, so its worst case is always allowed."""
_DRAWS = 6000
_ROUGH_DRAWS = 2000


class Stratum(NamedTuple):
    """What is known of one stratum. An outcome is what an item adds to the two totals.

    Attributes:
        size: Its items, checked or not.
        outcomes: (n, 2), the distinct outcomes that checked items had.
        counts: (n,), how many had each.
        extremes: (2, 2), the outcomes that would most lower and raise the ratio, in any order.
        claimed: (2,), the mean outcome if the result is right. It serves where none is checked.
    """

    size: int
    outcomes: Floats
    counts: Floats
    extremes: Floats
    claimed: Floats


class Interval(NamedTuple):
    """An estimate, which is None if no check bears on it, and its 95% interval."""

    estimate: float | None
    low: float
    high: float


def cut_strata(doubt: Floats, spread: Floats, groups: Ints, checks: int) -> Ints:
    """Number the strata: each group in bands of like doubt, that will get about equal checks.

    Args:
        doubt: (items,) how wrong the model thinks that each may be.
        spread: (items,) the standard deviation that each one's outcome is thought to have.
        groups: (items,) numbers from 0. Groups that would get very few checks are joined.
        checks: How many there will be.
    """
    count = min(checks / CHECKS_A_STRATUM, MOST_STRATA)
    shares = np.bincount(groups, spread) / spread.sum()
    few = shares * count * CHECKS_A_STRATUM < 2 * FEWEST_CHECKS
    groups = np.where(few[groups] & (few.sum() > 1), -1, groups)
    strata = np.zeros(len(spread), np.int64)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        level = np.unique(doubt[rows], return_inverse=True)[1]
        weights = np.bincount(level, spread[rows])
        bands = max(round(count * weights.sum() / spread.sum()), 1)
        band = ((weights.cumsum() - weights / 2) / weights.sum() * bands).astype(int)
        strata[rows] = strata.max() + 1 + band[level]
    return np.unique(strata, return_inverse=True)[1]


def allocate(sizes: Ints, weights: Floats | Ints, checks: int) -> Ints:
    """Share checks by weight, as far as each size allows. More checks only ever add to a share.

    With each stratum's summed spread as its weight, this is Neyman's allocation by Wright's method.
    """
    owner = np.repeat(np.arange(len(sizes)), np.minimum(sizes, checks))
    had = np.arange(len(owner)) - np.searchsorted(owner, owner)
    worth = weights[owner] / np.sqrt(np.maximum(had * (had + 1), 1))
    taken = np.lexsort((-worth, np.minimum(had, FEWEST_CHECKS)))[:checks]
    return np.bincount(owner[taken], minlength=len(sizes))


def interval(strata: Sequence[Stratum], draws: int = _DRAWS) -> Interval:
    """Estimate the ratio, and bound it without a model of the outcomes.

    The unchecked items are filled in many times over by Pólya's urn. One imagined check joins
    the urn of whichever stratum widens the interval most. It has the lowest outcome in half of
    the fillings and the highest in the rest, so a stratum that showed no errors is still allowed
    some. With one stratum of yes or no, this is the mid-p hypergeometric interval.
    """
    random = np.random.default_rng(0)
    steady = [stratum for stratum in strata if stratum.counts.sum() >= FEWEST_CHECKS]
    thin = [stratum for stratum in strata if stratum.counts.sum() < FEWEST_CHECKS]
    plain = np.array([_totals(stratum, draws, random) for stratum in steady]).reshape(-1, draws, 2)
    imagined = [np.vstack([_totals(s, draws // 2, random, e) for e in s.extremes]) for s in steady]
    choices = plain.sum(axis=0) + (np.array(imagined) - plain if steady else np.zeros((1, 1, 1)))
    ends = []
    for side, (level, worst) in enumerate([(TAIL, np.min), (1 - TAIL, np.max)]):
        totals = choices + sum(_totals(s, draws, random, _in_order(s)[side]) for s in thin)
        above, below = totals[..., 0], totals[..., 1]
        ratios = np.divide(above, below, out=np.full_like(above, side), where=below > 0)
        ends.append(float(worst(np.quantile(ratios, level, axis=1, method="inverted_cdf"))))
    estimate = _estimate(strata)
    if estimate is None:
        return Interval(None, *ends)
    return Interval(estimate, min(ends[0], estimate), max(ends[1], estimate))


def growth_to_halve(strata: Sequence[Stratum]) -> float:
    """About how many times the checks it takes to halve the interval, if they go on as so far."""

    def width(growth: float) -> float:
        _, low, high = interval([_grown(stratum, growth) for stratum in strata], _ROUGH_DRAWS)
        return high - low

    goal, least, most = width(1) / 2, 1.0, 16.0
    if goal == 0:
        return least
    for _ in range(6):
        middle = float(np.sqrt(least * most))
        least, most = (least, middle) if width(middle) <= goal else (middle, most)
    return most


def _in_order(stratum: Stratum) -> Floats:
    """The extreme that lowers the ratio, then the one that raises it: (0, 1), (0, 0), (1, 1)."""
    return stratum.extremes[np.argsort(stratum.extremes @ [2, -1])]


def _grown(stratum: Stratum, growth: float) -> Stratum:
    most = stratum.size / max(stratum.counts.sum(), 1)
    return stratum._replace(counts=stratum.counts * min(growth, most))


def _estimate(strata: Sequence[Stratum]) -> float | None:
    """Weigh each check by the items that it stands for."""
    means = [
        s.counts @ s.outcomes / s.counts.sum() if s.counts.any() else s.claimed for s in strata
    ]
    above, below = np.array([stratum.size for stratum in strata]) @ means
    return float(above / below) if below else None


def _totals(
    stratum: Stratum, draws: int, random: np.random.Generator, imagined: Floats | None = None
) -> Floats:
    """(draws, 2) totals that the stratum might have, perhaps with one extreme check imagined."""
    outcomes, counts = stratum.outcomes, stratum.counts
    known, unchecked = counts @ outcomes, round(stratum.size - counts.sum())
    if imagined is not None:
        outcomes, counts = np.vstack([outcomes, imagined]), np.append(counts, 1)
    if not unchecked or (outcomes == outcomes[:1]).all():
        return np.tile(known + unchecked * outcomes[:1].sum(axis=0), (draws, 1))
    totals: Floats = (
        known + random.multinomial(unchecked, random.dirichlet(counts, draws)) @ outcomes
    )
    return totals
