"""What comparisons say of items and workers, under Bradley-Terry with ties and guessing.

A worker who judges picks left, right or a tie with odds `e^(z/2) : e^(-z/2) : e^ties` (Davidson's
model), where z is the left score less the right one, plus their leaning. When they guess, z is
their leaning alone.

This is expectation propagation: each comparison stands in the posterior as a Gaussian measurement
of its difference, which is made anew from what all the other comparisons say.
"""

import math
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel
from crowdtally.maths.threads import in_threads

Triple = tuple[float, float, float]

LEFT, TIE, RIGHT = 1, 0, -1

RELIABILITIES = np.linspace(0, 1, 11)
"""The shares of their answers that a worker may have judged, and not guessed."""

_MANY, _PARTS = 50_000, 8
_BLUR = math.pi / 8
"""Averaging a logistic curve over a Gaussian of variance v flattens it by sqrt(1 + v * this)."""


class Comparisons(NamedTuple):
    """Comparisons in the order of their workers.

    Attributes:
        left: (n,), the item on the left.
        right: (n,), the other.
        outcome: (n,), `LEFT`, `TIE` or `RIGHT`.
        bounds: (workers + 1,), where each worker's begin.
    """

    left: Ints
    right: Ints
    outcome: Ints
    bounds: Ints


class Pulls(NamedTuple):
    """What the comparisons say, each given all the others.

    Attributes:
        sites: (2, n), each one's measurement: its precision, and that times its value.
        precisions: (items,), what they add to each score's, allowing for doubt about its rivals.
        habits: (workers, 4), slope and information for the leaning, and the same for the ties.
        likelihood: (workers, reliabilities), up to a factor for each worker.
        agreeing: (workers,), the wins that each gave to the item that the others put higher.
    """

    sites: Floats
    precisions: Floats
    habits: Floats
    likelihood: Floats
    agreeing: Floats


def pulls(
    comparisons: Comparisons, sites: Floats, items: Floats, workers: Floats, priors: Floats
) -> Pulls:
    """Weigh every comparison again.

    Args:
        sites: As in `Pulls`, those that gave `items`.
        items: (items, 2), each score and its variance.
        workers: (workers, 3): leaning, log odds of a tie, and a factor on the differences.
        priors: (workers, reliabilities).
    """
    count = len(workers)
    found = Pulls(
        np.empty_like(sites),
        np.zeros(len(items)),
        np.zeros((count, 4)),
        np.zeros(priors.shape),
        np.zeros(count),
    )

    def add(part: Ints) -> Floats:
        own = found._replace(precisions=np.zeros(len(items)))  # Only items are shared.
        _add_pulls(comparisons, part, sites, items, workers, priors, own)
        return own.precisions

    parts = np.array_split(np.arange(count), _PARTS if len(comparisons.left) > _MANY else 1)
    return found._replace(precisions=np.sum(list(in_threads(add, parts)), axis=0))


def information(difference: Floats, variance: Floats, reliability: Floats | float) -> Floats:
    """The precision that one more comparison should add to a difference that is so uncertain."""
    slope = 1 / np.sqrt(1 + _BLUR * variance)
    judged = (1 + np.tanh(slope * difference / 2)) / 2
    wins = reliability * judged + (1 - reliability) / 2
    change = reliability * judged * (1 - judged) * slope
    return np.asarray(change**2 / np.maximum(wins * (1 - wins), 1e-12))


@kernel
def _chances(z: float, ties: float) -> Triple:
    """The chances of left, tie and right."""
    odds = math.exp(min(max(z, -30.0), 30.0) / 2)
    share = 1 / (odds * (odds + ties) + 1)
    return odds * odds * share, ties * odds * share, share


@kernel
def _pick(outcome: int, chances: Triple) -> float:
    return chances[0] if outcome == LEFT else chances[1] if outcome == TIE else chances[2]


@kernel
def _weigh_reliabilities(gains: Floats, likelihood: Floats) -> None:
    """`gains` is how much likelier each answer is if it was judged than if it was guessed."""
    grid = RELIABILITIES
    logs, product = np.zeros(len(grid)), np.ones(len(grid))
    for n in range(len(gains)):
        for k in range(len(grid)):
            product[k] *= 1 - grid[k] + grid[k] * gains[n]
        if n % 16 == 15 or n == len(gains) - 1:  # Logs are dear, so they are seldom taken.
            for k in range(len(grid)):
                logs[k] += math.log(product[k])
                product[k] = 1.0
    most = -np.inf
    for each in logs:
        most = max(most, each)
    for k in range(len(grid)):
        likelihood[k] = math.exp(max(logs[k] - most, -200.0))


