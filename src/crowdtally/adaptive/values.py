"""What a fit expects one more reading to be worth: its value of information."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from crowdtally.adaptive.policy import Policy
from crowdtally.maths.arrays import Bools, Floats, Ints

Reading = tuple[int, Any]
"""A worker's row, and their answer as it counts."""

_FIRST_GAIN = 0.25
"""The errors that a worker who is right three times in four prevents, at even odds."""

_UNSEEN_DISCOUNT = 0.5
"""What is left of an item's value after each reading that the fit has not seen."""


@dataclass(frozen=True)
class ReadingValues:
    """All that the stopping rule needs from a fit. It never changes once made.

    Here every reading is worth the same. Each kind of answer overrides `gains`, and adds the
    fields that it needs for that: arrays, plain JSON, or lists of either.

    Attributes:
        items: The row of each item that the fit saw. One more row stands for an unread item.
        workers: The row of each worker that the fit saw.
        groups: The row that stands for a newcomer to each group. One more is for a stranger.
        readings: (items + 1,), the readings of each item that the fit saw.
    """

    items: dict[str, int]
    workers: dict[str, int]
    groups: dict[str, int]
    readings: Ints

    def gains(self, items: Ints, workers: Ints, room: Ints, miss_cost: float) -> Floats:
        """The errors that each (item, worker) reading should prevent, as the fit saw things.

        Args:
            items: (pairs,), from `item_rows`.
            workers: (pairs,), from `worker_row`.
            room: (pairs,), how many more readings the item may get.
            miss_cost: How many errors a missed positive counts as.
        """
        return np.where(room > 0, _FIRST_GAIN, 0.0)

    def after(self, readings: Sequence[Reading]) -> Self | None:
        """The values of one item, at row 0, that has had these readings, or None if it cannot tell.

        It goes by what the fit knows of the readers, whether or not the fit saw the item.
        """
        return None

    def _of_one_item(self, readings: Sequence[Reading]) -> Self:
        return replace(self, items={}, readings=np.array([len(readings)]))

    def expected(
        self,
        policy: Policy,
        items: Ints,
        workers: Ints | int,
        readings: Ints,
        by_models: Ints | int = 0,
        is_model: Bools | bool = False,
    ) -> Floats:
        """The gains for items that have so many `readings` by now, open leases included.

        Of those, `by_models` take no room. They are discounted like unseen ones where the reader
        `is_model` too, since models mostly repeat each other.
        """
        room = np.maximum(policy.max_readings - (readings - by_models), 0)
        unseen = np.maximum(readings - self.readings[items], np.multiply(by_models, is_model))
        gains = self.gains(items, np.full(len(items), workers), room, policy.miss_cost)
        return np.asarray(gains * _UNSEEN_DISCOUNT**unseen)

    def item_rows(self, items: Sequence[str]) -> Ints:
        """Look items up. One that the fit never saw is unread."""
        unread = len(self.items)
        return np.array([self.items.get(item, unread) for item in items], np.int64)

    def worker_row(self, worker: str | None, group: str | None) -> int:
        """Look a worker up. One that the fit never saw is a newcomer to their group."""
        if worker in self.workers:
            return self.workers[worker]
        return self.groups.get(group or "", len(self.workers) + len(self.groups))

    def to_bytes(self) -> bytes:
        """Pack the values for another process of the same version, as JSON and arrays."""
        arrays: dict[str, Any] = {}

        def set_aside(array: Any) -> dict[str, str]:
            name = str(len(arrays))
            arrays[name] = array
            return {"array": name}

        text = json.dumps(vars(self), default=set_aside).encode()
        buffer = io.BytesIO()
        np.savez(buffer, json=np.frombuffer(text, np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        """Unpack what `to_bytes` made."""
        with np.load(io.BytesIO(packed), allow_pickle=False) as file:

            def put_back(node: dict[str, Any]) -> Any:
                return file[node["array"]] if isinstance(node.get("array"), str) else node

            return cls(**json.loads(file["json"].tobytes(), object_hook=put_back))


BEFORE_ANY_FIT = ReadingValues({}, {}, {}, np.zeros(1, np.int64))


def numbered(names: Sequence[str], first: int = 0) -> dict[str, int]:
    """Give each name a row, from `first` on."""
    return {name: row for row, name in enumerate(names, first)}
