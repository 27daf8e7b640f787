"""Following branches: which questions apply to an item, given its answers to earlier ones."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

import numpy as np
import polars as pl

from crowdtally.data.codes import locate
from crowdtally.data.ticks import TICKED, parent_of
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Bools, Floats, Ints

Branches = dict[str, dict[str, list[str]]]
"""By follow-up question, and then by earlier question, the answers that lead on.

Any other answer to the earlier question rules the follow-up out. No answer to it rules nothing out.
Where ticks on several choices of one question lead on, any of them is enough.
"""


def in_order(questions: Sequence[str], branches: Branches) -> list[str]:
    """The questions, each after those that lead to it. A loop is a `graphlib.CycleError`."""
    return list(TopologicalSorter({q: branches.get(q, {}) for q in questions}).static_order())


def with_inherited(branches: Branches) -> Branches:
    """Add to each follow-up what leads to its earlier questions, which it cannot do without."""
    whole: Branches = {}
    for name in in_order(list(branches), branches):
        own = branches.get(name, {})
        for conditions in (*(whole.get(earlier, {}) for earlier in own), own):
            for earlier, leading in conditions.items():
                known = whole.setdefault(name, {}).get(earlier, leading)
                whole[name][earlier] = [label for label in known if label in leading]
    return whole


def chance_of_applying(
    table: LabelTable, branches: Branches, q: int, answers: Mapping[int, Floats]
) -> Floats:
    """(items,): the chance that no earlier answer rules out question number `q`.

    Args:
        answers: By number, the earlier questions' (items, classes) probabilities.
    """
    question = table.questions[q]
    conditions, chance = branches.get(question.name, {}), np.ones(len(question.items))
    none_ticked: dict[str, Floats] = {}
    for p, earlier in enumerate(table.questions):
        if earlier.name in conditions:
            against = answers[p] @ ~np.isin(earlier.classes, conditions[earlier.name])
            against = np.append(against, 0)[locate(question.items, earlier.items)]
            if parent := _ticked_in(earlier.name, conditions[earlier.name]):
                none_ticked[parent] = none_ticked.get(parent, 1) * against
            else:
                chance *= 1 - against
    for against in none_ticked.values():
        chance *= 1 - against
    return chance


def led_to(table: LabelTable, branches: Branches, q: int, chosen: Mapping[int, Ints]) -> Bools:
    """(items,): where question number `q` applies, given the earlier questions' chosen classes."""
    conditions = branches.get(table.questions[q].name, {})
    answers = {
        p: 1.0 * (chosen[p][:, None] == np.arange(len(earlier.classes)))
        for p, earlier in enumerate(table.questions)
        if earlier.name in conditions
    }
    return chance_of_applying(table, branches, q, answers) > 0


def followed(answers: pl.DataFrame, branches: Branches) -> pl.DataFrame:
    """Keep the rows of `item`, `question` and `label` that no earlier answer rules out."""
    question = pl.col("question")
    for name in in_order(list(branches), branches):
        closed: dict[str, list[pl.Expr]] = {}
        for earlier, leading in branches.get(name, {}).items():
            against = (question == earlier) & ~pl.col("label").is_in(leading)
            ways = closed.setdefault(_ticked_in(earlier, leading) or earlier, [])
            ways.append(against.any().over("item"))
        for ways in closed.values():
            answers = answers.filter((question != name) | ~pl.all_horizontal(ways))
    return answers


def _ticked_in(earlier: str, leading: list[str]) -> str:
    """The question of which a condition asks for a choice to be ticked, if it does."""
    return parent_of(earlier) if leading == [TICKED] else ""
