"""AdaGrad for linear models of hashed features, shared by the span model and the tagger.

A model has a row of weights for each feature, with a column for each state.
"""

from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel


class SparseFeatures(NamedTuple):
    """Tokens' features, end to end: their rows, their values, and where each token's begin."""

    rows: Ints
    values: Floats
    bounds: Ints


@kernel
def add_scores(features: SparseFeatures, t: int, weights: Floats, scores: Floats) -> None:
    """Add the weights of token `t`'s features to `scores`, which has shape (states,)."""
    for i in range(features.bounds[t], features.bounds[t + 1]):
        row, value = features.rows[i], features.values[i]
        for state in range(len(scores)):
            scores[state] += value * weights[row, state]


@kernel
def descend(
    features: SparseFeatures,
    t: int,
    error: Floats,
    weights: Floats,
    squares: Floats,
    rate: float,
    settled: float,
) -> None:
    """Move the weights against token `t`'s error, unless its square is less than `settled`.

    `squares` sums each feature's squared errors, so a feature's states share one step size.
    """
    square = np.float32(0)
    for state in range(len(error)):
        square += error[state] * error[state]
    if square < settled:
        return
    for i in range(features.bounds[t], features.bounds[t + 1]):
        row = features.rows[i]
        squares[row] += square
        step = np.float32(rate) * features.values[i] / np.sqrt(squares[row])
        for state in range(len(error)):
            weights[row, state] -= step * error[state]
