"""Finding branches from who answered what.

A *reading* is all that one worker answered about one item. A question follows some answers to
another if the readings with any other answer skip it, in a way that chance does not explain.
"""

from graphlib import CycleError
from itertools import permutations
from math import comb, log

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import betaln

from crowdtally.data.codes import locate
from crowdtally.data.ticks import parent_of
from crowdtally.labels.branches.following import Branches, in_order, with_inherited
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Bools, Floats, Ints

_MOST_LABELS = 2_000_000
"""A larger table is judged on a part of its items."""
_CHANCE = 0.05
"""For a match with no exception, shared among all the pairs of questions."""
_LEAST_SKIPPED = 15
"""For a looser match: the answers that are missing, which chance would have given."""
_STRAY = 0.02
"""The share of those that may be there all the same, as after a change to the questions."""
_SELDOM = 0.05
"""An answer does not lead on if it does so this much less often than another."""


def find_branches(table: LabelTable) -> Branches:
    """The branches that the labels plainly show."""
    names = [question.name for question in table.questions]
    if len(names) == 1 or (len(table.ticks) == len(names) and len({*map(parent_of, names)}) == 1):
        return {}
    readings, ticks = _Readings(table), set(table.ticks)
    exact: Branches = {}
    loose: Branches = {}
    for p, q in permutations(range(len(names)), 2):
        is_same = p in ticks and q in ticks and parent_of(names[p]) == parent_of(names[q])
        leads = None if is_same else readings.leading(p, q)
        if leads is None:
            continue
        leading = [name for name, on in zip(table.questions[p].classes, leads, strict=True) if on]
        if readings.log_chance_of_exact_match(p, q, leads) < log(_CHANCE / comb(len(names), 2)):
            exact.setdefault(names[q], {})[names[p]] = leading
        elif readings.is_skipped_otherwise(p, q, leads):
            loose.setdefault(names[q], {})[names[p]] = leading
    try:
        exact = with_inherited(exact)
        found = {name: loose.get(name, {}) | exact.get(name, {}) for name in names}
        order = in_order(names, found)
    except CycleError:
        return {}
    return {q: {p: found[q][p] for p in order if p in found[q]} for q in order if found[q]}


def describe(branches: Branches) -> str:
    """Spell branches for a message, without the conditions that an earlier question carries."""
    parts = []
    for name, conditions in branches.items():
        carried = [pair for earlier in conditions for pair in branches.get(earlier, {}).items()]
        own = [pair for pair in conditions.items() if pair not in carried]
        spelled = (f"{p!r} is {' or '.join(map(repr, leading))}" for p, leading in own)
        parts.append(f"{name!r} only when {' and '.join(spelled)}")
    return "; ".join(parts)


class _Readings:
    """A table's labels by reading. Questions `p` and `q` are an earlier one and its follow-up."""

    def __init__(self, table: LabelTable) -> None:
        keys, columns = _labels_by_reading(table)
        readings, row = np.unique(keys, return_inverse=True)
        self._items, self._workers = np.divmod(readings, len(table.workers))
        self._offsets = table.offsets
        question = np.repeat(np.arange(len(table.questions)), np.diff(self._offsets))[columns]
        shape = len(readings), len(table.questions)
        answered = sparse.csr_array((np.ones(len(row)), (row, question)), shape)
        # A worker who came back and changed an answer shows nothing of where either one led.
        once = answered[row, question] == 1
        shape = len(readings), self._offsets[-1]
        self._gave = sparse.csc_array((np.ones(once.sum()), (row[once], columns[once])), shape)
        self._answered = answered.sign().tocsc()
        self._totals = self._gave.sum(axis=0)
        self._together = (self._gave.T @ self._answered).toarray()

    def leading(self, p: int, q: int) -> Bools | None:
        """(classes,): the answers to `p` that go with one to `q`, if some do and others do not."""
        totals, together = self._counts(p, q)
        rates = together / np.maximum(totals, 1)
        leads: Bools = rates > _SELDOM * rates.max()
        return leads if leads.any() and totals[~leads].any() else None

    def log_chance_of_exact_match(self, p: int, q: int, leads: Bools) -> float:
        """How likely it is by chance that `q` has an answer exactly where `p` leads; or else 0."""
        totals, together = self._counts(p, q)
        if (together != totals * leads).any():
            return 0
        if (self._having(self._answered, [q]) & ~self._having(self._answered, [p])).any():
            return 0
        on, off = totals[leads].sum(), totals[~leads].sum()
        return float(betaln(on + 1, off + 1) + log(on + off + 1))

    def is_skipped_otherwise(self, p: int, q: int, leads: Bools) -> bool:
        """Whether the other answers to `p` go without `q`, though not all that lead have it.

        Some items, or some workers, may just not have been asked `q`. So what chance would give is
        reckoned among the readings of each item, and again among those of each worker.
        """
        totals, together = self._counts(p, q)
        needed = max(_LEAST_SKIPPED, together[~leads].sum() / _STRAY)
        if totals[~leads].sum() < needed:
            return False
        classes = np.arange(*self._offsets[p : p + 2])
        gave, off = self._having(self._gave, classes), self._having(self._gave, classes[~leads])
        went_on = self._having(self._answered, [q])[gave]
        for owners in self._items[gave], self._workers[gave]:
            rates = np.bincount(owners, went_on) / np.maximum(np.bincount(owners), 1)
            if rates[owners][off[gave]].sum() < needed:
                return False
        return True

    def _counts(self, p: int, q: int) -> tuple[Floats, Floats]:
        """For each class of `p`, the readings that gave it, and those of them that answered `q`."""
        classes = slice(*self._offsets[p : p + 2])
        return self._totals[classes], self._together[classes, q]

    @staticmethod
    def _having(matrix: sparse.csc_array, columns: Ints | list[int]) -> Bools:
        return np.asarray(matrix[:, columns].sum(axis=1) > 0)


def _labels_by_reading(table: LabelTable) -> tuple[Ints, Ints]:
    """For each distinct label, a number for its reading, and its class among all questions'."""
    step = 1 + sum(question.counts.nnz for question in table.questions) // _MOST_LABELS
    ids = pl.concat([q.items for q in table.questions]).unique().sort().gather_every(step)
    keys, columns = [], []
    for question, offset in zip(table.questions, table.offsets, strict=False):
        places = locate(question.items, ids).astype(np.int64)
        labels = question.counts[np.flatnonzero(places >= 0)].tocoo()
        worker, given = np.divmod(labels.col, len(question.classes))
        keys.append(places[places >= 0][labels.row] * len(table.workers) + worker)
        columns.append(offset + given)
    return np.concatenate(keys), np.concatenate(columns)
