"""Which wrong class a worker picks, when there are more than two classes.

A worker's mistakes on a true class follow the crowd's pattern for that class, tilted by the
worker's own bias toward each label, and then by their own record as it grows.
"""

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Floats, Ints

PATTERN_WEIGHT = 4.0
"""How many mistakes, for each wrong class, the pattern is worth against a worker's record."""
BIAS_WEIGHT = 3.0
"""How many mistakes toward a label it takes to shift a worker's bias halfway."""


def mistake_counts(labels: Floats) -> Floats:
    """Return the Dirichlet posterior over each worker's wrong answers to each true class.

    Args:
        labels: (workers, given, true) expected counts.

    Returns:
        (workers, given, true) concentrations, zero on the diagonal.
    """
    classes = labels.shape[1]
    wrong = 1 - np.eye(classes)
    mistakes = labels * wrong
    pattern = mistakes.sum(axis=0) + wrong * min(1.0, 10 / classes)
    pattern /= pattern.sum(axis=0)
    expected = mistakes.sum(axis=1) @ pattern.T
    bias = (mistakes.sum(axis=2) + BIAS_WEIGHT) / (expected + BIAS_WEIGHT)
    tilted = pattern * bias[:, :, None]
    tilted *= PATTERN_WEIGHT * min(classes - 1, 10) / tilted.sum(axis=1, keepdims=True)
    counts: Floats = mistakes + tilted
    return counts


class SparseMistakes:
    """`mistake_counts` as shares, among so many classes that few mistakes are ever seen.

    Args:
        cells: Places in (workers, given, true), rising, and off the diagonal.
        seen: The expected count in each of them.
        shape: The numbers of workers and of classes.

    Attributes:
        totals: (workers, true), the sums of the Dirichlet concentrations.
    """

    def __init__(self, cells: Ints, seen: Floats, shape: tuple[int, int]) -> None:
        (workers, classes), seen = shape, np.maximum(seen, 0)
        column, true = np.divmod(cells, classes)
        row, weight = column - column % classes + true, PATTERN_WEIGHT * 10

        def summed(places: Ints, counts: Floats, rows: int) -> Floats:
            return np.bincount(places, counts, rows * classes).astype(float).reshape(rows, -1)

        pattern = summed(cells % classes**2, seen, classes) + 10 / classes
        np.fill_diagonal(pattern, 0)
        self._pattern = pattern / pattern.sum(axis=0)
        met = summed(row, seen, workers)
        # BLAS would wake a thread on every core for these, and each then spins for a while.
        expected = np.einsum("wk,gk->wg", met, self._pattern)
        self._bias = (summed(column, seen, workers) + BIAS_WEIGHT) / (expected + BIAS_WEIGHT)
        self._scale = weight / np.einsum("wg,gk->wk", self._bias, self._pattern)
        self._record = sparse.csr_array((seen, (column, true)), (workers * classes, classes))
        self.totals = met + weight

    def of_cells(self, worker: Ints, given: Ints, true: Ints) -> Floats:
        """The chance that each worker gives that label when they miss that class."""
        counts = self._pattern[given, true] * self._bias[worker, given] * self._scale[worker, true]
        if len(worker):
            counts += self._record[worker * len(self._pattern) + given, true]
        return np.asarray(counts / self.totals[worker, true])

    def of_labels(self, columns: Ints) -> Floats:
        """The same as (columns, true), for some places in (workers, given)."""
        worker, given = np.divmod(columns, len(self._pattern))
        counts = self._pattern[given] * self._bias[worker, given, None] * self._scale[worker]
        return np.asarray((counts + self._record[columns].toarray()) / self.totals[worker])

    def given_any_of(self, shares: Floats) -> Floats:
        """(workers, given): the chance of each wrong label, where classes have these shares."""
        tilted = self._bias * np.einsum("gk,k->g", self._pattern, shares) + 1e-300
        return np.asarray(tilted / tilted.sum(axis=1, keepdims=True))


def candidate_mistake_counts(labels: Floats, none: int) -> Floats:
    """As `mistake_counts`, where every class but `none` is a candidate, and they are all alike.

    All that there is to learn is how often a worker who misses a candidate says `none`.
    """
    classes = labels.shape[1]
    wrong = 1 - np.eye(classes)
    mistakes = np.delete(labels * wrong, none, axis=2).sum(axis=2)
    own = np.column_stack([mistakes[:, none], np.delete(mistakes, none, axis=1).sum(axis=1)])
    crowd = own.sum(axis=0) + 1
    to_none, to_others = (own + 2 * PATTERN_WEIGHT * crowd / crowd.sum()).T
    counts = np.tile((to_others / (classes - 2))[:, None, None], (1, classes, classes))
    counts[:, none] = to_none[:, None]
    return np.asarray(counts * wrong)
