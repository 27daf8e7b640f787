"""The correlated model's likelihood on a question with many classes, with no whole matrices.

A fit weighs each item's shortlist alone. Its answer then weighs every class, once.
"""

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mistakes import SparseMistakes
from crowdtally.maths.mixture import used_columns
from crowdtally.maths.shortlists import ListedCounts, Shortlists


def _is_mistake(lists: Shortlists) -> Ints:
    _, given, true = lists.cells
    return np.flatnonzero((given != true) & (true < lists.classes))


def mistake_cells(lists: Shortlists) -> Floats:
    """Where a mistake can be seen, as a parameter: places in (workers, given, true)."""
    worker, given, true = (each[_is_mistake(lists)] for each in lists.cells)
    return ((worker * lists.classes + given) * lists.classes + true).astype(float)


def mistakes_seen(counts: ListedCounts) -> Floats:
    """The expected count in each of the `mistake_cells`."""
    seen: Floats = np.einsum("cm->c", counts.labels[_is_mistake(counts.lists)])
    return seen


def aligned(start: Parameters, q: int, lists: Shortlists) -> Floats:
    """An earlier fit's `mistakes_seen`, moved to the cells of these lists."""
    if (before := start.get(f"{q}/mistake_cells")) is None:
        return start.get(f"{q}/mistakes_seen", np.zeros(len(_is_mistake(lists))))
    cells = mistake_cells(lists)
    _, new, old = np.intersect1d(cells, before, assume_unique=True, return_indices=True)
    return np.bincount(new, start[f"{q}/mistakes_seen"][old], len(cells)).astype(float)


class Likelihood:
    """Workers' log likelihoods, from (workers, K, M) logs of being `right` and of being `wrong`."""

    def __init__(self, right: Floats, wrong: Floats, mistakes: SparseMistakes) -> None:
        self._right, self._wrong, self._mistakes = right, wrong, mistakes

    def of_cells(self, lists: Shortlists, shares: Floats) -> Floats:
        """(cells, M). The rest is taken as one class, with the mean rates of those in it."""
        (worker, given, true), rest = lists.cells, lists.rest(shares)
        right, mistaken, beyond = given == true, _is_mistake(lists), true == lists.classes
        found = np.empty((len(worker), self._right.shape[2]))
        found[right] = self._right[worker[right], true[right]]
        chance = self._mistakes.of_cells(worker[mistaken], given[mistaken], true[mistaken])
        found[mistaken] = self._wrong[worker[mistaken], true[mistaken]] + np.log(chance)[:, None]
        wrong = np.log(np.einsum("wkm,k->wm", np.exp(self._wrong), rest))
        chance = self._mistakes.given_any_of(rest)[worker[beyond], given[beyond]]
        found[beyond] = wrong[worker[beyond]] + np.log(chance)[:, None]
        return found

    def of_items(self, counts: sparse.csr_array) -> Floats:
        """(items, K * M), given their (items, workers * K) labels."""
        workers, classes, levels = self._right.shape
        worker, given = np.divmod(counts.indices, classes)
        # Take every label for a mistake, and then mend the one class for which it is not.
        read = sparse.csr_array((counts.data, worker, counts.indptr), (counts.shape[0], workers))
        scores = (read @ self._wrong.reshape(workers, -1)).reshape(-1, classes, levels)
        columns, used = used_columns(counts)
        chances = self._mistakes.of_labels(columns)
        chances[np.arange(len(columns)), columns % classes] = 1
        scores += (used @ np.log(chances))[:, :, None]
        item = np.arange(len(scores)).repeat(np.diff(counts.indptr))
        odds = self._right[worker, given] - self._wrong[worker, given]
        np.add.at(scores, (item, given), counts.data[:, None] * odds)
        return np.asarray(scores.reshape(len(scores), -1))

    def mean_rates(self, columns: Ints, weights: Floats) -> Floats:
        """(columns, true): the chance of each of these labels, with the levels so weighted."""
        worker, given = np.divmod(columns, self._right.shape[1])
        right = (1 / (1 + np.exp(self._wrong - self._right)) @ weights)[worker]
        rates: Floats = (1 - right) * self._mistakes.of_labels(columns)
        each = np.arange(len(columns))
        rates[each, given] = right[each, given]
        return rates
