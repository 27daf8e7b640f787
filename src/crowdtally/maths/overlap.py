"""How often each two workers answered the same items, and how often alike.

Every two labels on an item become one number, which names both workers and whether they agree.
Sorting those is several times quicker than the sparse product of workers by items with itself.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Bools, Ints, runs
from crowdtally.maths.threads import in_threads

_BATCH_PAIRS = 400_000
_MOST_BATCHES = 64
"""Each batch looks through all the labels, so past this many they grow instead."""


class Overlaps(NamedTuple):
    """Pairs of workers, `first` < `second`, with how many answers they share and agree on."""

    first: Ints
    second: Ints
    shared: Ints
    agreed: Ints


def overlaps(
    questions: Sequence[tuple[sparse.csr_array, int, Bools]], fewest: int
) -> Iterator[Overlaps]:
    """Yield the pairs of workers who share at least `fewest` answers, some at a time.

    Args:
        questions: For each, its (items, workers * K) labels with sorted indices, K, and (items,)
            which to compare.
    """
    workers = questions[0][0].shape[1] // questions[0][1]
    later = [_later_labels(counts.indptr, compared) for counts, _, compared in questions]
    load = np.zeros(workers)
    for (counts, classes, _), each in zip(questions, later, strict=True):
        load += np.bincount(counts.indices, each, counts.shape[1]).reshape(-1, classes).sum(axis=1)
    batch = load.cumsum() // max(_BATCH_PAIRS, load.sum() / _MOST_BATCHES)

    # A key is a pair of workers times `stride`, plus `alike`, plus the difference of their labels.
    alike = max(classes for _, classes, _ in questions)
    stride, spaced = 2 * alike, []
    for counts, classes, _ in questions:
        spaced.append(counts.indices // classes * (stride - classes) + counts.indices)

    def among(firsts: tuple[int, int]) -> Overlaps:
        low, high = firsts
        narrow = np.int32 if (high - low) * workers * stride < 2**31 else np.int64
        parts = []
        for labels, each in zip(spaced, later, strict=True):
            mine = np.flatnonzero((labels >= low * stride) & (labels < high * stride))
            own, lengths = labels[mine].astype(narrow), each[mine].astype(np.intp)
            first = own // stride
            base = (first - low) * (workers * stride) + alike - (own - first * stride)
            keys = base.repeat(lengths)
            keys += labels[runs(mine + 1, lengths)]
            parts.append(keys)
        keys = np.concatenate(parts)
        keys.sort()
        pairs = keys // stride  # One that has enough keys is the same as `fewest - 1` places back.
        pairs = pairs[fewest - 1 :][pairs[fewest - 1 :] == pairs[: max(len(pairs) - fewest + 1, 0)]]
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        start, same, other, end = (
            np.searchsorted(keys, pairs * stride + offset)
            for offset in (0, alike, alike + 1, stride)
        )
        first, second = np.divmod(pairs, workers)
        two = first + low < second  # A worker who gave two labels is paired with themselves.
        return Overlaps(first[two] + low, second[two], (end - start)[two], (other - same)[two])

    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), workers]
    return in_threads(among, list(pairwise(edges)))


def _later_labels(bounds: Ints, compared: Bools) -> Ints:
    """For each label, how many follow it on its item; or none if that is not compared."""
    sizes = np.diff(bounds)
    later = (bounds[1:] * compared).repeat(sizes) - np.arange(1, bounds[-1] + 1, dtype=bounds.dtype)
    return np.maximum(later, 0).astype(np.min_scalar_type(sizes.max(where=compared, initial=0)))
