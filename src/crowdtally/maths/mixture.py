"""The expectation step that all label models share: two sparse products and a softmax.

An item's hidden state is its true class, one of K, and its level of difficulty, one of M.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import pairwise
from operator import iadd
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.threads import batches, in_threads

Likelihood = Floats | Callable[[sparse.csr_array], Floats]
"""Logs by (workers, given, true, M), or a function from a block's counts to (items, K * M)."""

_CACHED_BYTES = 1_000_000
_BLOCK_CELLS = 4_000_000
_SAFE_LOG = 60
"""Scores within this of zero can be exponentiated as they are, even in single precision."""


class Block(NamedTuple):
    """Some consecutive items, few enough to stay in the processor's cache."""

    rows: slice
    counts: sparse.csr_array
    transposed: sparse.csc_array
    gold_rows: Ints
    gold: Ints
    unread: Ints


@dataclass(frozen=True)
class ExpectedCounts:
    """Expected counts under the items' posteriors.

    Attributes:
        labels: (workers, given, true, M), the labels that each worker gave in each state.
        items: (K, M), the items in each state, of those that have a label or gold.
        certainty: The sum over items of their level's squared posterior mean, given the class.
    """

    labels: Floats
    items: Floats
    certainty: float

    def __iadd__(self, other: Self) -> Self:
        """Add another block's counts, without a third array of `labels`."""
        np.add(self.labels, other.labels, out=self.labels)
        return replace(
            self, items=self.items + other.items, certainty=self.certainty + other.certainty
        )

    def spread(self, levels: int) -> Self:
        """Share the counts of one level out over several, by their prior weights."""
        weights = difficulty_levels(levels)[1]
        return replace(self, labels=self.labels * weights, items=self.items * weights)

    def toward(self, other: "ExpectedCounts", share: float, spared: Bools) -> Self:
        """Take a `share` of the counts from others, but not those of the (workers,) `spared`."""
        each = np.where(spared, 0, share).reshape(-1, *[1] * (self.labels.ndim - 1))
        return replace(
            self,
            labels=(1 - each) * self.labels + each * other.labels,
            items=(1 - share) * self.items + share * other.items,
        )

    def with_newcomers(self, count: int) -> Self:
        """Add some workers who gave no labels."""
        none = np.zeros((count, *self.labels.shape[1:]))
        return replace(self, labels=np.concatenate([self.labels, none]))

    def right_and_total(self) -> tuple[Floats, Floats]:
        """Each worker's right answers, and all their answers: (workers, true, M)."""
        return np.einsum("wkkm->wkm", self.labels), np.einsum("wgkm->wkm", self.labels)


@cache
def difficulty_levels(count: int) -> tuple[Floats, Floats]:
    """Return the points and weights of a standard normal, by Gauss-Hermite quadrature."""
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    return points, weights / weights.sum()


