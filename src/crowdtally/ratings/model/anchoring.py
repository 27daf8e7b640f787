"""What the items' values mean: the typical worker's ratings, or with gold, the gold's."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crowdtally.maths.arrays import Floats
from crowdtally.ratings.model.propagation import FISHER_Z, LOG_SPREAD, OFFSET
from crowdtally.ratings.model.thresholds import Thresholds

_LEAST_SQUARES = 0.01
"""Keeps a few workers who happen to agree from seeming to speak for all."""
_TILTS = {0.0: 0.95, 0.5: 0.05}
"""How far the gold's offset and slope may be from the crowd's, and the prior chance of each."""
_SHARED_ERRORS = {0.0: 0.92, 0.12: 0.03, 0.25: 0.025, 0.4: 0.015, 0.6: 0.007, 0.9: 0.003}
"""The same for how far an item's gold may be from all that the crowd sees in it."""


class Anchor(NamedTuple):
    """An item of value `x` is rated `line[0] + line[1] * x`, give or take a shared error.

    Attributes:
        covariance: (2, 2), of `line`.
        shared: The variance of what all workers miss about an item. Only gold can show it.
    """

    line: Floats
    covariance: Floats
    shared: float = 0.0

    def place(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The mean and variance on the line of items whose values have these."""
        (offset, slope), cov = self.line, self.covariance
        unsure = cov[0, 0] + 2 * cov[0, 1] * mean + cov[1, 1] * (mean**2 + variance)
        return offset + slope * mean, slope**2 * variance + unsure + self.shared


class Gold(NamedTuple):
    """Trusted ratings on the line, with the variance that rounding gives them.

    Attributes:
        end: 1 for those at the top of the scale, -1 at the bottom, and otherwise 0.
    """

    place: Floats
    rounding: Floats
    end: Floats

    @classmethod
    def of(cls, ratings: Floats, thresholds: Thresholds) -> "Gold":
        """Gold that is always on a step is taken to be rounded to it."""
        scale, place = thresholds.scale, thresholds.to_line(ratings)
        end = 1.0 * (ratings >= scale.high) - (ratings <= scale.low)
        room = np.abs(thresholds.bounds(ratings) - place[:, None]).min(axis=1)
        is_rounded = np.isin(ratings, scale.steps).all() or not scale.steps
        return cls(place, is_rounded * room**2 / 3 + 1e-4, end)

    def given(self, expected: Floats) -> Floats:
        """Gold at an end of the scale agrees with whatever is expected beyond it."""
        return np.where(self.end * (expected - self.place) > 0, expected, self.place)


def typical(mean: Floats, variance: Floats, weights: Floats) -> Anchor:
    """The anchor of the mean worker, who is unsure as any mean of a sample is.

    Args:
        mean, variance: (workers, 3), of their traits.
        weights: (workers,), how far each counts.
    """
    spread, r = (
        np.exp(mean[:, LOG_SPREAD] + variance[:, LOG_SPREAD] / 2),
        np.tanh(mean[:, FISHER_Z]),
    )
    lines = np.column_stack([mean[:, OFFSET], spread * r])
    doubts = np.column_stack([variance[:, OFFSET], variance[:, LOG_SPREAD] * (spread * r) ** 2])
    line, count = np.average(lines, axis=0, weights=weights), max(weights.sum(), 1)
    squares = count * np.average((lines - line) ** 2 + doubts, axis=0, weights=weights)
    among = (squares + _LEAST_SQUARES) / max(count - 2, 1)
    return Anchor(np.array([line[0], max(line[1], 1e-3)]), np.diag(among / count))


def anchored(crowd: Anchor, gold: Gold, mean: Floats, variance: Floats) -> Anchor:
    """Regress gold on its items' values, averaging over whether and how far the crowd is out.

    A few gold items that agree with the crowd therefore change little.

    Args:
        crowd: The typical worker's anchor.
        mean, variance: Of the gold items' values, by the workers' ratings alone.
    """
    design = np.column_stack([np.ones_like(mean), mean])
    misses = gold.given(design @ crowd.line) - design @ crowd.line
    fits, moves, covariances, shareds = [], [], [], []
    for (tilt, tilt_chance), (error, error_chance) in product(
        _TILTS.items(), _SHARED_ERRORS.items()
    ):
        prior = crowd.covariance + (tilt**2 + 1e-8) * np.eye(2)
        noise = crowd.line[1] ** 2 * variance + gold.rounding + error**2
        pull = design.T @ (misses / noise)
        covariance = np.linalg.inv(np.linalg.inv(prior) + design.T @ (design / noise[:, None]))
        misfit = (misses**2 / noise + np.log(noise)).sum() - pull @ covariance @ pull
        misfit += np.log(np.linalg.det(prior) / np.linalg.det(covariance))
        fits.append(np.log(tilt_chance * error_chance) - misfit / 2)
        moves.append(covariance @ pull)
        covariances.append(covariance + np.outer(moves[-1], moves[-1]))
        shareds.append(error**2)
    chances = softmax(fits)
    move = chances @ np.array(moves)
    covariance = np.tensordot(chances, np.array(covariances), 1) - np.outer(move, move)
    return Anchor(crowd.line + move, covariance, float(chances @ shareds))


def gold_messages(anchor: Anchor, gold: Gold, mean: Floats) -> Floats:
    """(gold, 2), what each gold rating says of its item's value, whose mean is otherwise `mean`."""
    offset, slope = anchor.line
    noise = (
        gold.rounding + anchor.shared + anchor.covariance[0, 0] + anchor.covariance[1, 1] * mean**2
    )
    return np.column_stack(
        [slope**2 / noise, slope * (gold.given(offset + slope * mean) - offset) / noise]
    )
