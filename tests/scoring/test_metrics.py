"""Metrics against enumeration and published figures."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from crowdtally.maths import metrics


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=1, max_size=20))
def test_auc_equals_a_count_of_every_pair(rows):
    scores, positive = map(np.array, zip(*rows, strict=True))
    wins = [(a > b) + (a == b) / 2 for a, b in product(scores[positive], scores[~positive])]
    assert metrics.auc(scores, positive) == (pytest.approx(np.mean(wins)) if wins else None)


def test_brier_sums_over_classes():
    probabilities = np.array([[0.7, 0.2, 0.1], [1.0, 0.0, 0.0]])
    assert metrics.brier(probabilities, np.array([0, 2])) == pytest.approx((0.14 + 2) / 2)


def test_reliability_bins_by_confidence():
    bins = metrics.reliability(np.array([0.52, 0.58, 0.9, 1.0]), np.array([1, 0, 1, 1], bool))
    assert np.allclose(bins, [[0.55, 0.95], [0.5, 1.0], [2, 2]])


@pytest.mark.parametrize(("right", "total"), [(0, 3), (7, 10), (200, 200)])
def test_wilson_interval_matches_scipy(right, total):
    ours = metrics.wilson_interval(np.array([right / total]), np.array([total]))
    theirs = binomtest(right, total).proportion_ci(0.9, "wilson")
    assert np.ravel(ours) == pytest.approx(theirs, abs=1e-4)