def split(
    counts: sparse.csr_array,
    gold: Ints,
    states: int,
    votes: Floats | None = None,
    *,
    single: bool = False,
) -> list[Block]:
    """Cut labels into blocks.

    Args:
        counts: (items, workers * K).
        gold: (items,), negative for none.
        states: K times M.
        votes: What each stored count weighs as evidence about its item, if not itself.
        single: Work on each block in single precision, which takes a third less time.
    """
    (items, width), dtype = counts.shape, np.dtype(np.float32 if single else np.float64)
    # Each block makes dense counts, which must stay cheap beside its share of the labels.
    cached = items * max(states, 4) * dtype.itemsize // _CACHED_BYTES
    count = min(cached, counts.nnz // (10 * width))
    count = max(count + count % 2 * (count > 1), -(-items * states // _BLOCK_CELLS), 1)
    edges = np.linspace(0, items, count + 1).astype(int)
    # Counts that are all 1 take no memory, and SciPy would write them out for each product.
    ones = np.ones(np.diff(counts.indptr[edges]).max(), dtype)
    blocks = []
    for start, stop in pairwise(edges):
        bounds, known = counts.indptr[start : stop + 1], gold[start:stop] >= 0
        views = sparse.csr_array((stop - start, width)), sparse.csc_array((width, stop - start))
        # Filled in afterwards, because the constructors would copy.
        for view, data in zip(views, (votes, None), strict=True):
            part = (counts.data if data is None else data)[bounds[0] : bounds[-1]]
            view.data = part.astype(dtype, copy=False) if any(part.strides) else ones[: len(part)]
            view.indices = counts.indices[bounds[0] : bounds[-1]]
            view.indptr = bounds - bounds[0]
        rows, unread = np.flatnonzero(known), np.flatnonzero((np.diff(bounds) == 0) & ~known)
        blocks.append(Block(slice(start, stop), *views, rows, gold[start + rows], unread))
    return blocks


def posteriors(blocks: list[Block], log_likelihood: Likelihood, log_prior: Floats) -> Floats:
    """Return each item's posterior over its states, (items, K, M).

    Args:
        blocks: The labels and gold.
        log_likelihood: What the labels say.
        log_prior: (K, M), or (items, K, M) where items differ.
    """
    parts = in_threads(lambda block: _posterior(block, log_likelihood, log_prior), blocks)
    return np.concatenate([part.transpose(2, 0, 1) for part in parts])


def class_posteriors(blocks: list[Block], log_likelihood: Likelihood, log_prior: Floats) -> Floats:
    """Return the `posteriors` summed over levels, (items, K)."""
    parts = in_threads(lambda block: _posterior(block, log_likelihood, log_prior).sum(1), blocks)
    return np.concatenate(list(parts), axis=1).T


def mean_levels(
    blocks: list[Block], log_likelihood: Likelihood, log_prior: Floats, classes: Floats
) -> Floats:
    """Return each item's expected level, if its classes have these (items, K) probabilities."""

    def mean(block: Block) -> Floats:
        moment, mass = _moments(_posterior(block, log_likelihood, log_prior))
        return np.asarray((moment / mass * classes[block.rows].T).sum(axis=0))

    return np.concatenate(list(in_threads(mean, blocks)))


def expected_counts(
    blocks: list[Block], log_likelihood: Likelihood, log_prior: Floats
) -> ExpectedCounts:
    """Count labels under the `posteriors`, without ever holding all of them."""
    parts = in_threads(lambda b: _count(b, _posterior(b, log_likelihood, log_prior)), blocks)
    return reduce(iadd, parts)


def counts_and_doubts(
    blocks: list[Block], log_likelihood: Likelihood, log_prior: Floats
) -> tuple[ExpectedCounts, ExpectedCounts]:
    """The `expected_counts`, and the same weighted by the chance that the class is another."""

    def count(block: Block) -> tuple[ExpectedCounts, ExpectedCounts]:
        states = _posterior(block, log_likelihood, log_prior)
        return _count(block, states), _count(block, states * (1 - states.sum(1, keepdims=True)))

    counts, doubts = next(parts := in_threads(count, blocks))
    for more_counts, more_doubts in parts:
        counts += more_counts
        doubts += more_doubts
    return counts, doubts


def count_labels(blocks: list[Block], states: Floats) -> ExpectedCounts:
    """Count labels under given (items, K, M) probabilities."""
    return reduce(iadd, in_threads(lambda b: _count(b, states[b.rows].transpose(1, 2, 0)), blocks))


def pieces(counts: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Yield runs of rows with few enough labels to be spelled out one by one, and their counts.

    SciPy's own slices would write out all the counts that take no memory, each time.
    """
    for rows in batches(counts.shape[0], counts.nnz // counts.shape[0] + 1):
        bounds = counts.indptr[rows.start : rows.stop + 1]
        own, shape = slice(bounds[0], bounds[-1]), (len(bounds) - 1, counts.shape[1])
        layout = counts.data[own], counts.indices[own], bounds - bounds[0]
        yield rows, sparse.csr_array(layout, shape)


def used_columns(counts: sparse.csr_array) -> tuple[Ints, sparse.csr_array]:
    """Return the columns that hold anything, and the matrix of those alone."""
    columns, places = np.unique(counts.indices, return_inverse=True)
    shape = counts.shape[0], len(columns)
    return columns, sparse.csr_array((counts.data, places, counts.indptr), shape)


def _posterior(block: Block, log_likelihood: Likelihood, log_prior: Floats) -> Floats:
    """(K, M, items): with items last, NumPy's reductions run along contiguous memory."""
    (classes, levels), dtype = log_prior.shape[-2:], block.counts.dtype
    if callable(log_likelihood):
        scores = log_likelihood(block.counts)
    else:
        table = log_likelihood.reshape(-1, classes * levels)
        scores = block.counts @ table.astype(dtype, copy=False)
    prior = (
        log_prior[..., None] if log_prior.ndim == 2 else log_prior[block.rows].transpose(1, 2, 0)
    )
    states: Floats = np.add(
        scores.T.reshape(classes, levels, len(scores)), prior, order="C", dtype=dtype
    )
    if len(block.gold):
        wrong = np.arange(classes)[:, None, None] != block.gold
        states[:, :, block.gold_rows] += np.where(wrong, -np.inf, 0)
    if not -_SAFE_LOG < states.min(initial=0) <= states.max(initial=0) < _SAFE_LOG:
        states -= states.max(axis=(0, 1))
        if dtype == np.float32:  # Anything smaller would be subnormal, which is very slow.
            np.maximum(states, -_SAFE_LOG, out=states)
    np.exp(states, out=states)
    states *= 1 / states.sum(axis=(0, 1))
    return states


def _count(block: Block, states: Floats) -> ExpectedCounts:
    classes, levels, items = states.shape
    labels = block.transposed @ states.reshape(classes * levels, items).T
    certainty = 0.0
    if levels > 1:
        moment, mass = _moments(states)
        certainty = float((moment * (moment / mass)).sum())
    in_state = states.sum(axis=2).astype(float)
    if len(block.unread):
        in_state = np.maximum(in_state - states[:, :, block.unread].sum(axis=2), 0)
    return ExpectedCounts(
        labels.reshape(-1, classes, classes, levels).astype(float, copy=False), in_state, certainty
    )


def _moments(states: Floats) -> tuple[Floats, Floats]:
    """(K, items) each: the levels weighted by their probabilities, and those summed."""
    points = difficulty_levels(states.shape[1])[0].astype(states.dtype)
    return np.einsum("m,kmi->ki", points, states), states.sum(axis=1) + np.finfo(states.dtype).tiny
