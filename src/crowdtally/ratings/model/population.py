"""Pooling workers: how their traits are spread in each group, learned from all its members."""

from typing import NamedTuple, Self

import numpy as np

from crowdtally.maths.arrays import Floats, Ints

# Each of these has the offset, the log of the spread, and Fisher's z.
_USUAL = np.array([0.0, 0.0, 1.0])
_BETWEEN_CROWDS = np.array([1.0, 0.7, 0.6]) ** 2
_BETWEEN_GROUPS = np.array([0.4, 0.25, 0.4]) ** 2
_BETWEEN_WORKERS = np.array([0.5, 0.3, 0.2]) ** 2
_LEAST = np.array([-np.inf, -np.inf, 0.2])
"""A careful worker sees something of the items. Otherwise no rating could say which way is up."""
_IMAGINED_WORKERS = 20
"""How many well-known workers it takes to outweigh `_BETWEEN_WORKERS`."""


class Population(NamedTuple):
    """The `mean` and `variance`, each (groups, 3), of the traits of workers who do not guess."""

    mean: Floats
    variance: Floats

    @classmethod
    def usual(cls, groups: int) -> Self:
        """What to expect before seeing any rating."""
        return cls(np.tile(_USUAL, (groups, 1)), np.tile(_BETWEEN_WORKERS, (groups, 1)))

    def priors(self, group: Ints) -> Floats:
        """(workers, 3, 2), the beliefs about members of these groups who have rated nothing."""
        return np.stack([1 / self.variance, self.mean / self.variance], axis=-1)[group]

    def refitted(self, seen: Floats, group: Ints, weights: Floats, pace: float = 1) -> Self:
        """One step of empirical Bayes, by MacKay's update, which is quick where EM would crawl.

        Args:
            seen: (workers, 3, 2), the sum of each worker's messages.
            group: (workers,).
            weights: (workers,), how far each counts as a member.
            pace: The share of the way to go to the new mean.
        """

        def totals(values: Floats) -> Floats:
            sums = [np.bincount(group, weights * each, len(self.mean)) for each in values.T]
            return np.column_stack(sums)

        variance, precision, shift = self.variance[group], seen[..., 0], seen[..., 1]
        pooled = 1 / (1 + precision * variance)
        known, pull = totals(precision * pooled), totals(shift * pooled)
        apart = 1 / (1 + known * _BETWEEN_GROUPS)
        crowd = (pull * apart).sum(axis=0) + _USUAL / _BETWEEN_CROWDS
        crowd /= (known * apart).sum(axis=0) + 1 / _BETWEEN_CROWDS
        mean = np.maximum((pull * _BETWEEN_GROUPS + crowd) * apart, _LEAST)
        mean = self.mean + pace * (mean - self.mean)
        departures = (shift - precision * mean[group]) * variance * pooled
        squares = totals(departures**2) + _IMAGINED_WORKERS * _BETWEEN_WORKERS
        return type(self)(mean, squares / (totals(1 - pooled) + _IMAGINED_WORKERS))
