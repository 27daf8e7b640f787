"""What to expect of an item from the other items that its raters were given.

Items are often handed out in batches of a kind, such as all from one source. A model that took
them for a random draw would see harsh workers where there is only a poor batch.
"""

from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints

_UNSEEN_OFFSETS = 0.1
"""The variance of offsets to suppose where workers share no items."""
_MOST_BETWEEN = 0.9


class Batches(NamedTuple):
    """How the items' batches differ.

    Attributes:
        expected: (items,), how far each one's batch is from the middle of the line.
        signal: The standard deviation of all items on the line.
    """

    expected: Floats
    signal: float

    def priors(self, slope: float) -> Floats:
        """(items, 2), the beliefs that keep batches in their places, given the anchor's slope."""
        precision = 1 / (1 - float(np.mean(self.expected**2)) / self.signal**2)
        means = self.expected / max(slope, self.signal / 2)
        return precision * np.column_stack([np.ones(len(means)), means])


def find_batches(item: Ints, rater: Ints, places: Floats) -> Batches | None:
    """Estimate by the method of moments, given each rating's place on the line.

    There are none unless workers' items differ by more than luck and their offsets can explain.
    """
    ratings, work = np.bincount(item), np.bincount(rater)
    places = places - places.mean()
    means = (np.bincount(item, places) / ratings)[item]
    crowding = 1 / ratings[item]
    compared = np.sum(1 - crowding)
    departures = np.bincount(rater, places - means)
    offsets = (np.sum(departures**2 / work) + _UNSEEN_OFFSETS) / (compared + 1)

    totals, leanings = np.bincount(rater, means), offsets * np.bincount(rater, crowding) / work
    variance = np.mean(means**2)
    between = np.average((totals / work) ** 2 - variance / work - leanings, weights=work)
    if between <= 0:
        return None

    others = work[rater] - 1
    within = max(variance - between, 0) + 1e-9
    shrunk = between * (totals[rater] - means) / (others * (between + leanings[rater]) + within)
    expected = np.bincount(item, shrunk) / ratings
    noise = np.sum((places - means) ** 2) / (compared + 1e-9)
    signal = max(places.var() - noise, np.mean(expected**2) / _MOST_BETWEEN, 1e-9)
    return Batches(expected, float(np.sqrt(signal)))
