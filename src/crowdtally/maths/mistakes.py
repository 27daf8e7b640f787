"""Which wrong class a worker picks, when there are more than two classes.

A worker's mistakes on a true class follow the crowd's pattern for that class, tilted by the
worker's own bias toward each label, and then by their own record as it grows.
"""

import numpy as np

from crowdtally.maths.arrays import Floats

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
