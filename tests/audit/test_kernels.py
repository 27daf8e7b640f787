"""The intervals and the stopping rule, against enumeration and SciPy."""

import math
from itertools import combinations, islice

import numpy as np
import pytest
from scipy.stats import hypergeom

from crowdtally.maths import recall_stopping, stratified


def yes_or_no(size, checks, yes):
    outcomes, counts = np.array([[0.0, 1], [1, 1]]), np.array([checks - yes, yes], float)
    return stratified.Stratum(size, outcomes[counts > 0], counts[counts > 0], outcomes, outcomes[0])


@pytest.mark.parametrize("yes", [0, 1, 7, 30, 60])
def test_one_stratum_gives_the_mid_p_hypergeometric_interval(yes):
    totals = np.arange(1001)
    below = hypergeom.cdf(yes, 1000, totals, 60) - hypergeom.pmf(yes, 1000, totals, 60) / 2
    held = totals[(below > 0.025) & (below < 0.975)] / 1000
    found = stratified.interval([yes_or_no(1000, 60, yes)], 40_000)
    assert found == pytest.approx((yes / 60, held[0], held[-1]), abs=0.003)


def test_a_census_is_exact_and_an_unchecked_stratum_may_hold_anything():
    assert stratified.interval([yes_or_no(40, 40, 10)]) == (0.25, 0.25, 0.25)
    assert stratified.interval([yes_or_no(40, 40, 10), yes_or_no(60, 0, 0)]) == (0.1, 0.1, 0.7)


def test_allocation_has_the_least_variance_and_only_grows():
    strata, spread = np.repeat([0, 1, 2], [200, 60, 12]), np.repeat([0.1, 0.3, 0.9], [200, 60, 12])
    weights = np.bincount(strata, spread)
    ways = [(a, b, 50 - a - b) for a in range(5, 46) for b in range(5, 46) if 5 <= 50 - a - b <= 12]
    best = min(ways, key=lambda way: (weights**2 / way).sum())
    assert tuple(stratified.allocate(np.bincount(strata), weights, 50)) == best
    sizes = [stratified.allocate(np.bincount(strata), weights, checks) for checks in range(1, 273)]
    assert np.diff(sizes, axis=0).min() == 0
    assert sizes[-1].tolist() == [200, 60, 12]


@pytest.mark.parametrize(("before", "recall"), [(0, 0.5), (6, 0.8), (19, 0.95), (3, 1.0)])
def test_no_arrangement_of_positives_is_stopped_wrongly_over_5_percent(before, recall):
    items, worst = 13, 0
    looks = list(recall_stopping.boundary(before, items, recall))
    for positives in range(items + 1):
        wrong = []
        for places in combinations(range(items), positives):
            order = np.isin(np.arange(items), places)
            read = next(read for finds, read in enumerate(looks) if order[:read].sum() <= finds)
            wrong.append(before + order[:read].sum() < recall * (before + positives) - 1e-9)
        worst = max(worst, np.mean(wrong))
    assert worst <= 0.05


@pytest.mark.parametrize(("before", "items"), [(240, 900), (20, 300), (1000, 400)])
def test_the_risk_is_spent_but_not_overspent(before, items):
    """Follow the chance of each count of finds draw by draw, for each number of positives."""
    looks, risks = list(islice(recall_stopping.boundary(before, items, 0.95), 100)), []
    for positives in range(1, 100):
        going, risk, finds = np.eye(101)[0], 0.0, np.arange(101)
        for read in range(items):
            for k in np.flatnonzero(np.equal(looks, read)):
                risk += going[k] * (20 * (before + k) < 19 * (before + positives))
                going[k] = 0
            found = going * np.maximum(positives - finds, 0) / (items - read)
            going += np.roll(found, 1) - found
        risks.append(risk)
    assert 0.04 < max(risks) <= 0.05 + 1e-9


def test_with_no_finds_the_first_look_is_the_plain_hypergeometric_test():
    too_many = math.floor(240 / 0.95) + 1 - 240
    draws = next(n for n in range(900) if hypergeom.pmf(0, 900, too_many, n) <= 0.05)
    assert recall_stopping.random_length(np.zeros(900, bool), 240, 0.95) == draws


def test_the_end_of_the_ranking_does_not_look_ahead():
    ranked = np.random.default_rng(0).random(2000) < np.linspace(1, 0, 2000) ** 8
    end = recall_stopping.ranked_length(ranked, 0, 0.95)
    assert 400 < end < 1400
    for rest in False, True:
        ranked[end:] = rest
        assert recall_stopping.ranked_length(ranked, 0, 0.95) == end
