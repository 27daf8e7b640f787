"""Warnings of ratings that can bear less weight than their intervals suggest."""

import numpy as np

from crowdtally.notices import warn
from crowdtally.ratings.model.fitting import Fit
from crowdtally.ratings.scale import spelled
from crowdtally.ratings.table import QuestionRatings
from crowdtally.reports.page import counted

_FEW_ITEMS = 5
_LITTLE_RELIABILITY = 0.05


def warn_of_doubts(fit: Fit, reliabilities: list[float]) -> None:
    """Say what the ratings cannot show. `reliabilities` is the workers' mean, by question."""
    for question, reliability in zip(fit.table.questions, reliabilities, strict=True):
        _warn_of_design(question)
        if reliability < _LITTLE_RELIABILITY:
            warn(f"Workers hardly agree{question.where}, so the ratings tell little of the items.")
    if not fit.converged:
        warn(f"The fit was still moving after {fit.sweeps} sweeps, so treat its figures as rough.")


def _warn_of_design(question: QuestionRatings) -> None:
    where, items = question.where, len(question.items)
    is_repeat = (np.diff(question.item) == 0) & (np.diff(question.rater) == 0)
    if repeats := int(is_repeat.sum()):
        warn(
            f"Ratings{where} from a worker who had already rated that item: {repeats:,}. Each "
            "counts as a fresh opinion, so remove any that are copies."
        )
    rest = "The intervals, and how far ratings move toward the middle, rest on assumptions."
    if np.ptp(question.value) == 0:
        warn(
            f"Every rating{where} is {spelled(question.value[0])}, so nothing tells items apart, "
            "and the intervals mean little."
        )
    elif len(question.value) - repeats == items:
        warn(f"No item has ratings from two workers{where}, so noise cannot be measured. {rest}")
    elif items < _FEW_ITEMS:
        warn(
            f"With only {counted(items, 'item')}{where}, little can be learned of the workers. "
            f"{rest}"
        )
