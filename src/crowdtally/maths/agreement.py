"""How far workers agree with each other, beyond what chance would give."""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints


def krippendorff_alpha(votes: Floats | Ints) -> float | None:
    """Krippendorff's alpha for unordered classes: 1 is full agreement, and 0 is chance.

    Args:
        votes: (items, K), how many labels of each class each item got.

    Returns:
        None where it is undefined: no item has two labels, or those labels are all one class.
    """
    paired = votes[votes.sum(axis=1) > 1].astype(np.float64)
    sizes, totals = paired.sum(axis=1), paired.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    observed = np.sum((sizes**2 - np.square(paired).sum(axis=1)) / (sizes - 1))
    expected = (totals.sum() ** 2 - np.square(totals).sum()) / (totals.sum() - 1)
    return float(1 - observed / expected)
