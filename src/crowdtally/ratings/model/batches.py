"""What to expect of an item from the other items that its raters were given.

Items are often handed out in batches of a kind, such as all from one source. A model that took
them for a random draw would see harsh workers where there is only a poor batch.
"""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints

_UNSEEN_OFFSETS = 0.1
"""The variance of offsets to suppose where workers share no items."""
_MOST_BETWEEN = 0.9


def item_priors(item: Ints, rater: Ints, places: Floats) -> Floats:
    """(items, 2), the prior beliefs, given each rating's place on the line.

    They are standard normal, unless workers' items differ by more than luck and those workers'
    offsets can explain. The excess is estimated by the method of moments.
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
        return np.tile([1.0, 0.0], (len(ratings), 1))

    others = work[rater] - 1
    within = max(variance - between, 0) + 1e-9
    shrunk = between * (totals[rater] - means) / (others * (between + leanings[rater]) + within)
    expected = np.bincount(item, shrunk) / ratings
    noise = np.sum((places - means) ** 2) / (compared + 1e-9)
    signal = max(places.var() - noise, np.mean(expected**2) / _MOST_BETWEEN, 1e-9)
    precision = 1 / float(1 - np.mean(expected**2) / signal)
    return precision * np.column_stack([np.ones(len(ratings)), expected / np.sqrt(signal)])
