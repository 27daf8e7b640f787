"""Workers' rates on many choices to tick, as the sum of a few normal effects.

A worker has two logits on each choice: of leaving it rightly unticked, and of rightly ticking it.
Each is their group's mean, plus the choice's effect, plus their own, plus a residual for the two
together. So what a worker shows on one choice counts on all, and a rare choice borrows from the
rest. A step costs workers times choices.
"""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.pooling import LONGEST_STEP, Pooled

CROWD_MEAN = np.array([2.0, 1.0])
"""Before any data, workers seldom tick in error, and more often overlook a choice."""
CROWD_VARIANCE = 1.0
GROUP_VARIANCE = 0.5
CHOICE_VARIANCE = np.array([0.5, 0.25])
WORKER_VARIANCE = 1.0
WORKER_WEIGHT = 10.0
"""How many workers `WORKER_VARIANCE` is worth, beside those from whom the covariance is learned."""
RESIDUAL_VARIANCE = 0.1


def pool_choices(
    last: Pooled, gradient: Floats, curvature: Floats, groups: Ints, *, correlated: bool
) -> Pooled:
    """Take one Newton step for all the effects at once, and relearn the workers' covariance.

    Args:
        last: The estimates so far, with each choice's two logits side by side.
        gradient, curvature: (workers, 2 * choices), `binomial_slopes` at `last.mode`.
        groups: (workers,) each worker's group. No group is empty.
        correlated: Whether a worker's two effects may go together.
    """
    workers, choices, n_groups = len(groups), gradient.shape[1] // 2, len(last.mean)
    # The likelihood as a normal's precision and shift, with the residual integrated out.
    kept = 1 / (1 + RESIDUAL_VARIANCE * curvature)
    precision = (kept * curvature).reshape(workers, choices, 2)
    shift = (kept * (gradient + curvature * last.mode)).reshape(workers, choices, 2)
    between = _valid(last.covariance[0, :2, :2] - RESIDUAL_VARIANCE * np.eye(2))
    doubt = np.linalg.inv(np.linalg.inv(between) + precision.sum(axis=1)[:, :, None] * np.eye(2))

    mean, mean_variance = _means(precision, shift, doubt, groups, n_groups)
    mean = last.mean + np.clip(mean - last.mean, -LONGEST_STEP, LONGEST_STEP)
    pull = (shift - precision * mean[groups].reshape(shift.shape)).sum(axis=1)
    own = np.einsum("wkl,wl->wk", doubt, pull)
    expected = mean[groups] + np.tile(own, choices)
    mode = kept * expected + RESIDUAL_VARIANCE * shift.reshape(workers, -1)
    variance = kept * RESIDUAL_VARIANCE + kept**2 * np.tile(np.einsum("wkk->wk", doubt), choices)

    scatter = own.T @ own + doubt.sum(axis=0) + WORKER_WEIGHT * WORKER_VARIANCE * np.eye(2)
    between = scatter / (workers + WORKER_WEIGHT) * (1 if correlated else np.eye(2))
    covariance = np.tile(between, (choices, choices)) + RESIDUAL_VARIANCE * np.eye(2 * choices)
    return Pooled(
        last.mode + np.clip(mode - last.mode, -LONGEST_STEP, LONGEST_STEP),
        variance,
        mean,
        mean_variance,
        np.tile(covariance, (n_groups, 1, 1)),
    )


def _valid(covariance: Floats) -> Floats:
    """The nearest positive definite matrix. A leap of the fitting loop can overshoot."""
    values, vectors = np.linalg.eigh(covariance)
    valid: Floats = vectors * np.maximum(values, 0.01) @ vectors.T
    return valid


def _means(
    precision: Floats, shift: Floats, doubt: Floats, groups: Ints, n_groups: int
) -> tuple[Floats, Floats]:
    """Each group's (groups, 2 * choices) mean logits and their variances.

    The workers' own effects, whose (workers, 2, 2) covariances are `doubt`, are integrated out.
    The unknowns are the choices' effects, which include the crowd's mean, and then the groups'.
    """
    choices = precision.shape[1]
    size = 2 * choices
    crowd = CROWD_VARIANCE * np.tile(np.eye(2), (choices, choices))
    prior = np.linalg.inv(crowd + np.diag(np.tile(CHOICE_VARIANCE, choices)))
    information = np.eye(size + 2 * n_groups) / (GROUP_VARIANCE if n_groups > 1 else 1e-6)
    information[:size, :size] = prior
    score = np.zeros(len(information))
    score[:size] = prior @ np.tile(CROWD_MEAN, choices)
    sides = np.tile(np.eye(2), (choices, 1))
    design = np.hstack([np.eye(size), sides])
    for group in range(n_groups):
        rows = groups == group
        root = np.linalg.cholesky(doubt[rows])
        explained = (precision[rows, None] * root.transpose(0, 2, 1)[:, :, None]).reshape(-1, size)
        pulled = np.einsum("wk,wkf->wf", shift[rows].sum(axis=1), root).ravel()
        own = np.diag(precision[rows].sum(axis=0).ravel()) - explained.T @ explained
        places = np.r_[:size, size + 2 * group, size + 2 * group + 1]
        information[np.ix_(places, places)] += design.T @ own @ design
        score[places] += design.T @ (shift[rows].sum(axis=0).ravel() - pulled @ explained)
    covariance = np.linalg.inv(information)
    effects = covariance @ score
    choice = np.arange(size)
    group = size + 2 * np.arange(n_groups)[:, None] + choice % 2
    variance = covariance[choice, choice] + 2 * covariance[choice, group] + covariance[group, group]
    return effects[choice] + effects[group], variance
