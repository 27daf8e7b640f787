"""The array kernels against finite differences, dense algebra and enumeration."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize, sparse, stats
from scipy.special import expit

from crowdtally import AutoLabels, simulate_crowd
from crowdtally.labels.models import em
from crowdtally.maths import mixture, threads
from crowdtally.maths.fixed_point import iterate
from crowdtally.maths.logistic import loss_and_gradient
from crowdtally.maths.mistakes import mistake_counts
from crowdtally.maths.pooling import binomial_slopes, factor, laplace_step


@pytest.fixture
def random():
    return np.random.default_rng(0)


def covariance(random, size):
    root = random.normal(size=(size, size))
    return root @ root.T / size + 0.3 * np.eye(size)


def hessian(function, at, step=1e-4):
    moves = step * np.eye(len(at))
    corners = [(a, b, s, t) for a in moves for b in moves for s in (1, -1) for t in (1, -1)]
    values = [s * t * function(at + s * a + t * b) for a, b, s, t in corners]
    return np.reshape(values, (len(at), len(at), 4)).sum(axis=2) / (4 * step**2)


@pytest.mark.parametrize("factors", [0, 2, 4])
def test_laplace_steps_find_the_mode_and_invert_the_negative_hessian(random, factors):
    prior, mean = factor(covariance(random, 4), factors), random.normal(size=4)
    effects = np.array([-0.5, 0.5])
    total = random.integers(0, 9, (3, 4, 2)).astype(float)
    total[0, 2:] = 0  # A worker who skipped a question.
    right = np.round(total * random.random(total.shape))
    mode = np.zeros((3, 4))
    for _ in range(12):
        slopes = binomial_slopes(expit(mode[:, :, None] + effects), right, total)
        mode, variance, spread = laplace_step(mode, *slopes, mean, prior)

    covariances = []
    for worker in range(3):

        def loss(logits, worker=worker):
            rate = expit(logits[:, None] + effects)
            likelihood = stats.binom.logpmf(right[worker], total[worker], rate).sum()
            return -likelihood - stats.multivariate_normal.logpdf(logits, mean, prior.dense)

        assert np.allclose(mode[worker], optimize.minimize(loss, mean).x, atol=1e-4)
        covariances.append(np.linalg.inv(hessian(loss, mode[worker])))
    assert np.allclose(variance, np.einsum("wii->wi", covariances), atol=1e-4)
    assert np.allclose(spread, np.sum(covariances, axis=0), atol=1e-4)


def test_factoring_keeps_variances_and_recovers_a_low_rank_structure(random):
    full = covariance(random, 6)
    assert np.allclose(factor(full, 6).dense, full)
    assert np.allclose(factor(full, 0).dense, np.diag(np.diag(full)))
    assert np.allclose(np.diag(factor(full, 2).dense), np.diag(full))
    ability = 0.4 * np.eye(30) + 0.6
    assert np.allclose(factor(ability, 1).dense, ability)


def test_posteriors_and_counts_match_enumeration(random, monkeypatch):
    monkeypatch.setattr(mixture, "_BLOCK_CELLS", 12)
    items, workers, classes, levels = 7, 3, 2, 3
    counts = random.integers(0, 3, (items, workers, classes)).astype(float)
    counts[3] = 0
    likelihood = random.random((workers, classes, classes, levels))
    prior, gold = random.random((items, classes, levels)), np.array([-1, 1, -1, -1, 0, -1, -1])
    expected = np.zeros_like(prior)
    for i, k, m in product(range(items), range(classes), range(levels)):
        if gold[i] in (-1, k):
            expected[i, k, m] = prior[i, k, m] * np.prod(likelihood[:, :, k, m] ** counts[i])
    expected /= expected.sum(axis=(1, 2), keepdims=True)

    blocks = mixture.split(sparse.csr_array(counts.reshape(items, -1)), gold, classes * levels)
    assert len(blocks) > 2
    evidence = np.log(likelihood), np.log(prior)
    assert np.allclose(mixture.posteriors(blocks, *evidence), expected)
    assert np.allclose(mixture.class_posteriors(blocks, *evidence), expected.sum(axis=2))
    found = mixture.expected_counts(blocks, *evidence)
    assert np.allclose(found.labels, np.einsum("iwg,ikm->wgkm", counts, expected))
    assert np.allclose(found.items, np.delete(expected, 3, axis=0).sum(axis=0))


def test_the_loop_leaps_to_a_slow_fixed_point():
    rates, target = np.array([0.99, 0.5]), np.array([3.0, -1.0])
    found, convergence = iterate(
        lambda p: {"x": target + rates * (p["x"] - target)},
        {"x": np.zeros(2)},
        lambda p: p["x"],
        tolerance=1e-7,
        max_iterations=300,  # Plain iteration needs more than 1,200.
    )
    assert convergence.converged
    assert np.allclose(found["x"], target, atol=1e-4)


def test_the_logistic_gradient_matches_finite_differences(random):
    features, targets = sparse.csr_array(random.normal(size=(9, 4))), random.random((9, 3))

    def parts(flat):
        return loss_and_gradient(flat.reshape(5, 3), features, targets, 0.7)

    at = random.normal(size=15)
    assert optimize.check_grad(lambda x: parts(x)[0], lambda x: parts(x)[1].ravel(), at) < 1e-4


def test_mistakes_follow_the_crowd_until_a_worker_shows_a_bias():
    labels = np.zeros((3, 4, 4))
    labels[0, 1, 0] = 200  # The crowd takes class 0 for class 1.
    labels[0, 0, 2] = labels[0, 1, 2] = labels[0, 3, 2] = 200
    labels[1, 3, :2] = 30  # This worker says 3 when wrong, and has not met class 2.
    counts = mistake_counts(labels)
    shares = counts / counts.sum(axis=1, keepdims=True)
    assert shares[2, 1, 0] > 0.8
    assert shares[1, 3, 2] > 0.6 > 0.4 > shares[2, 3, 2]
    assert not np.einsum("wkk->wk", counts).any()


def test_single_precision_moves_a_fit_little_and_threads_not_at_all(monkeypatch):
    crowd, fits = simulate_crowd(1500, 12, 10, difficulty=1), []
    monkeypatch.setattr(mixture, "_CACHED_BYTES", 10_000)
    for single_from, most_threads in (10**9, 1), (0, 1), (0, 4):
        monkeypatch.setattr(em, "SINGLE_FROM", single_from)
        monkeypatch.setattr(threads, "MOST_THREADS", most_threads)
        model = AutoLabels().fit(crowd.labels, crowd.truth.head(5))
        fits.append(np.append(model.probabilities_[0], model.workers_["accuracy_low"]))
    assert 0 < np.abs(fits[0] - fits[1]).max() < 1e-3
    assert np.array_equal(fits[1], fits[2])
