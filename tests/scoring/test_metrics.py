"""Metrics against enumeration and published figures."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from crowdtally.maths import metrics
from crowdtally.maths.metrics import krippendorff_alpha


def votes_of(*coders):
    units = [[int(v) for v in unit if v != "."] for unit in zip(*coders, strict=True)]
    return np.array([np.bincount(np.array(unit, int), minlength=6) for unit in units])


def test_alpha_matches_krippendorffs_worked_example():
    # Four observers, twelve units and missing data; his nominal alpha is 0.743.
    votes = votes_of("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(votes) == pytest.approx(0.743, abs=5e-4)


@given(st.lists(st.lists(st.integers(0, 2), max_size=5), min_size=1, max_size=8))
def test_alpha_equals_a_count_of_every_pair(units):
    votes = np.array([np.bincount(np.array(unit, int), minlength=3) for unit in units])
    paired = [unit for unit in units if len(unit) > 1]
    values = [value for unit in paired for value in unit]
    if len(set(values)) < 2:
        assert krippendorff_alpha(votes) is None
        return
    within = sum(sum(a != b for a, b in permutations(u, 2)) / (len(u) - 1) for u in paired)
    between = np.mean([a != b for a, b in permutations(values, 2)])
    assert krippendorff_alpha(votes) == pytest.approx(1 - within / len(values) / between)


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
