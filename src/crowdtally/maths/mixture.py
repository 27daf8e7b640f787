"""The expectation step that all label models share: two sparse products and a softmax.

An item's hidden state is its true class, one of K, and its level of difficulty, one of M.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.threads import in_threads

_BLOCK_LABELS = 130_000
_BLOCK_CELLS = 4_000_000


class Block(NamedTuple):
    """Some consecutive items, few enough to stay in the processor's cache."""

    rows: slice
    counts: sparse.csr_array
    transposed: sparse.csc_array
    gold_rows: Ints
    gold: Ints
    read: Floats


class ExpectedCounts(NamedTuple):
    """Expected counts under the items' posteriors.

    Attributes:
        labels: (workers, given, true, M), the labels that each worker gave in each state.
        items: (K, M), the items in each state, of those that have a label or gold.
        certainty: The sum over items of their level's squared posterior mean, given the class.
    """

    labels: Floats
    items: Floats
    certainty: float

    def spread(self, levels: int) -> "ExpectedCounts":
        """Share the counts of one level out over several, by their prior weights."""
        weights = difficulty_levels(levels)[1]
        return ExpectedCounts(self.labels * weights, self.items * weights, 0.0)

    def toward(self, other: "ExpectedCounts", share: float, spared: Bools) -> "ExpectedCounts":
        """Take a `share` of the counts from others, but not those of the (workers,) `spared`."""
        each = np.where(spared, 0, share)[:, None, None, None]
        return self._replace(
            labels=(1 - each) * self.labels + each * other.labels,
            items=(1 - share) * self.items + share * other.items,
        )


@cache
def difficulty_levels(count: int) -> tuple[Floats, Floats]:
    """Return the points and weights of a standard normal, by Gauss-Hermite quadrature."""
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    return points, weights / weights.sum()


def split(
    counts: sparse.csr_array, gold: Ints, states: int, votes: Floats | None = None
) -> list[Block]:
    """Cut labels into blocks.

    Args:
        counts: (items, workers * K).
        gold: (items,), negative for none.
        states: K times M.
        votes: What each stored count weighs as evidence about its item, if not itself.
    """
    items, width = counts.shape
    # Each block makes dense counts, which must stay cheap beside its share of the labels.
    pieces = min(counts.nnz // _BLOCK_LABELS, counts.nnz // (10 * width))
    pieces = max(pieces + pieces % 2 * (pieces > 1), -(-items * states // _BLOCK_CELLS), 1)
    edges = np.linspace(0, items, pieces + 1).astype(int)
    blocks = []
    for start, stop in pairwise(edges):
        bounds, known = counts.indptr[start : stop + 1], gold[start:stop] >= 0
        views = sparse.csr_array((stop - start, width)), sparse.csc_array((width, stop - start))
        # Filled in afterwards, because the constructors would copy.
        for view, data in zip(views, (votes, None), strict=True):
            view.data = (counts.data if data is None else data)[bounds[0] : bounds[-1]]
            view.indices = counts.indices[bounds[0] : bounds[-1]]
            view.indptr = bounds - bounds[0]
        rows, read = np.flatnonzero(known), (np.diff(bounds) > 0) | known
        blocks.append(Block(slice(start, stop), *views, rows, gold[start + rows], read * 1.0))
    return blocks


def posteriors(blocks: list[Block], log_likelihood: Floats, log_prior: Floats) -> Floats:
    """Return each item's posterior over its states, (items, K, M).

    Args:
        blocks: The labels and gold.
        log_likelihood: (workers, given, true, M).
        log_prior: (K, M), or (items, K, M) where items differ.
    """
    parts = in_threads(lambda block: _posterior(block, log_likelihood, log_prior), blocks)
    return np.concatenate([part.transpose(2, 0, 1) for part in parts])


def class_posteriors(blocks: list[Block], log_likelihood: Floats, log_prior: Floats) -> Floats:
    """Return the `posteriors` summed over levels, (items, K)."""
    parts = in_threads(lambda block: _posterior(block, log_likelihood, log_prior).sum(1), blocks)
    return np.concatenate(list(parts), axis=1).T


def expected_counts(
    blocks: list[Block], log_likelihood: Floats, log_prior: Floats
) -> ExpectedCounts:
    """Count labels under the `posteriors`, without ever holding all of them."""
    return _total(blocks, lambda block: _posterior(block, log_likelihood, log_prior))


def count_labels(blocks: list[Block], states: Floats) -> ExpectedCounts:
    """Count labels under given (items, K, M) probabilities."""
    return _total(blocks, lambda block: states[block.rows].transpose(1, 2, 0))


def _posterior(block: Block, log_likelihood: Floats, log_prior: Floats) -> Floats:
    """(K, M, items): with items last, NumPy's reductions run along contiguous memory."""
    classes, levels = log_likelihood.shape[2:]
    scores = block.counts @ log_likelihood.reshape(-1, classes * levels)
    prior = (
        log_prior[..., None] if log_prior.ndim == 2 else log_prior[block.rows].transpose(1, 2, 0)
    )
    states: Floats = np.add(scores.T.reshape(classes, levels, -1), prior, order="C")
    if len(block.gold):
        wrong = np.arange(classes)[:, None, None] != block.gold
        states[:, :, block.gold_rows] += np.where(wrong, -np.inf, 0)
    states -= states.max(axis=(0, 1))
    np.exp(states, out=states)
    states /= states.sum(axis=(0, 1))
    return states


def _count(block: Block, states: Floats) -> ExpectedCounts:
    classes, levels, items = states.shape
    labels = block.transposed @ states.reshape(classes * levels, items).T
    certainty = 0.0
    if levels > 1:
        moment = np.einsum("m,kmi->ki", difficulty_levels(levels)[0], states)
        certainty = float((moment**2 / (states.sum(axis=1) + 1e-300)).sum())
    in_state = np.einsum("kmi,i->km", states, block.read)
    return ExpectedCounts(labels.reshape(-1, classes, classes, levels), in_state, certainty)


def _total(blocks: list[Block], states: Callable[[Block], Floats]) -> ExpectedCounts:
    parts = in_threads(lambda block: _count(block, states(block)), blocks)
    labels, items, certainty = next(parts)
    for part in parts:
        labels += part.labels
        items += part.items
        certainty += part.certainty
    return ExpectedCounts(labels, items, certainty)
