"""What one more reading of an item is worth, by a fitted label model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from crowdtally.adaptive.values import Reading, ReadingValues, numbered
from crowdtally.labels.branches.following import Branches, chance_of_applying
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.lookahead import label_values


@dataclass(frozen=True)
class LabelValues(ReadingValues):
    """The value of a reading, summed over its questions. Each list has an entry a question.

    Attributes:
        states: (items + 1, K, M), the chance of each class and level of difficulty.
        asked: (items + 1,), the chance that a reading answers this question, and that it applies.
        answers: (workers + groups + 1, K, M, K), the chance of each answer in each state.
        positive: The positive class, if there is one.
        questions, classes: Their names.
    """

    states: list[Floats]
    asked: list[Floats]
    answers: list[Floats]
    positive: list[int | None]
    questions: list[str]
    classes: list[list[str]]

    def gains(self, items: Ints, workers: Ints, room: Ints, miss_cost: float) -> Floats:
        total = np.zeros(len(items))
        questions = zip(self.states, self.asked, self.answers, self.positive, strict=True)
        for states, asked, answers, positive in questions:
            costs = np.ones(states.shape[1])
            if positive is not None:
                costs[positive] = miss_cost
            total += asked[items] * label_values(states, answers, costs, items, workers, room)
        return total

    def after(self, readings: Sequence[Reading]) -> Self | None:
        """By Bayes' rule. Among candidates an answer is no class, so only a fit can weigh it."""
        states, asked = [], []
        for q, (name, classes) in enumerate(zip(self.questions, self.classes, strict=True)):
            state, given = self.states[q][-1], [(w, a[name]) for w, a in readings if name in a]
            for worker, label in given:
                if label not in classes:
                    return None
                state = state * self.answers[q][worker, :, :, classes.index(label)]
                state /= state.sum()
            states.append(state[None].astype(np.float32, order="C"))
            asked.append(np.array([len(given) / len(readings)]))
        return replace(self._of_one_item(readings), states=states, asked=asked)


def readings_by_models(table: LabelTable) -> Counter[str]:
    """How many models have read each item."""
    read: set[tuple[str, int]] = set()
    for question in table.questions:
        labels = question.counts.tocoo()
        workers = labels.col // len(question.classes)
        theirs = table.is_model[workers]
        read.update(zip(question.items.gather(labels.row[theirs]), workers[theirs], strict=True))
    return Counter(item for item, _ in read)


def reading_values(
    model: LabelModel, branches: Branches | None = None, only: pl.Series | None = None
) -> LabelValues:
    """Value readings of all items, or `only` some. A follow-up counts by its chance of applying."""
    table = model.table_
    ids = pl.concat([question.items for question in table.questions]).unique().sort()
    readers = np.zeros((len(table.questions), len(ids) + 1), np.int64)
    applies, merged = np.ones(readers.shape), dict(enumerate(model.probabilities_))
    states: list[Floats] = []
    answers: list[Floats] = []
    for index, question in enumerate(table.questions):
        rows = ids.search_sorted(question.items).to_numpy().astype(np.int64)
        labels = question.counts.tocoo()
        pairs = labels.row.astype(np.int64) * len(table.workers)
        pairs = np.unique(pairs + labels.col // len(question.classes))
        readers[index] = np.bincount(rows[pairs // len(table.workers)], minlength=len(ids) + 1)
        applies[index, rows] = chance_of_applying(table, branches or {}, index, merged)
        forecast = model.forecast(index)
        states.append(np.tile(forecast.prior.astype(np.float32, order="C"), (len(ids) + 1, 1, 1)))
        states[index][rows] = forecast.states
        stranger = forecast.answers.mean(axis=0, keepdims=True)
        answers.append(np.ascontiguousarray(np.vstack([forecast.answers, stranger]), np.float64))
    readings = readers.max(axis=0)
    # Where questions branch, an item's readers so far say which ones the next will answer.
    usual = readers.sum(axis=1, keepdims=True) / max(readings.sum(), 1)
    asked = applies * np.where(readings > 0, readers / np.maximum(readings, 1), usual)
    is_kept = np.ones(len(ids), bool) if only is None else ids.is_in(only.implode()).to_numpy()
    kept = np.append(is_kept, True)
    return LabelValues(
        items=numbered(ids.filter(is_kept).to_list()),
        workers=numbered(table.workers.to_list()),
        groups=numbered(table.groups, len(table.workers)),
        readings=readings[kept],
        states=[each[kept] for each in states],
        asked=[each[kept] for each in asked],
        answers=answers,
        positive=[question.positive for question in table.questions],
        questions=[question.name for question in table.questions],
        classes=[list(question.classes) for question in table.questions],
    )
