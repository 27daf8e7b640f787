"""Fitting scores to comparisons, with each worker's reliability, leaning and taste for ties.

Scores have a Gaussian prior whose spread is learnt. Each group of workers has its own mix of
careful workers, guessers and those in between, and its own usual leaning and ties.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.comparisons import RELIABILITIES, TIE, Comparisons, Pulls, pulls
from crowdtally.maths.fixed_point import Convergence
from crowdtally.maths.laplacian import Precision

GOLD_FACTOR = 4.0
"""Gold is a worker who never guesses, and sees differences so many times as large."""

_SORTS = np.digitize(RELIABILITIES, [0.05, 0.55, 0.95]) == np.arange(4)[:, None]
_SORTS = _SORTS / _SORTS.sum(axis=1, keepdims=True)
"""The reliabilities of those who guess always, often, now and then, and never."""
_USUAL_SORTS = np.array([0.1, 0.05, 0.25, 0.6])
_PRIOR_WORKERS = 3.0
"""A group starts from so many typical workers."""
_USUAL_SPREAD, _PRIOR_ITEMS = 1.5, 2.0
_WIDEST_SPREAD = 4.0
"""Where no comparison ever contradicts another, the learnt spread would grow without end."""
_MOSTLY_GUESSING = 0.35
_HABIT_SPREADS = np.array([0.4, 1.0])
"""How far workers' leanings, and their log odds of a tie, usually differ."""
_SCALE_DOUBT = 0.4
"""The scale's relative error over that of the workers' reliability, set on simulated crowds."""
_NEVER = -25.0
"""The log odds of a tie, where there are none."""
_DAMPING, _TOLERANCE, _MOST_ITERATIONS = 0.8, 2e-3, 300
_ROUGHLY, _MOST_WARM_UP = 0.05, 20


class Workers(NamedTuple):
    """What a fit makes of the workers.

    Attributes:
        reliability: (workers, reliabilities), the probability of each.
        habits: (workers, 2), the leaning to the left, and the log odds of a tie.
        habit_variances: (workers, 2).
        newcomers: (groups + 1,), the mean reliability in each group, and among all.
        agreeing: (workers,), the wins that each gave to the item that the others put higher.
    """

    reliability: Floats
    habits: Floats
    habit_variances: Floats
    newcomers: Floats
    agreeing: Floats


@dataclass(frozen=True)
class Ranking:
    """A fit. Scores are log odds for a worker who judges, and their mean is 0.

    Attributes:
        scores: (items,).
        precision: Of the scores, given their scale.
        is_plain: Nobody could be told from a guesser, so all workers were taken as careful.
        scale_variance: Of the log of a factor on all the scores.
    """

    scores: Floats
    precision: Precision
    is_plain: bool
    scale_variance: float
    workers: Workers
    convergence: Convergence


def fit_ranking(comparisons: Comparisons, items: int, groups: Ints) -> Ranking:
    """Fit the model.

    Args:
        comparisons: Those of one more worker than `groups` has, who gives the gold.
        groups: (workers,), each one's group, numbered from 0.
    """
    found = _fit(comparisons, items, groups, plain=False)
    reliability, counts = found.workers.reliability, np.diff(comparisons.bounds)[:-1]
    is_anyone_sound = reliability[:, RELIABILITIES > 0.5].sum(axis=1).max() > 0.99
    if (
        is_anyone_sound
        or np.average(reliability @ RELIABILITIES, weights=counts) > _MOSTLY_GUESSING
    ):
        return found
    # Close pairs look like guessing too. Discounting everybody would lose what they do show.
    return _fit(comparisons, items, groups, plain=True)


def _fit(comparisons: Comparisons, items: int, groups: Ints, *, plain: bool) -> Ranking:
    scores, crowd = _Scores(comparisons, items, learns=not plain), _Crowd(comparisons, groups)
    changes: list[float] = []
    # Against scores that have not settled, everyone would seem to guess, and then go on seeming so.
    is_rough, converged = True, False
    while len(changes) < _MOST_ITERATIONS and not converged:
        workers, priors = crowd.arrays(careful=plain or is_rough)
        pulled = pulls(comparisons, scores.sites, scores.marginals(), workers, priors)
        changes.append(scores.follow(pulled))
        converged = changes[-1] < _TOLERANCE and not is_rough
        is_rough = is_rough and changes[-1] > _ROUGHLY and len(changes) < _MOST_WARM_UP
        if not is_rough:
            crowd.follow(pulled, sorts=not plain)
    found = crowd.estimates(pulled)
    counts = np.diff(comparisons.bounds)[:-1]
    scale_variance = 0.0 if plain else _scale_variance(found.reliability, counts)
    convergence = Convergence(converged, len(changes), changes)
    return Ranking(scores.means, scores.precision, plain, scale_variance, found, convergence)


def _scale_variance(reliability: Floats, counts: Ints) -> float:
    """Wide gaps with many guesses look like narrow gaps with few, so the two are in doubt alike."""
    means = reliability @ RELIABILITIES
    spreads = np.sqrt(np.maximum(reliability @ RELIABILITIES**2 - means**2, 0))
    return min(float(_SCALE_DOUBT * (counts @ spreads) / (counts @ means + 1e-9)), 1) ** 2


