"""Long lists in parts that suit one statement, or one short transaction."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

BATCH = 500

T = TypeVar("T")


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """The values in order, in lists that are never empty."""
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch
