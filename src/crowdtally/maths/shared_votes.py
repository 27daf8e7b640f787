"""One vote for a set of workers who do not answer independently."""

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Floats, Ints


def shared_votes(
    counts: sparse.csr_array, sets: Ints, say: Floats | None, *, plurality: bool
) -> sparse.csr_array:
    """Scale labels so that a set of several workers has at most one vote on an item.

    Args:
        counts: (items, workers * classes).
        sets: (workers,), a number that the workers of one set share.
        say: (workers,), each one's weight in their set, from 1 up; None if all are equal.
        plurality: The whole vote goes to the commonest label of those with the most say. An average
            would vary less than one worker's labels do, and hide how items differ in difficulty.
    """
    labels, data, classes = counts.tocoo(), counts.data.copy(), counts.shape[1] // len(sets)
    shared = np.flatnonzero((np.bincount(sets)[sets] > 1)[labels.col // classes])
    worker, label = np.divmod(labels.col[shared], classes)
    keys = labels.row[shared].astype(np.int64) * len(sets) + sets[worker]
    cells, cell = np.unique(keys, return_inverse=True)
    if say is not None:
        most = np.zeros(len(cells))
        np.maximum.at(most, cell, say[worker])
        data[shared] *= say[worker] == most[cell] if plurality else say[worker]
    if plurality:
        votes = np.zeros((len(cells), classes))
        np.add.at(votes, (cell, label), data[shared])
        data[shared] *= votes[cell, label] == votes.max(axis=1, initial=0)[cell]
    data[shared] /= np.maximum(np.bincount(cell, data[shared]), 1)[cell]
    return sparse.csr_array((data, counts.indices, counts.indptr), counts.shape)