class _Scores:
    """The Gaussian that stands for the scores' posterior, and their prior."""

    means: Floats
    precision: Precision

    def __init__(self, comparisons: Comparisons, items: int, *, learns: bool) -> None:
        self._learns = learns
        self._ends = comparisons.left, comparisons.right
        self.sites = np.zeros((2, len(comparisons.left)))
        self.means, self._told = np.zeros(items), np.zeros(items)
        self._prior, self._damping, self._moved = _USUAL_SPREAD**-2, _DAMPING, np.zeros(items)

    def marginals(self) -> Floats:
        return np.column_stack([self.means, 1 / (self._prior + self._told)])

    def follow(self, pulled: Pulls) -> float:
        """Take up new sites, and return how far the scores moved. If they swing, go slower."""
        self.sites += self._damping * (pulled.sites - self.sites)
        self._told += self._damping * (pulled.precisions - self._told)
        weight, pull = self.sites
        diagonal = self._prior + np.add(*self._at_each_end(weight))
        self.precision = Precision(*self._ends, weight, self._prior, diagonal)
        target, before = np.subtract(*self._at_each_end(pull)), self.means
        self.means = self.precision.solve(target[:, None], 0.05, before[:, None])[:, 0]
        self.means -= self.means.mean()
        learnt = (self._told / (self._prior + self._told)).mean() * (len(self.means) - 1)
        squares = (self.means**2).sum() + _PRIOR_ITEMS * _USUAL_SPREAD**2
        spread = np.sqrt(squares / (learnt + _PRIOR_ITEMS))
        self._prior = (min(spread, _WIDEST_SPREAD) if self._learns else _WIDEST_SPREAD) ** -2
        moved, last = self.means - before, self._moved
        change = np.sqrt(np.mean(moved**2)) * _DAMPING / self._damping
        swings = moved @ last < -0.6 * (last @ last)
        self._damping = self._damping / 2 if swings else min(1.1 * self._damping, _DAMPING)
        self._moved = moved
        return float(change)

    def _at_each_end(self, values: Floats) -> tuple[Floats, Floats]:
        left, right = (np.bincount(end, values, len(self.means)) for end in self._ends)
        return left.astype(float), right.astype(float)


class _Crowd:
    """The workers' habits, and the priors of their groups."""

    def __init__(self, comparisons: Comparisons, groups: Ints) -> None:
        of_workers, of_gold = np.split(comparisons.outcome == TIE, comparisons.bounds[-2:-1])
        ties = of_workers.mean()
        self._usual = np.array([0.0, np.log(2 * ties / (1.001 - ties)) if ties else _NEVER])
        self._gold = [0.0, 0.0 if of_gold.any() else _NEVER, GOLD_FACTOR]
        self._groups = groups
        self._habits = np.tile(self._usual, (len(groups), 1))
        self._spreads = self._variances = _HABIT_SPREADS**2
        self._everyone = _USUAL_SORTS[None]
        self._mixes = np.tile(_USUAL_SORTS, (groups.max() + 1, 1))

    def arrays(self, *, careful: bool = False) -> tuple[Floats, Floats]:
        """The workers and their priors as `pulls` takes them, with the giver of gold last."""
        workers = np.column_stack([self._habits, np.ones(len(self._habits))])
        priors = np.tile(_SORTS[-1], (len(workers), 1)) if careful else self._priors()
        return np.vstack([workers, self._gold]), np.vstack([priors, _SORTS[-1]])

    def follow(self, pulled: Pulls, *, sorts: bool) -> None:
        """Learn the workers' habits, and perhaps how many are of each sort."""
        self._follow_habits(pulled.habits[:-1, ::2], pulled.habits[:-1, 1::2])
        if not sorts:
            return
        by_sort = pulled.likelihood[:-1] @ _SORTS.T
        self._everyone = _mix(self._everyone, by_sort, np.zeros_like(self._groups), _USUAL_SORTS)
        if len(self._mixes) > 1:
            self._mixes = _mix(self._mixes, by_sort, self._groups, self._everyone[0])
        else:
            self._mixes = self._everyone

    def estimates(self, pulled: Pulls) -> Workers:
        posterior = pulled.likelihood[:-1] * self._priors()
        return Workers(
            posterior / posterior.sum(axis=1, keepdims=True),
            self._habits,
            self._variances,
            np.vstack([self._mixes, self._everyone]) @ _SORTS @ RELIABILITIES,
            pulled.agreeing[:-1],
        )

    def _priors(self) -> Floats:
        return np.asarray(self._mixes @ _SORTS)[self._groups]

    def _follow_habits(self, slope: Floats, told: Floats) -> None:
        """One Newton step, with a prior around the mean of each worker's group."""
        self._variances = 1 / (told + 1 / self._spreads)
        own = told * self._habits + slope  # Each worker's own estimate, times its information.
        kept = self._variances / self._spreads
        means = _by_group(kept * own, self._groups) + self._usual
        means = (means / (_by_group(kept * told, self._groups) + 1))[self._groups]
        step = self._variances * (own + means / self._spreads) - self._habits
        self._habits = self._habits + np.clip(step, -1, 1)
        squares = ((self._habits - means) ** 2).sum(axis=0) + 2 * _HABIT_SPREADS**2
        self._spreads = squares / ((1 - kept).sum(axis=0) + 2)


def _mix(mixes: Floats, likelihood: Floats, groups: Ints, usual: Floats) -> Floats:
    """Some steps of EM for each group's shares of the sorts. `likelihood` is (workers, sorts)."""
    for _ in range(3):
        chances = likelihood * mixes[groups]
        counts = _by_group(chances / chances.sum(axis=1, keepdims=True), groups)
        counts += _PRIOR_WORKERS * usual
        mixes = counts / counts.sum(axis=1, keepdims=True)
    return mixes


def _by_group(values: Floats, groups: Ints) -> Floats:
    return np.column_stack([np.bincount(groups, column) for column in values.T])
