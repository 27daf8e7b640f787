"""A crowd's readings in the one form in which every kind of answer is compared."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.comparison.distances import Answers
from crowdtally.maths.arrays import Bools, Floats, Ints

TRUTH = -1
"""The worker of a trusted answer."""


class Readings(NamedTuple):
    """Who gave which answer to which item, for one question."""

    item: Ints
    worker: Ints
    answers: Answers

    def take(self, chosen: Ints | Bools) -> Self:
        """The readings that an index or a mask picks."""
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else np.asarray(chosen, np.intp)
        return type(self)(self.item[rows], self.worker[rows], self.answers.take(rows))

    def one_each(self, random: np.random.Generator) -> Self:
        """In order of item, with one answer drawn where a worker gave an item several."""
        shuffled = random.permutation(len(self.item))
        keys = self.item.astype(np.int64) * (self.worker.max(initial=0) + 2) + self.worker
        return self.take(shuffled[np.unique(keys[shuffled], return_index=True)[1]])

    def rows_by_worker(self) -> Iterator[tuple[int, Ints]]:
        """Each worker, and their rows."""
        order = np.argsort(self.worker, kind="stable")
        workers, starts = np.unique(self.worker[order], return_index=True)
        runs = pairwise([*starts, len(order)])
        return zip(workers.tolist(), (order[a:b] for a, b in runs), strict=True)


class Question(NamedTuple):
    """`readings.item` has places in `items`, which are their ids."""

    name: str
    items: pl.Series
    readings: Readings


class Crowd(NamedTuple):
    """The workers' ids, and their readings.

    Attributes:
        noun: What they answered about.
        aided: How many readings are missing here because they started from suggestions.
    """

    workers: pl.Series
    questions: Sequence[Question]
    noun: str = "item"
    aided: int = 0


class Judges:
    """The readings that others are measured against, in order of item: people's, or the truth."""

    def __init__(self, readings: Readings, items: int) -> None:
        self.readings = readings
        self.counts = np.bincount(readings.item, minlength=items)

    def distances(self, answers: Answers, rows: Ints) -> Floats:
        """From each answer to the judge in the same place of `rows`. 1 is no agreement."""
        return answers.distances(self.readings.answers.take(rows)) / self._unit

    def totals(self, others: Readings) -> Floats:
        """From each reading to all the judges of its item, summed. Every item must have one."""
        own = self.readings
        return others.answers.totals(others.item, own.answers, own.item) / self._unit

    def blind_worker(self, items: Ints) -> Readings:
        """The readings of somebody who gives the judges' usual answer without looking."""
        return Readings(items, np.zeros_like(items), self.readings.answers.usual(len(items)))

    @cached_property
    def own_totals(self) -> Floats:
        """From each judge to the others of their item, summed."""
        return self.totals(self.readings)

    @cached_property
    def _unit(self) -> float:
        return self.readings.answers.unit()
