"""Noticing classes that are the steps of a scale, which are better merged as ratings."""

import numpy as np

from crowdtally.data.classes import class_order
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.notices import warn

_NEARER = 0.8
"""On a scale, two labels that differ are at most this share as far apart as chance puts them."""
_FEWEST_PAIRS = 20
"""Fewer disagreements than this can show no order, so numbers are taken at their word."""
_FEW_STEPS = 7


def warn_of_scales(table: LabelTable) -> None:
    """Mention `aggregate ratings` once, if any question looks like a scale."""
    if question := next(filter(_is_scale, table.questions), None):
        warn(
            f"The labels{question.where} look like steps of a scale, and were merged as classes "
            "with no order. If they are ratings, `crowdtally aggregate ratings` uses their order."
        )


def _is_scale(question: QuestionLabels) -> bool:
    keys = list(map(class_order, question.classes))
    if len(keys) < 3:
        return False
    if any(is_word for is_word, _, _ in keys):
        return False
    votes = question.votes[:, sorted(range(len(keys)), key=keys.__getitem__)]
    low, high = np.triu_indices(len(keys), 1)
    totals = votes.sum(axis=0)
    confused, by_chance = (votes.T @ votes)[low, high], totals[low] * totals[high]
    if confused.sum() < _FEWEST_PAIRS:
        return bool(confused.any())
    steps = high - low
    if np.average(steps, weights=confused) > _NEARER * np.average(steps, weights=by_chance):
        return False
    # Classes that are confused in pairs may be numbered side by side. A scale has no such gaps.
    lift, is_next = confused / np.maximum(by_chance, 1e-9), steps == 1
    return len(keys) > _FEW_STEPS or bool(lift[is_next].min() >= np.median(lift[~is_next]))
