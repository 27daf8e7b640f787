"""Letting a rare item lie far from all the others.

Under a normal prior alone, the one dud among good items is pulled most of the way back to them,
however many workers say that it is a dud.
"""

import numpy as np
from scipy.special import expit, logit

from crowdtally.maths.arrays import Floats

_SHARE = 0.002
_WIDER = 5.0
"""An exceptional item's prior has this many times the usual standard deviation."""


def allowing_exceptions(priors: Floats, said: Floats) -> Floats:
    """The normal priors that move items as far as a mixture with a much wider one would.

    Args:
        priors: (items, 2), the usual beliefs, as (precision, precision * mean).
        said: (items, 2), the sum of each item's messages.
    """
    usual, wide, known = priors[:, 0], priors[:, 0] / _WIDER**2, said[:, 0]
    pull = said[:, 1] - known * priors[:, 1] / usual
    if_usual, if_wide = 1 / (known + usual), 1 / (known + wide)
    evidence = (pull**2 * (if_wide - if_usual) + np.log(if_wide / if_usual)) / 2 - np.log(_WIDER)
    chance = expit(logit(_SHARE) + evidence)
    precision = 1 / (if_usual + chance * (if_wide - if_usual)) - known
    return np.asarray(priors * (precision / usual)[:, None])
