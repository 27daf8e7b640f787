"""Turning probabilities into screening decisions, where a miss costs more than a false alarm."""

from typing import NamedTuple

import numpy as np

from crowdtally.errors import InputError
from crowdtally.maths.arrays import Bools, Floats

RESTS_ON = (
    "These figures are the model's own expectation, and cannot see a mistake that workers share. "
    "`crowdtally audit draw` checks them on a sample."
)
NO_GUARANTEE = (
    "`--recall` sets the threshold by the model's own probabilities, so it is no guarantee: the "
    "real recall can be far lower. `crowdtally audit screen` certifies recall."
)


class Outlook(NamedTuple):
    """What the model expects of a set of decisions, if its probabilities are right."""

    expected_missed_positives: float
    expected_false_alarms: float
    expected_recall: float


def check_aim(miss_cost: float | None, recall: float | None) -> None:
    """Refuse a cost or a recall target that sets no threshold."""
    if miss_cost is not None and recall is not None:
        raise InputError("A miss cost and a recall target both set the threshold.", "Give one.")
    if miss_cost is not None and not 0 < miss_cost < np.inf:
        raise InputError(
            f"The miss cost is {miss_cost}.", "Give how many false alarms one miss is worth."
        )
    if recall is not None and not 0 < recall <= 1:
        raise InputError(f"The recall target is {recall}.", "Give a share such as 0.95.")


def threshold(positive: Floats, miss_cost: float | None, recall: float | None) -> float:
    """The lowest probability at which to call an item positive.

    Args:
        positive: (items,) each one's probability of being positive.
        miss_cost: How many false alarms one miss is worth.
        recall: The share of positives to be found, in expectation.
    """
    if recall is None:
        return 1 / (1 + (miss_cost or 1))
    ranked = np.sort(positive)[::-1]
    found = np.cumsum(ranked)
    return float(ranked[np.searchsorted(found, recall * found[-1])]) if found[-1] else 1.0


def outlook(positive: Floats, called: Bools) -> Outlook:
    """Count the errors to expect when the `called` items are taken as positive."""
    missed, total = float(positive[~called].sum()), float(positive.sum())
    return Outlook(
        missed, float((1 - positive[called]).sum()), 1 - missed / total if total else 1.0
    )
