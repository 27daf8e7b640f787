"""A snapshot of a fitted label model: what one more reading of an item could change."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.labels.models.base import LabelModel
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.lookahead import label_values

_VERSION = 1
_ARRAYS = ("states", "asked", "answers")
_COLD_ACCURACY = 0.75
"""What is assumed of every worker until there is a fit."""


class _Belief(NamedTuple):
    """What is known about one question. The last item is unread; the last worker is a stranger."""

    states: Floats  # (items + 1, K, M)
    asked: Floats  # (items + 1,), the chance that a reading answers this question
    answers: Floats  # (workers + groups + 1, K, M, K)
    positive: int | None


@dataclass(frozen=True)
class Outlook:
    """Everything that the adaptive policy needs from a fit. It never changes once made.

    Attributes:
        items: The row of each item that the fit saw.
        workers: The row of each worker that the fit saw.
        groups: The row that stands for a newcomer to each group.
        readings: (items + 1,), the readings of each item that the fit saw.
    """

    items: dict[str, int]
    workers: dict[str, int]
    groups: dict[str, int]
    readings: Ints
    beliefs: tuple[_Belief, ...]

    @classmethod
    def cold(cls) -> Self:
        """The outlook before any fit: an even chance of two classes, and middling workers."""
        answers = np.where(np.eye(2), _COLD_ACCURACY, 1 - _COLD_ACCURACY)[None, :, None]
        belief = _Belief(np.full((1, 2, 1), 0.5, np.float32), np.ones(1), answers, None)
        return cls({}, {}, {}, np.zeros(1, np.int64), (belief,))

    @classmethod
    def of(cls, model: LabelModel) -> Self:
        """Take the outlook of a fitted model."""
        table = model.table_
        ids = pl.concat([question.items for question in table.questions]).unique().sort()
        items = _numbered(ids.to_list())
        rows = [
            ids.search_sorted(question.items).to_numpy().astype(np.int64)
            for question in table.questions
        ]
        readers = np.zeros((len(rows), len(items) + 1), np.int64)
        for index, question in enumerate(table.questions):
            labels = question.counts.tocoo()
            pairs = labels.row.astype(np.int64) * len(table.workers)
            pairs = np.unique(pairs + labels.col // len(question.classes))
            readers[index] = np.bincount(
                rows[index][pairs // len(table.workers)], minlength=len(items) + 1
            )
        readings = readers.max(axis=0)
        # Where questions branch, an item's readers so far say which ones the next will answer.
        usual = readers.sum(axis=1, keepdims=True) / max(readings.sum(), 1)
        asked = np.where(readings > 0, readers / np.maximum(readings, 1), usual)
        beliefs = tuple(_belief(model, q, rows[q], asked[q]) for q in range(len(rows)))
        workers = _numbered(table.workers.to_list())
        return cls(items, workers, _numbered(table.groups, len(workers)), readings, beliefs)

    def to_bytes(self) -> bytes:
        """Pack the outlook for another process, as JSON and arrays. A subclass's fields go too."""
        arrays = {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        plain = {name: x for name, x in vars(self).items() if name not in arrays}
        plain["beliefs"] = [belief.positive for belief in self.beliefs]
        for q, belief in enumerate(self.beliefs):
            arrays |= {f"{q}/{name}": getattr(belief, name) for name in _ARRAYS}
        arrays["json"] = np.frombuffer(json.dumps([_VERSION, plain]).encode(), np.uint8)
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Outlook":
        """Unpack an outlook. One from another version is cold, until the next fit replaces it."""
        with np.load(io.BytesIO(packed), allow_pickle=False) as file:
            arrays = dict(file)
        version, plain = json.loads(arrays.pop("json").tobytes())
        if version != _VERSION:
            return Outlook.cold()
        plain["beliefs"] = tuple(
            _Belief(positive=positive, **{name: arrays.pop(f"{q}/{name}") for name in _ARRAYS})
            for q, positive in enumerate(plain["beliefs"])
        )
        return cls(**plain, **arrays)

    def item_rows(self, items: Sequence[str]) -> Ints:
        """Look items up. One that the fit never saw is unread."""
        unread = len(self.items)
        return np.array([self.items.get(item, unread) for item in items], np.int64)

    def worker_row(self, worker: str | None, group: str | None) -> int:
        """Look a worker up. One that the fit never saw is a newcomer to their group."""
        if worker in self.workers:
            return self.workers[worker]
        return self.groups.get(group or "", len(self.workers) + len(self.groups))

    def values(self, items: Ints, workers: Ints, room: Ints, miss_cost: float = 1.0) -> Floats:
        """The errors that one more reading is expected to prevent, summed over the questions.

        Args:
            items: (pairs,), from `item_rows`.
            workers: (pairs,), from `worker_row`.
            room: (pairs,), how many more readings the item may get.
            miss_cost: How many errors a missed positive counts as.
        """
        total = np.zeros(len(items))
        for states, asked, answers, positive in self.beliefs:
            costs = np.ones(states.shape[1])
            if positive is not None:
                costs[positive] = miss_cost
            total += asked[items] * label_values(states, answers, costs, items, workers, room)
        return total


def _belief(model: LabelModel, index: int, rows: Ints, asked: Floats) -> _Belief:
    forecast = model.forecast(index)
    states = np.tile(forecast.prior.astype(np.float32, order="C"), (len(asked), 1, 1))
    states[rows] = forecast.states
    stranger = forecast.answers.mean(axis=0, keepdims=True)
    answers = np.concatenate([forecast.answers, stranger], dtype=np.float64)
    positive = model.table_.questions[index].positive
    return _Belief(states, asked, np.ascontiguousarray(answers), positive)


def _numbered(names: Sequence[str], first: int = 0) -> dict[str, int]:
    return {name: row for row, name in enumerate(names, first)}
