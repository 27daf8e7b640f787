"""Noticing classes that are the steps of a scale, which are better merged as ratings."""

import numpy as np
from scipy import sparse

from crowdtally.data.classes import class_order
from crowdtally.data.wordings import usual_wording
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.notices import warn

_NEARER = 0.08
"""On a scale, differing labels lie nearer than by chance, by this many standard deviations."""
_GAP = 0.3
"""Neighbours that are confused under this share as often as other classes are no neighbours."""
_FEWEST_PAIRS = 20
"""Fewer disagreements than this can show no order, so numbers are taken at their word."""
_FEW_STEPS = 7


def warn_of_scales(table: LabelTable) -> None:
    """Mention `aggregate ratings` once, if any question looks like a scale."""
    if question := next(filter(is_scale, table.questions), None):
        warn(
            f"The labels{question.where} look like steps of a scale, and were merged as classes "
            "with no order. If they are ratings, `crowdtally aggregate ratings` uses their order."
        )


def is_scale(question: QuestionLabels) -> bool:
    """Whether the classes are words of a usual scale, or numbers whose misses are near ones."""
    keys = list(map(class_order, question.classes))
    if len(keys) < 3:
        return False
    if any(is_word for is_word, _, _ in keys):
        return usual_wording(question.classes) is not None
    votes = question.votes[:, sorted(range(len(keys)), key=keys.__getitem__)]
    low, high = np.triu_indices(len(keys), 1)
    totals, together = votes.sum(axis=0), sparse.csr_array(votes).T @ votes
    confused, by_chance = together[low, high], totals[low] * totals[high]
    if confused.sum() < _FEWEST_PAIRS:
        return bool(confused.any())
    steps, pairs = high - low, confused.sum()
    shares = by_chance / by_chance.sum()
    beyond = steps - (steps * shares).sum()
    spread = np.sqrt((beyond**2 * shares).sum())
    if -(beyond * confused).sum() / pairs <= spread * max(_NEARER, 2.5 / pairs**0.5):
        return False
    # Classes that are confused in pairs may be numbered side by side. A scale has no such gaps.
    has_gap = (confused < _GAP * pairs * shares)[(steps == 1) & (pairs * shares > 10)].any()
    return len(keys) > _FEW_STEPS or not has_gap
