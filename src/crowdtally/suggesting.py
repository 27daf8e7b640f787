"""What a task offers besides `Task`, if workers can correct a program's answers in it."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.formats.options import TableOptions
from crowdtally.task import SimulatedWorker

NO_TEXT = "This file has offsets, but no documents."
"""What `read_items` says of answers that come without their items."""


@runtime_checkable
class SuggestingTask(Protocol):
    """Its `read_items` puts a program's answers in `suggested`, and its `present` shows them."""

    @property
    def unaided_share(self) -> float:
        """The share of readings that are drawn to be shown no suggestion."""

    def is_from_program(self, path: Path, options: TableOptions) -> bool:
        """Whether a file's answers show by themselves that a program made them."""

    def read_suggestions(
        self, path: Path, items: Mapping[str, Item], options: TableOptions
    ) -> Known:
        """Read a file of a program's answers for these items."""

    def disguise_gold(self, items: Sequence[Item], changed: Collection[str]) -> Known:
        """Other suggestions for the gold items whose own, or lack of any, would give them away.

        Args:
            changed: The names of the items that are new, or have a new role or suggestion.
        """

    def simulate_correcting(
        self, worker: SimulatedWorker, item: Item, own: StoredAnswer, shown: StoredAnswer
    ) -> StoredAnswer:
        """What a simulated worker makes of a suggestion, who would answer `own` unaided."""
