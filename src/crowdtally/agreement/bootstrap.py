"""An interval for a coefficient of agreement, by resampling items."""

import numpy as np

from crowdtally.maths.arrays import Floats

CONFIDENCE = 0.95
RESAMPLES = 2000
BLOCKS = 200


class Bootstrap:
    """Rubin's Bayesian bootstrap. One draw of weights serves every coefficient of a table."""

    def __init__(self, items: int, seed: int) -> None:
        self._seed = seed
        shape = min(items, BLOCKS), RESAMPLES
        self._weights = np.random.default_rng(seed).standard_exponential(shape)

    def interval(self, observed: Floats, expected: Floats) -> tuple[float, float]:
        """The interval for `1 - observed.sum() / expected.sum()`, from each item's two terms."""
        ratio = observed.sum() / expected.sum()
        residual = observed - ratio * expected
        if len(residual) > BLOCKS:
            block = np.random.default_rng(self._seed).integers(BLOCKS, size=len(residual))
            spread = np.square(residual).sum()
            residual, expected = np.bincount(block, residual), np.bincount(block, expected)
            residual *= np.sqrt(spread / (np.square(residual).sum() or 1))
        weights = self._weights[: len(residual)]
        draws = 1 - ratio - residual @ weights / (expected @ weights)
        low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return float(low), float(high)
