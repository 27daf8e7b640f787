"""Cutting texts into windows that fit an encoder, which reads pieces of words."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Ints


class Window(NamedTuple):
    """Tokens that are read together. Only those from `first` to `after` are scored."""

    start: int
    first: int
    after: int
    end: int


def cut_windows(
    offsets: Ints, bounds: Ints, size: int, margin: int, random: np.random.Generator | None = None
) -> Iterator[Window]:
    """Yield windows of whole tokens that score each token once, and never join two texts.

    Args:
        offsets: Each token's first piece, and then the number of pieces.
        bounds: Each text's first token, and then the number of tokens.
        size: The most pieces in a window.
        margin: The pieces of context on each side, where the text goes on. A token must fit
            between the margins.
        random: If given, it moves the cuts.
    """

    def reach(token: int, pieces: int) -> int:
        return int(np.searchsorted(offsets, offsets[token] + pieces, side="right")) - 1

    for low, high in pairwise(bounds.tolist()):
        first = low
        while first < high:
            start = max(low, int(np.searchsorted(offsets, offsets[first] - margin)))
            after = end = min(high, reach(start, size))
            if end < high:
                room = size if random is None else int(random.integers(size // 2, size + 1))
                after, end = max(first + 1, reach(start, room - margin)), reach(start, room)
            yield Window(start, first, after, max(after, end))
            first = after


def in_batches(windows: list[Window], offsets: Ints, most_pieces: int) -> Iterator[list[Window]]:
    """Group windows of about the same length, so that little of a batch is padding."""
    batch: list[Window] = []
    for window in sorted(windows, key=lambda window: offsets[window.end] - offsets[window.start]):
        length = offsets[window.end] - offsets[window.start]
        if batch and (len(batch) + 1) * length > most_pieces:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch
