"""Names for the array types that kernels take and return, and a way to index them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def runs(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at these starts and have these lengths, one after another."""
    ends = np.cumsum(lengths)
    found: Ints = (starts - ends + lengths).repeat(lengths)
    found += np.arange(len(found))
    return found
