"""The link between a scale and the unbounded line on which the model works."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from crowdtally.maths.arrays import Floats
from crowdtally.ratings.scale import Scale

_FAR = 30.0
"""Stands for infinity, on a line whose unit is about one standard deviation of the ratings."""
_FINEST = 0.005
"""Ratings that are closer than this on that line are one value."""
_WIDEST = 0.2
"""How much of that line a slider's value stands for, when no other near it was used."""
_BY_USE = 0.5
"""How far thresholds move from even spacing to normal scores, which widen a popular value."""

NODES = np.linspace(-4, 4, 17)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
"""A rule for averaging over the standard normal distribution."""


class Thresholds(NamedTuple):
    """A worker gives the value between whose thresholds their impression falls.

    Attributes:
        borders: On the scale, halfway between each two values, and far beyond each end.
        places: Where those borders are on the line.
        unit: The standard deviation of the ratings.
    """

    scale: Scale
    borders: Floats
    places: Floats
    unit: float

    @classmethod
    def of(cls, ratings: Floats, scale: Scale) -> Self:
        """Place the thresholds for one question's ratings."""
        centre = float(ratings.mean())
        unit = max(float(ratings.std()), scale.width / 100) or 1.0
        values = np.array(scale.steps)
        if not scale.steps:
            values = (
                np.unique(np.round((ratings - centre) / unit / _FINEST)) * _FINEST * unit + centre
            )
        if len(values) == 1:
            values = values + _FINEST * unit * np.array([-1, 0, 1])
        elif not scale.steps:
            values = _with_neighbours(
                values, unit, ratings.min() > scale.low, ratings.max() < scale.high
            )
        borders = (values[1:] + values[:-1]) / 2
        counts = np.bincount(np.searchsorted(borders, ratings), minlength=len(values))
        below = (np.cumsum(counts)[:-1] + 0.5) / (len(ratings) + 1)
        places = (1 - _BY_USE) * (borders - centre) / unit + _BY_USE * ndtri(below)
        return cls(scale, _extended(borders, _FAR * unit), _extended(places, _FAR), unit)

    def bounds(self, ratings: Floats) -> Floats:
        """(ratings, 2), the thresholds on each side. An end of the scale takes all beyond it."""
        above = np.searchsorted(self.borders, ratings).clip(1, len(self.borders) - 1)
        return np.column_stack([self.places[above - 1], self.places[above]])

    def to_line(self, ratings: Floats) -> Floats:
        """Where ratings are on the line."""
        return np.interp(ratings, self.borders, self.places)

    def to_scale(self, places: Floats) -> Floats:
        """The ratings that places on the line stand for, unrounded."""
        return np.interp(places, self.places, self.borders).clip(self.scale.low, self.scale.high)

    def mean(self, centre: Floats, spread: Floats) -> Floats:
        """The mean on the scale of normal distributions on the line."""
        total = np.zeros(len(centre))
        for node, weight in zip(NODES, WEIGHTS, strict=True):
            total += weight * self.to_scale(centre + node * spread)
        return total.clip(self.scale.low, self.scale.high)


def _with_neighbours(values: Floats, unit: float, room_below: bool, room_above: bool) -> Floats:
    """Add unused values beside a slider's lonely ones, which would stand for all around them."""
    gaps = np.diff(values)
    reach = max(_WIDEST * unit, float(np.median(gaps)))
    is_open = np.concatenate([[room_below], gaps > 3 * reach, [room_above]])
    return np.sort(
        np.concatenate([values, values[is_open[:-1]] - reach, values[is_open[1:]] + reach])
    )


def _extended(points: Floats, reach: float) -> Floats:
    return np.concatenate([points[:1] - reach, points, points[-1:] + reach])
