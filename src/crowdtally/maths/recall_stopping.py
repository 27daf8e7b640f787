"""When a reader may stop, and be 95% sure of having found a given share of the positives.

Reading goes down a ranking until finds dry up, and then through the rest in random order. Only
the random part gives evidence, so a bad ranking costs time but never confidence.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.special import gammaln

from crowdtally.maths.arrays import Bools, Floats, Ints

RISK = 0.05
"""The greatest chance of stopping too soon, over all the looks together."""
_WINDOW_SHARE, _LEAST_WINDOW, _MARGIN = 0.1, 50, 0.75
_FADE, _LEAST_RISK = 0.75, 0.001


def ranked_length(ranked: Bools, found_before: int, recall: float) -> int:
    """How far to read down the ranking, given which of its items are positive.

    It ends where the rest seems to hold fewer positives than may be missed, going by the recent
    rate of finds and by how fast that is falling. No item past that point has a say in it.
    """
    window = max(round(_WINDOW_SHARE * len(ranked)), _LEAST_WINDOW)
    if len(ranked) <= window:
        return len(ranked)
    found = found_before + np.append(0, np.cumsum(ranked))
    read = np.arange(window, len(ranked) + 1)
    recent = found[read] - found[read - window]
    before = found[read - window] - found[np.maximum(read - 2 * window, 0)]
    rate = recent / window * np.minimum((recent + 1) / (before + 1), 1)
    allowed = found[read] * (1 - recall) / recall
    return int(read[np.argmax(rate * (len(ranked) - read) <= _MARGIN * allowed)])


def random_length(shuffled: Bools, found_before: int, recall: float) -> int:
    """How far to read through the rest, given which of them are positive, in random order."""
    found = np.append(0, np.cumsum(shuffled))
    looks = enumerate(boundary(found_before, len(shuffled), recall))
    return next(read for finds, read in looks if found[read] <= finds)


def boundary(found_before: int, items: int, recall: float) -> Iterator[int]:
    """Yield, for k = 0, 1, …, how many random draws may end the reading if only k are positive.

    A stop at k finds is wrong only if the items hold some number of positives or more. With just
    that many, the chance of a stop at k or earlier is worked out exactly, and kept under `RISK`.
    With more it is lower still. Each find also lowers the share of the risk that the next look
    may use, since many finds suggest a blind spot.

    Args:
        found_before: The positives found before the random draws began.
        items: How many were unread then.
        recall: The share of all positives that must be found.
    """
    target = Fraction(str(recall))
    draws = np.zeros(items + 1, np.int64)
    # Given k finds in the draws of look k, the chance that no earlier look ended the reading.
    # It does not depend on how many positives there are.
    first = np.zeros(items + 1)
    last = 0
    for k in range(items + 1):
        too_many = math.floor((found_before + k) / target) + 1 - found_before
        if too_many > items or k > last:
            yield last  # No stop can be wrong now, or an earlier one is certain.
            continue
        earlier = np.arange(k)
        spent = float(first[:k] @ _chance(earlier, items, too_many, draws[:k]))
        going = max(1 - float(first[:k] @ _chance(earlier, last, k, draws[:k])), 0)
        allowed = min(RISK - spent, max(RISK * _FADE**k, _LEAST_RISK))
        at_risk = going * _chance(k, items, too_many, last)
        draws[k] = last + _until_a_find(items - last, too_many - k, at_risk, allowed)
        first[k] = going * _chance(k, draws[k], k, last)
        yield (last := int(draws[k]))


def _chance(finds: Ints | int, items: int, positives: int, draws: Ints | int) -> Floats:
    """The hypergeometric chance of so many finds. Far quicker than SciPy's on small arrays."""
    ways = _log_ways(draws, finds) + _log_ways(items - draws, positives - finds)
    return np.exp(ways - _log_ways(items, positives))


def _until_a_find(items: int, positives: int, start: Floats, allowed: float) -> int:
    """The fewest draws for which `start` times the chance of no find is `allowed` or less."""
    if positives > items:
        return 0
    return bisect_left(
        range(items), True, key=lambda n: bool(start * _chance(0, items, positives, n) <= allowed)
    )


def _log_ways(items: Ints | int, chosen: Ints | int) -> Floats:
    return np.asarray(gammaln(items + 1) - gammaln(chosen + 1) - gammaln(items - chosen + 1))
