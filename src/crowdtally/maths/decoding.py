"""From span probabilities to the one set of spans with the best expected F."""

import numpy as np

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.chain import TokenSpans
from crowdtally.maths.compiled import kernel


def best_threshold(probability: Floats, beta: float = 1.0) -> float:
    """Return the probability above which keeping a span raises the expected F.

    That is the best expected F divided by `1 + beta**2`, so at most a half for plain F. A `beta`
    above one favours recall, and below one precision.
    """
    if not probability.any():
        return 1 / (1 + beta**2)
    right = np.cumsum(np.sort(probability)[::-1])
    return float(np.max(right / (beta**2 * right[-1] + np.arange(1, len(right) + 1))))


def choose_spans(spans: TokenSpans, threshold: float) -> Bools:
    """Pick spans that do not overlap, with the greatest summed probability above `threshold`."""
    gain = spans.probability - threshold
    order = np.flatnonzero(gain > 0)
    order = order[np.lexsort((spans.label[order], spans.start[order], spans.end[order]))]
    n_before = np.searchsorted(spans.end[order], spans.start[order], side="right")
    chosen = np.zeros(len(gain), dtype=np.bool_)
    chosen[order] = _schedule(gain[order].astype(np.float64), n_before)
    return chosen


@kernel
def _schedule(gain: Floats, n_before: Ints) -> Bools:
    """Weighted interval scheduling. Span i can follow any of the first `n_before[i]` spans."""
    best = np.zeros(len(gain) + 1)
    for i in range(len(gain)):
        best[i + 1] = max(best[i], best[n_before[i]] + gain[i])
    chosen = np.zeros(len(gain), dtype=np.bool_)
    i = len(gain)
    while i:
        chosen[i - 1] = best[i] > best[i - 1]
        i = n_before[i - 1] if chosen[i - 1] else i - 1
    return chosen
