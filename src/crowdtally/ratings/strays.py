"""Slips, and codes such as 99 or -1 for no answer, among ratings whose scale is not given."""

import shlex

import numpy as np

from crowdtally.formats.tables.table import Table
from crowdtally.maths.arrays import Floats
from crowdtally.notices import warn
from crowdtally.ratings.scale import Scale, spelled

_DWARFS = 5
_FEWEST_FOR_A_GAP = 30
"""Among fewer ratings than this, a step may be unused by chance."""


def check_strays(part: Table, values: Floats) -> None:
    """Refuse ratings beyond a gap that dwarfs the rest, and warn of one beyond unused steps."""
    used = np.unique(values)
    if len(used) < 3:
        return
    gaps = np.diff(used)
    is_above = values > used[gaps.argmax()]
    is_stray = is_above if is_above.mean() < 0.5 else ~is_above
    rest = np.unique(values[~is_stray])
    is_enough = len(values) >= _FEWEST_FOR_A_GAP
    if len(rest) < (2 if is_enough else 3) or is_stray.mean() >= 0.2:
        return
    row = int(is_stray.argmax())
    stray = str(part.frame["label"][row])
    problem = (
        f"The rating {stray} is far from the others, which run from {spelled(rest[0])} to "
        f"{spelled(rest[-1])}."
    )
    remedy = (
        f"If it is no rating, leave it out with --recode={shlex.quote(stray + '=')}. If it is "
        f"one, give the ends with --scale={Scale(used[0], used[-1])}."
    )
    if gaps.max() > _DWARFS * np.ptp(rest):
        raise part.error(problem, remedy, row)
    is_alone = len(used) - len(rest) == 1 and gaps.max() >= 2 * np.diff(rest).max()
    if is_enough and is_alone and gaps.max() > np.ptp(rest) / 3:
        warn(f"{problem} {remedy}", part.source, part.line(row))