@kernel
def _reliability_without(gain: float, prior: Floats, likelihood: Floats) -> float:
    """A worker's expected reliability, from all their answers but one."""
    total, weighted, grid = 0.0, 0.0, RELIABILITIES
    for k in range(len(grid)):
        chance = prior[k] * likelihood[k] / (1 - grid[k] + grid[k] * gain)
        total += chance
        weighted += chance * grid[k]
    return weighted / total


@kernel
def _without_site(gap: float, one: float, other: float, weight: float, pull: float) -> Triple:
    """Two items' gap and their variances, with one comparison's own measurement taken out."""
    first = one / max(1 - one * weight / (1 + weight * other), 0.3)
    second = other / max(1 - other * weight / (1 + weight * one), 0.3)
    return gap - (first + second) * (pull - weight * gap), first, second


@kernel
def _told(reliability: float, judged: Triple, guessed: Triple) -> float:
    """The information that an answer is expected to hold on z."""
    drift, total = judged[0] - judged[2], 0.0
    for each in (LEFT, TIE, RIGHT):
        part = reliability * _pick(each, judged)
        total += (part * (each - drift) / 2) ** 2 / (
            part + (1 - reliability) * _pick(each, guessed)
        )
    return total


@kernel
def _add_habits(habits: Floats, outcome: int, share: float, chances: Triple, flat: float) -> None:
    """Add a `share` of an answer that had these chances."""
    drift, tie = chances[0] - chances[2], chances[1]
    habits[0] += share * flat * (outcome - drift) / 2
    habits[1] += share * flat**2 * (1 - tie - drift**2) / 4
    habits[2] += share * ((outcome == TIE) - tie)
    habits[3] += share * tie * (1 - tie)


@kernel
def _add_pulls(
    comparisons: Comparisons,
    part: Ints,
    sites: Floats,
    items: Floats,
    workers: Floats,
    priors: Floats,
    found: Pulls,
) -> None:
    """Go over each worker's answers twice: to learn their reliability, and then to apply it."""
    left, right, outcomes, bounds = comparisons
    new, precisions, all_habits, likelihoods, agreeing = found
    most = 0
    for w in part:
        most = max(most, bounds[w + 1] - bounds[w])
    gains, flats, others, chances = (
        np.empty(most),
        np.empty(most),
        np.empty((most, 3)),
        np.empty((most, 3)),
    )
    for w in part:
        leaning, ties, factor = workers[w, 0], math.exp(workers[w, 1]), workers[w, 2]
        guessed, count = _chances(leaning, ties), bounds[w + 1] - bounds[w]
        for m in range(count):
            n = bounds[w] + m
            i, j = left[n], right[n]
            gap, first, second = _without_site(
                items[i, 0] - items[j, 0], items[i, 1], items[j, 1], sites[0, n], sites[1, n]
            )
            flats[m] = 1 / math.sqrt(1 + _BLUR * factor**2 * (first + second))
            judged = _chances(flats[m] * (factor * gap + leaning), ties)
            gains[m] = _pick(outcomes[n], judged) / _pick(outcomes[n], guessed)
            others[m, 0], others[m, 1], others[m, 2] = gap, first, second
            chances[m, 0], chances[m, 1], chances[m, 2] = judged
        prior, likelihood, habits = priors[w], likelihoods[w], all_habits[w]
        _weigh_reliabilities(gains[:count], likelihood)
        for m in range(count):
            n = bounds[w] + m
            gap, first, second = others[m, 0], others[m, 1], others[m, 2]
            judged, steep = (chances[m, 0], chances[m, 1], chances[m, 2]), factor * flats[m]
            reliability = _reliability_without(gains[m], prior, likelihood)
            was_judged = reliability * gains[m] / (1 - reliability + reliability * gains[m])
            slope = steep * was_judged * (outcomes[n] - judged[0] + judged[2]) / 2
            told = steep**2 * _told(reliability, judged, guessed)
            weight = told / (1 - told * (first + second))
            new[0, n] = weight
            new[1, n] = weight * gap + slope * (1 + weight * (first + second))
            precisions[left[n]] += weight / (1 + weight * second)
            precisions[right[n]] += weight / (1 + weight * first)
            agreeing[w] += outcomes[n] * gap > 0
            _add_habits(habits, outcomes[n], was_judged, judged, flats[m])
            _add_habits(habits, outcomes[n], 1 - was_judged, guessed, 1.0)
