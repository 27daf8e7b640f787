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

_BATCH_PAIRS = 250_000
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

    def among(firsts: tuple[int, int]) -> Overlaps:
        low, high = firsts
        narrow = np.int32 if 2 * (high - low) * workers < 2**31 else np.int64
        parts = []
        for (counts, classes, _), each in zip(questions, later, strict=True):
            columns = counts.indices
            mine = np.flatnonzero((columns >= low * classes) & (columns < high * classes))
            own, lengths = columns[mine].astype(narrow), each[mine].astype(np.intp)
            first, theirs = own // classes, columns[runs(mine + 1, lengths)]
            second = theirs // classes
            agree = (own - first * classes).repeat(lengths) == theirs - second * classes
            parts.append(2 * (((first - low) * workers).repeat(lengths) + second) + agree)
        keys = np.concatenate(parts)
        keys.sort()
        pairs = keys >> 1
        ends = np.append(np.flatnonzero(pairs[1:] != pairs[:-1]) + 1, len(keys))
        shared = np.diff(ends, prepend=0)
        ends, shared = ends[shared >= fewest], shared[shared >= fewest]
        first, second = np.divmod(pairs[ends - 1], workers)
        agreed = ends - np.searchsorted(keys, keys[ends - 1] | 1)
        two = first + low < second  # A worker who gave two labels is paired with themselves.
        return Overlaps(first[two] + low, second[two], shared[two], agreed[two])

    edges = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), workers]
    return in_threads(among, list(pairwise(edges)))


def _later_labels(bounds: Ints, compared: Bools) -> Ints:
    """For each label, how many follow it on its item; or none if that is not compared."""
    sizes = np.diff(bounds)
    later = (bounds[1:] * compared).repeat(sizes) - np.arange(1, bounds[-1] + 1, dtype=bounds.dtype)
    return np.maximum(later, 0).astype(np.min_scalar_type(sizes.max(where=compared, initial=0)))
