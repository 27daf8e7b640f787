"""Warnings of ratings that can bear less weight than their intervals suggest."""

import numpy as np

from crowdtally.data.classes import class_key
from crowdtally.data.wordings import usual_wording
from crowdtally.notices import warn
from crowdtally.ratings.model.fitting import Fit
from crowdtally.ratings.scale import listed, spelled
from crowdtally.ratings.table import QuestionRatings
from crowdtally.reports.page import counted

_FEW_ITEMS = 5
_LITTLE_RELIABILITY = 0.05
_OPPOSED = -0.3


def warn_of_doubts(fit: Fit, reliabilities: list[float]) -> None:
    """Say what the ratings cannot show. `reliabilities` is the workers' mean, by question."""
    for question, reliability in zip(fit.table.questions, reliabilities, strict=True):
        _warn_of_design(question)
        _warn_of_order(question)
        _warn_of_gold(question)
        if reliability < _LITTLE_RELIABILITY:
            warn(f"Workers hardly agree{question.where}, so the ratings tell little of the items.")
    if not fit.converged:
        warn(f"The fit was still moving after {fit.sweeps} sweeps, so treat its figures as rough.")


def _warn_of_order(question: QuestionRatings) -> None:
    words = question.scale.words
    keys = list(map(class_key, words))
    usual = [word for word in usual_wording(words) or () if class_key(word) in keys]
    if usual and keys != list(map(class_key, usual)):
        warn(
            f"The scale{question.where} makes {words[0]!r} the lowest rating and {words[-1]!r} "
            f"the highest. From the lowest up, its usual order is {listed(usual)}."
        )


def _warn_of_gold(question: QuestionRatings) -> None:
    """Ratings follow the gold, so gold that is upside down turns them all over."""
    is_gold = ~np.isnan(question.gold)
    if is_gold.sum() < _FEW_ITEMS:
        return
    means = np.bincount(question.item, question.value) / np.bincount(question.item)
    gold, means = question.gold[is_gold], means[is_gold]
    if np.ptp(gold) and np.ptp(means) and (r := np.corrcoef(gold, means)[0, 1]) < _OPPOSED:
        warn(
            f"The gold{question.where} falls as the workers' ratings rise (correlation {r:.2f}), "
            "and the merged ratings follow the gold. Check that its scale runs the same way."
        )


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
