"""A Gaussian over a graph's nodes, each edge of which measures the difference between its ends."""

from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel
from crowdtally.maths.threads import in_threads

MOST_INVERTED = 1500
"""With more nodes than this, the precision matrix is never formed."""

_PROBES, _AT_ONCE = 12, 6
_MOST_STEPS = 200


class Precision(NamedTuple):
    """The matrix `prior * I` plus the graph's weighted Laplacian.

    Attributes:
        left: (edges,), one end of each.
        right: (edges,), the other.
        weight: (edges,), the precision of each measurement.
        diagonal: (nodes,), `prior` plus the weights that meet at each.
    """

    left: Ints
    right: Ints
    weight: Floats
    prior: float
    diagonal: Floats

    def solve(self, target: Floats, tolerance: float, start: Floats | None = None) -> Floats:
        """Solve for each column of (nodes, k), by conjugate gradients scaled by the diagonal."""
        scale = 1 / self.diagonal[:, None]
        found = np.zeros_like(target) if start is None else start.copy()
        residual = target - (0 if start is None else self._times(found))
        direction = scale * residual
        size = first = _dots(residual, direction)
        for _ in range(_MOST_STEPS):
            if (size <= tolerance**2 * first).all():
                break
            moved = self._times(direction)
            step = size / np.maximum(_dots(direction, moved), 1e-300)
            found += step * direction
            residual -= step * moved
            before, size = size, _dots(residual, scale * residual)
            direction = scale * residual + size / np.maximum(before, 1e-300) * direction
        return found

    def centred_covariance(self) -> Floats:
        """The covariance of the nodes' distances from their mean, (nodes, nodes)."""
        nodes = len(self.diagonal)
        cells = self.left.astype(np.int64) * nodes + self.right
        joined = np.bincount(cells, self.weight, nodes**2).reshape(nodes, nodes)
        return np.linalg.inv(np.diag(self.diagonal) - joined - joined.T) - 1 / (self.prior * nodes)

    def centred_variances(self, random: np.random.Generator) -> Floats:
        """The diagonal of that, from a few exact draws.

        A node's variance given its neighbours is known, so only the variance of their weighted
        mean is estimated, which is usually the far smaller part.
        """
        squares = in_threads(self._squared_means, random.spawn(_PROBES // _AT_ONCE))
        return np.asarray(1 / self.diagonal + sum(squares) / _PROBES)

    def _squared_means(self, random: np.random.Generator) -> Floats:
        noise = np.sqrt(self.prior) * random.standard_normal((len(self.diagonal), _AT_ONCE))
        root = np.sqrt(self.weight)
        for column in noise.T:
            pull = root * (2 * random.integers(2, size=len(root), dtype=np.int8) - 1)
            column += np.bincount(self.left, pull, len(column))
            column -= np.bincount(self.right, pull, len(column))
        draws = self.solve(noise - noise.mean(axis=0), 1e-2)
        means = self._of_neighbours(draws - draws.mean(axis=0)) / self.diagonal[:, None]
        return np.asarray((means**2).sum(axis=1))

    def _times(self, values: Floats) -> Floats:
        return self.diagonal[:, None] * values - self._of_neighbours(values)

    def _of_neighbours(self, values: Floats) -> Floats:
        return _neighbour_sums(self.left, self.right, self.weight, np.ascontiguousarray(values))


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ik,ik->k", first, second))


@kernel
def _neighbour_sums(left: Ints, right: Ints, weight: Floats, values: Floats) -> Floats:
    sums = np.zeros(values.shape)
    for edge in range(len(left)):
        one, other = left[edge], right[edge]
        for k in range(values.shape[1]):
            sums[one, k] += weight[edge] * values[other, k]
            sums[other, k] += weight[edge] * values[one, k]
    return sums
