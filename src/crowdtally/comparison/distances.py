"""How far one answer is from another, and what a vote makes of several, for each shape of answer.

The distance between equal answers is 0. *Judges* are the answers that others are measured against.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
from scipy import sparse

from crowdtally.agreement.table import distinct_pairs
from crowdtally.maths.arrays import Floats, Ints, runs


class Answers(Protocol):
    """An answer for each of some readings.

    Attributes:
        measure: The name of one less the mean distance.
        vote_sizes: The numbers of people whose vote is worth showing.
    """

    measure: ClassVar[str]
    vote_sizes: ClassVar[tuple[int, ...]] = (3, 5, 9)

    def take(self, rows: Ints) -> Self: ...

    def distances(self, others: Self) -> Floats:
        """From each answer to the one in the same row."""

    def totals(self, item: Ints, judges: Self, judged: Ints) -> Floats:
        """From each answer to all the judges of its item, summed. `judged` rises."""

    def voted(self, voters: Ints) -> Self:
        """One answer for each row of (votes, size) readings, which are in random order."""

    def usual(self, count: int) -> Self:
        """So many times what somebody would answer who never looked at an item."""

    def unit(self) -> float:
        """The distance that counts as no agreement at all, if these are the judges."""
        return 1.0


@dataclass(frozen=True)
class Classes(Answers):
    """Codes with no order. Two that differ are 1 apart."""

    codes: Ints
    measure = "same answer"

    def take(self, rows: Ints) -> Self:
        return type(self)(self.codes[rows])

    def distances(self, others: Self) -> Floats:
        return np.asarray(self.codes != others.codes, float)

    def totals(self, item: Ints, judges: Self, judged: Ints) -> Floats:
        both = np.concatenate([judged, item]), np.concatenate([judges.codes, self.codes])
        kinds, _, kind = distinct_pairs(*both)
        alike = np.bincount(kind[: len(judged)], minlength=len(kinds))[kind[len(judged) :]]
        return np.asarray(_sums(judged, None, item) - alike, float)

    def voted(self, voters: Ints) -> Self:
        votes = self.codes[voters]
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        return type(self)(votes[np.arange(len(votes)), support.argmax(axis=1)])

    def usual(self, count: int) -> Self:
        return type(self)(np.full(count, np.bincount(self.codes).argmax()))


@dataclass(frozen=True)
class Ratings(Answers):
    """Numbers, which are their squared difference apart. Their vote is their mean."""

    values: Floats
    measure = "closeness"
    vote_sizes = (2, 3, 5, 9)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.values[rows])

    def distances(self, others: Self) -> Floats:
        return np.square(self.values - others.values)

    def totals(self, item: Ints, judges: Self, judged: Ints) -> Floats:
        means = np.bincount(judged, judges.values) / np.maximum(np.bincount(judged), 1)
        scatter = _sums(judged, np.square(judges.values - means[judged]), item)
        return np.asarray(scatter + _sums(judged, None, item) * (self.values - means[item]) ** 2)

    def voted(self, voters: Ints) -> Self:
        return type(self)(self.values[voters].mean(axis=1))

    def usual(self, count: int) -> Self:
        return type(self)(np.full(count, np.quantile(self.values, 0.5, method="lower")))

    def unit(self) -> float:
        """The mean distance between two ratings of any items."""
        return 2 * float(self.values.var()) if np.ptp(self.values) else 1.0


@dataclass(frozen=True)
class Sets(Answers):
    """Ticks or spans, which are one less their F apart. Two empty sets are the same.

    Attributes:
        members: (readings, things), with a 1 for each thing that a reading holds.
    """

    members: sparse.csr_array
    measure = "F"

    @classmethod
    def of(cls, reading: Ints, thing: Ints, readings: int) -> Self:
        """From a row for each thing in each reading, of which none is repeated."""
        shape = readings, int(thing.max(initial=0)) + 1
        return cls(sparse.csr_array((np.ones(len(thing)), (reading, thing)), shape=shape))

    @property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.members.indptr))

    def take(self, rows: Ints) -> Self:
        return type(self)(self.members[rows])

    def distances(self, others: Self) -> Floats:
        return _unshared(self.members, others.members, self.sizes + others.sizes, 1)

    def totals(self, item: Ints, judges: Self, judged: Ints) -> Floats:
        # An item's judges with sets of one size are added up, so that a crowded item stays cheap.
        bunch_item, size, bunch = distinct_pairs(judged, judges.sizes)
        added = self.of(bunch, np.arange(len(bunch)), len(size)).members @ judges.members
        row, other = on_same_item(item, bunch_item)
        sizes, count = self.sizes[row] + size[other], np.bincount(bunch)[other]
        apart = _unshared(self.members[row], added[other], sizes, count)
        return np.asarray(np.bincount(row, apart, len(item)), float)

    def voted(self, voters: Ints) -> Self:
        votes = sum(self.members[column] for column in voters.T)
        return type(self)(sparse.csr_array(votes > voters.shape[1] / 2, dtype=float))

    def usual(self, count: int) -> Self:
        return type(self)(sparse.csr_array((count, self.members.shape[1])))


def on_same_item(item: Ints, judged: Ints) -> tuple[Ints, Ints]:
    """Pair each row of `item` with every row of `judged` that has its value. `judged` rises."""
    start = np.searchsorted(judged, item)
    count = np.searchsorted(judged, item, "right") - start
    row = np.arange(len(item)).repeat(count)
    return row, runs(start, count)


def _sums(judged: Ints, values: Floats | None, item: Ints) -> Floats:
    return np.asarray(np.bincount(judged, values)[item], float)


def _unshared(
    sets: sparse.csr_array, added: sparse.csr_array, sizes: Ints, count: Ints | int
) -> Floats:
    """Summed distances to `count` sets that were added up. `sizes` counts both sets of a pair."""
    shared = (sets * added).sum(axis=1)
    return np.asarray((count * sizes - 2 * shared) / np.maximum(sizes, 1))
