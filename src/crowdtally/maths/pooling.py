"""Many workers' rates under one learned normal prior: Laplace steps, batched over workers.

Each worker has D logits, each seen through binomial counts, so the likelihood's Hessian is
diagonal. Every covariance is held as a diagonal plus factors, which makes a worker's posterior
cost the cube of the number of factors, not of D.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.threads import batches, in_threads

SMALLEST_VARIANCE = 1e-3
LONGEST_STEP = 1.5
_FACTORS = 4
_COLD_STEPS = 12
_WARM_STEPS = 3


class Factored(NamedTuple):
    """The covariance `diag(diagonal) + loadings @ loadings.T`: shapes (D,) and (D, factors)."""

    diagonal: Floats
    loadings: Floats

    @property
    def dense(self) -> Floats:
        """The (D, D) matrix."""
        return np.diag(self.diagonal) + self.loadings @ self.loadings.T


class WorkerPosteriors(NamedTuple):
    """Workers' `mode` and `variance`, each (workers, D), and their (D, D) covariances summed."""

    mode: Floats
    variance: Floats
    spread: Floats


class Hyperprior(NamedTuple):
    """What is believed about the population before any data.

    Attributes:
        mean, mean_covariance: (D,) and (D, D), a normal prior on the whole crowd's mean.
        between: (D, D), how far a group's mean strays from the crowd's.
        covariance, weight: (D, D), a guess at the crowd's covariance, worth this many workers.
        group_weight: How many workers the crowd's covariance is worth to each group.
    """

    mean: Floats
    mean_covariance: Floats
    between: Floats
    covariance: Floats
    weight: float
    group_weight: float


class Pooled(NamedTuple):
    """Workers' `mode` and `variance` (workers, D), and their groups' normal distributions.

    `mean` and its own uncertainty `mean_variance` are (groups, D); `covariance` (groups, D, D).
    """

    mode: Floats
    variance: Floats
    mean: Floats
    mean_variance: Floats
    covariance: Floats

    def select(self, logits: Ints) -> "Pooled":
        """Keep just these of the D logits."""
        return Pooled(
            self.mode[:, logits],
            self.variance[:, logits],
            self.mean[:, logits],
            self.mean_variance[:, logits],
            self.covariance[:, logits[:, None], logits],
        )


def factor(covariance: Floats, factors: int) -> Factored:
    """Keep a covariance's variances, and its correlations along `factors` main directions."""
    variances = np.maximum(np.diag(covariance), SMALLEST_VARIANCE)
    scale = np.sqrt(variances)
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    values = np.maximum(values, SMALLEST_VARIANCE)
    dropped = max(len(values) - factors, 0)
    noise = values[:dropped].mean() if dropped else 0.0
    loadings = scale[:, None] * vectors[:, dropped:] * np.sqrt(values[dropped:] - noise)
    left = np.maximum(variances - (loadings**2).sum(axis=1), SMALLEST_VARIANCE)
    return Factored(left if dropped else np.zeros_like(left), loadings)


def binomial_slopes(rate: Floats, right: Floats, total: Floats) -> tuple[Floats, Floats]:
    """Return the gradient and negative second derivative of a binomial's log likelihood.

    Both are with respect to the logit of `rate`, and are summed over the last axis.
    """
    ones = np.ones(rate.shape[-1])
    return (right - total * rate) @ ones, (total * rate * (1 - rate)) @ ones


def laplace_step(
    mode: Floats, gradient: Floats, curvature: Floats, mean: Floats, prior: Factored
) -> WorkerPosteriors:
    """Take one Newton step toward each worker's posterior mode.

    Args:
        mode, gradient, curvature: (workers, D), where each worker stands and their
            `binomial_slopes` there.
        mean, prior: The normal distribution that they were drawn from.
    """
    size, factors = prior.loadings.shape
    pairs = (prior.loadings[:, :, None] * prior.loadings[:, None, :]).reshape(size, -1).T

    def step(rows: slice) -> WorkerPosteriors:
        # With a diagonal likelihood precision H, Woodbury's identity gives the covariance
        # (C⁻¹ + H)⁻¹ = diag(kept * diagonal) + G inner⁻¹ Gᵀ, where G = kept * loadings.
        at, slope, bend = (np.ascontiguousarray(a[rows].T) for a in (mode, gradient, curvature))
        kept = 1 / (1 + prior.diagonal[:, None] * bend)
        inner = (pairs @ (kept * bend)).reshape(factors, factors, at.shape[1])
        inner[range(factors), range(factors)] += 1
        root = _whitened(inner, prior.loadings.T)
        root *= kept
        pull = slope + bend * (at - mean[:, None])
        shared = np.einsum("fdw,fw->dw", root, np.einsum("fdw,dw->fw", root, pull))
        own = kept * prior.diagonal[:, None]
        move = mean[:, None] + own * pull + shared - at
        return WorkerPosteriors(
            (at + np.clip(move, -LONGEST_STEP, LONGEST_STEP)).T,
            (own + np.einsum("fdw,fdw->dw", root, root)).T,
            np.diag(own.sum(axis=1)) + (root @ root.transpose(0, 2, 1)).sum(axis=0),
        )

    parts = list(in_threads(step, batches(len(mode), size * max(factors, 1))))
    modes, variances, spreads = zip(*parts, strict=True)
    return WorkerPosteriors(
        np.concatenate(modes), np.concatenate(variances), np.sum(spreads, axis=0)
    )


