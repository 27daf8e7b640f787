"""The expectation step among many classes, which weighs only the few that an item's readers gave.

Those are the item's shortlist. All other classes are lumped into one, the *rest*, which stands for
every reader being wrong. A *place* is an item with one class of its shortlist, or with its rest.
A *cell* is a worker, the label that they gave and a true class, which may be the rest too.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Bools, Floats, Ints, runs
from crowdtally.maths.mixture import ExpectedCounts, difficulty_levels

LEAST_SUPPORT = 0.05
"""A class needs this share of the leader's votes, so that many readers make no long list."""


class Cells(NamedTuple):
    """(cells,) each, in rising order. A `true` class of K is the rest."""

    worker: Ints
    given: Ints
    true: Ints


class Shortlists:
    """One question's labels, laid out by place and by cell. Gold is a shortlist of one.

    Args:
        counts: (items, workers * K).
        gold: (items,), negative for none.
        classes: K.
        votes: What each stored count weighs as evidence about its item.
    """

    def __init__(self, counts: sparse.csr_array, gold: Ints, classes: int, votes: Floats) -> None:
        self.workers, self.classes = counts.shape[1] // classes, classes
        self._item, self._class = _places(counts, gold, classes)
        _, self._starts, self._owner = np.unique(self._item, True, True)
        readers = np.diff(counts.indptr)[self._item]
        labels = runs(counts.indptr[self._item], readers)
        keys = counts.indices[labels] * np.int64(classes + 1) + self._class.repeat(readers)
        keys, cell = np.unique(keys, return_inverse=True)
        column, true = np.divmod(keys, classes + 1)
        self.cells = Cells(column // classes, column % classes, true)
        layout, shape = (cell, np.append(0, readers.cumsum())), (len(readers), len(keys))
        self._votes = sparse.csr_array((votes[labels], *layout), shape)
        self._counts = sparse.csr_array((counts.data[labels], *layout), shape).T
        self._is_rest = self._class == classes
        listings = np.bincount(self._class[gold[self._item] < 0], minlength=classes + 1)
        self._unlisted = 1 - listings[:-1] / (listings[-1] + 1)

    def rest(self, shares: Floats) -> Floats:
        """(K,): what an item's rest is made of, on average, given anything like class shares."""
        weights = shares * self._unlisted + 1e-300
        return np.asarray(weights / weights.sum())

    def posteriors(self, log_likelihood: Floats, log_prior: Floats) -> Floats:
        """Return each item's posterior, (places, M).

        Args:
            log_likelihood: (cells, M).
            log_prior: Over classes alone: (K,), or (items, K) where items differ.
        """
        weights = difficulty_levels(log_likelihood.shape[1])[1]
        prior = self._at_places(np.exp(log_prior))
        scores = (self._votes @ log_likelihood).T + np.log(np.outer(weights, prior) + 1e-300)
        scores -= np.maximum.reduceat(scores.max(axis=0), self._starts)[self._owner]
        states = np.exp(scores)
        states /= np.add.reduceat(states.sum(axis=0), self._starts)[self._owner]
        return np.asarray(states.T)

    def count(self, states: Floats) -> "ListedCounts":
        """Count labels under (places, M) probabilities."""
        in_class = np.column_stack(
            [np.bincount(self._class, m, self.classes + 1) for m in states.T]
        )
        listed = in_class[:-1].astype(float)
        items = listed + np.outer(self.rest(listed.sum(axis=1)), in_class[-1])
        moment = np.einsum("pm,m->p", states, difficulty_levels(states.shape[1])[0])
        certainty = float((moment**2 / (np.einsum("pm->p", states) + 1e-300)).sum())
        return ListedCounts(self._counts @ states, items, certainty, self, self.workers)

    def count_labels(self, states: Floats) -> "ListedCounts":
        """Count labels under (items, K, M) probabilities."""
        return self.count(np.column_stack(list(map(self._at_places, states.transpose(2, 0, 1)))))

    def count_votes(self, shares: sparse.csr_array) -> "ListedCounts":
        """Count labels under (items, K) probabilities, on one level."""
        return self.count(self._at_places(shares)[:, None])

    def doubted(self, states: Floats) -> Floats:
        """Weigh (places, M) probabilities by the chance that each one's class is not the item's."""
        return np.asarray(states * (1 - states.sum(axis=1) * ~self._is_rest)[:, None])

    def _at_places(self, shares: Floats | sparse.csr_array) -> Floats:
        """(places,) from (K,) or (items, K) probabilities. The rest gets what is left."""
        item, named = self._item[~self._is_rest], self._class[~self._is_rest]
        found = np.zeros(len(self._item))
        found[~self._is_rest] = shares[named] if shares.ndim == 1 else shares[item, named]
        whole = shares.sum() if shares.ndim == 1 else shares.sum(axis=1)[self._item[self._starts]]
        left = np.maximum(whole - np.add.reduceat(found, self._starts), 0)
        found[self._is_rest] = left[self._owner[self._is_rest]]
        return found


@dataclass(frozen=True)
class ListedCounts(ExpectedCounts):
    """Expected counts whose `labels` are (cells, M), for the cells of these `lists`."""

    lists: Shortlists
    workers: int

    def with_newcomers(self, count: int) -> Self:
        return replace(self, workers=self.workers + count)

    def toward(self, other: ExpectedCounts, share: float, spared: Bools) -> Self:
        return super().toward(other, share, spared[self.lists.cells.worker])

    def right_and_total(self) -> tuple[Floats, Floats]:
        (worker, given, true), classes = self.lists.cells, self.lists.classes
        levels, is_right = self.labels.shape[1], given == true
        right = np.zeros((self.workers, classes, levels))
        right[worker[is_right], true[is_right]] = self.labels[is_right]
        bins = (worker * (classes + 1) + true)[:, None] * levels + np.arange(levels)
        met = np.bincount(bins.ravel(), self.labels.ravel(), self.workers * (classes + 1) * levels)
        met = met.reshape(self.workers, classes + 1, levels)
        return right, met[:, :-1] + met[:, -1:] * self.lists.rest(self.items.sum(axis=1))[:, None]


def _places(counts: sparse.csr_array, gold: Ints, classes: int) -> tuple[Ints, Ints]:
    """The item and the class of each place, item by item."""
    labels = counts.tocoo()
    free, width = gold[labels.row] < 0, np.int64(classes + 1)
    keys, place = np.unique((labels.row * width + labels.col % classes)[free], return_inverse=True)
    item, votes, most = keys // width, np.bincount(place, labels.data[free]), np.zeros(len(gold))
    np.maximum.at(most, item, votes)
    known = np.flatnonzero(gold >= 0)
    listed, rests = (
        keys[votes >= LEAST_SUPPORT * most[item]],
        np.flatnonzero(most) * width + classes,
    )
    return np.divmod(np.sort(np.concatenate([listed, rests, known * width + gold[known]])), width)
