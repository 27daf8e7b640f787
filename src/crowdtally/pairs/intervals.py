"""90% intervals for a fit's scores and ranks."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.laplacian import MOST_INVERTED
from crowdtally.pairs.model import Ranking

TAIL = 0.05
Z = NormalDist().inv_cdf(1 - TAIL)

_DRAWS = 1000


class Intervals(NamedTuple):
    """Each is (items,). `variances` leave out the doubt about the scale, which moves no rank."""

    variances: Floats
    low: Floats
    high: Floats
    best_rank: Ints
    worst_rank: Ints


def ranks_of(scores: Floats) -> Ints:
    """1 for the highest. Equal scores share the best rank that they cover."""
    rounded = np.round(scores, 8)
    return len(scores) + 1 - np.searchsorted(np.sort(rounded), rounded, side="right")


def intervals(ranking: Ranking, seed: int) -> Intervals:
    """A few items' ranks are drawn jointly. Among many, only an item's own score matters."""
    # A stream of its own: a simulation with the same seed may have drawn the true scores.
    scores, (random,) = ranking.scores, np.random.default_rng(seed).spawn(1)
    if len(scores) <= MOST_INVERTED:
        covariance = ranking.precision.centred_covariance()
        variances = np.diag(covariance).copy()
        # A term that is the same for all makes the matrix whole again, and changes no rank.
        root = np.linalg.cholesky(covariance + variances.mean())
        draws = scores + random.standard_normal((_DRAWS, len(scores))) @ root.T
        drawn = np.argsort(np.argsort(-draws, axis=1), axis=1) + 1
        best, worst = np.quantile(drawn, [TAIL, 1 - TAIL], axis=0, method="nearest")
    else:
        variances = ranking.precision.centred_variances(random)
        spreads = np.sqrt(variances)
        others = np.sort(scores + spreads * random.standard_normal(len(scores)))
        above = len(scores) - np.searchsorted(others, [scores + Z * spreads, scores - Z * spreads])
        best, worst = np.minimum(above + 1, len(scores))
    margins = Z * np.sqrt(variances + ranking.scale_variance * scores**2)
    ranks = ranks_of(scores)
    ends = np.minimum(best, ranks), np.maximum(worst, ranks)
    return Intervals(variances, scores - margins, scores + margins, *ends)