def pool(
    last: Pooled,
    gradient: Floats,
    curvature: Floats,
    groups: Ints,
    hyperprior: Hyperprior,
    factors: int,
) -> Pooled:
    """Improve every worker's posterior, and then the groups' means and covariances.

    Args:
        last: The estimates so far.
        gradient, curvature: (workers, D), `binomial_slopes` at `last.mode`.
        groups: (workers,) each worker's group. No group is empty.
        hyperprior: Keeps the estimates sensible where there are few workers.
        factors: 0 for a diagonal covariance, D or more for a full one.
    """
    mode, variance = np.empty_like(last.mode), np.empty_like(last.mode)
    scatter, information = np.empty_like(last.covariance), np.empty_like(last.covariance)
    score, sizes = np.empty_like(last.mean), np.bincount(groups)
    for group, size in enumerate(sizes):
        rows = np.flatnonzero(groups == group)
        prior = factor(last.covariance[group], factors)
        mode[rows], variance[rows], spread = laplace_step(
            last.mode[rows], gradient[rows], curvature[rows], last.mean[group], prior
        )
        away, precision = mode[rows] - last.mean[group], np.linalg.inv(prior.dense)
        # The posterior covariances belong in the scatter: without them it shrinks to nothing.
        scatter[group] = away.T @ away + spread
        # What the group says about its mean once its workers' own rates are integrated out.
        information[group] = size * precision - precision @ spread @ precision
        score[group] = precision @ away.sum(axis=0) + information[group] @ last.mean[group]

    mean, mean_variance = _group_means(information, score, hyperprior)
    mean = last.mean + np.clip(mean - last.mean, -LONGEST_STEP, LONGEST_STEP)
    crowd = scatter.sum(axis=0) + hyperprior.weight * hyperprior.covariance
    crowd /= sizes.sum() + hyperprior.weight
    borrowed = hyperprior.group_weight if len(sizes) > 1 else np.inf
    own = (sizes / (sizes + borrowed))[:, None, None]
    covariance = own * scatter / sizes[:, None, None] + (1 - own) * crowd
    covariance = np.array([factor(matrix, factors).dense for matrix in covariance])
    return Pooled(mode, variance, mean, mean_variance, covariance)


def pooled_rates(
    hits: Floats, totals: Floats, groups: Ints, hyperprior: Hyperprior, last: Pooled | None = None
) -> Pooled:
    """`pool` fixed counts: estimate workers' logits, and the distributions of their groups.

    Args:
        hits, totals: The counts, with shape (workers, rates).
        groups: Each worker's group. No group is empty.
        hyperprior: What is believed before any counts.
        last: An estimate from similar counts, to start from.
    """
    pooled = last or _first_guess(hits, totals, groups.max() + 1, hyperprior)
    for _ in range(_WARM_STEPS if last else _COLD_STEPS):
        slopes = binomial_slopes(expit(pooled.mode)[..., None], hits[..., None], totals[..., None])
        pooled = pool(pooled, *slopes, groups, hyperprior, _FACTORS)
    return pooled


def _first_guess(hits: Floats, totals: Floats, n_groups: int, hyperprior: Hyperprior) -> Pooled:
    crowd = (hits.sum(axis=0) + expit(hyperprior.mean)) / (totals.sum(axis=0) + 1)
    mean = np.tile(logit(crowd), (n_groups, 1))
    mode = logit((hits + 1) / (totals + 1 / crowd))
    covariance = np.tile(hyperprior.covariance, (n_groups, 1, 1))
    return Pooled(mode, np.zeros_like(mode), mean, np.zeros_like(mean), covariance)


def _group_means(information: Floats, score: Floats, prior: Hyperprior) -> tuple[Floats, Floats]:
    """Combine each group's evidence with the crowd's: posterior means and their variances."""
    between, vague = np.linalg.inv(prior.between), np.linalg.inv(prior.mean_covariance)
    within = np.linalg.inv(between + information)
    borrowing = within @ between
    crowd_covariance = np.linalg.inv(vague + (information @ borrowing).sum(axis=0))
    crowd = crowd_covariance @ (vague @ prior.mean + np.einsum("gij,gi->j", borrowing, score))
    means = borrowing @ crowd + np.einsum("gij,gj->gi", within, score)
    covariances = within + borrowing @ crowd_covariance @ borrowing.transpose(0, 2, 1)
    return means, np.einsum("gii->gi", covariances)


def _whitened(matrices: Floats, right: Floats) -> Floats:
    """L⁻¹ `right` (F, D) as (F, D, n), for the Cholesky factor L of each of (F, F, n) matrices.

    With the matrices last, each step works on all of them at once. LAPACK takes them one at a
    time, and several times as long, and this runs in every round of a fit.
    """
    size = len(right)
    rows = np.empty((size, size + right.shape[1], matrices.shape[2]))
    rows[:, :size], rows[:, size:] = matrices, right[:, :, None]
    for j in range(size):
        rows[j, j:] -= np.einsum("kin,kn->in", rows[:j, j:], rows[:j, j])
        rows[j, j:] *= 1 / np.sqrt(rows[j, j])
    return rows[:, size:]
