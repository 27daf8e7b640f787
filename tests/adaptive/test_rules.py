"""The value of a label, and the rules that act on it."""

from itertools import product

import numpy as np
import pytest

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import (
    REASONS,
    advise,
    decide,
    in_audit_sample,
    shopping_list,
)
from crowdtally.adaptive.values import BEFORE_ANY_FIT
from crowdtally.errors import InputError
from crowdtally.maths.lookahead import label_values
from tests.adaptive.offering import best_for

ZERO = np.zeros(1, np.int64)


def value(state, answers, room, costs=None):
    costs = np.ones(len(state)) if costs is None else np.array(costs, float)
    return label_values(state[None], answers[None], costs, ZERO, ZERO, ZERO + room)[0]


def binary(doubt, accuracy, room, costs=None):
    answers = np.where(np.eye(2), accuracy, 1 - accuracy)[:, None]
    return value(np.array([[1 - doubt], [doubt]]), answers, room, costs)


def best_possible(state, answers, costs, room, price):
    """The least expected cost of errors and labels, over every way of asking and stopping."""
    stakes = state.sum(axis=1) * costs
    stop = stakes.sum() - stakes.max()
    if not room:
        return stop
    outcomes = (state * answers[..., label] for label in range(len(costs)))
    onward = sum(best_possible(after, answers, costs, room - 1, price) for after in outcomes)
    return min(stop, price * state.sum() + onward)


@pytest.mark.parametrize(("seed", "room"), list(product(range(8), (1, 4))))
def test_a_label_priced_under_its_value_is_one_that_the_best_plan_buys(seed, room):
    random = np.random.default_rng(seed)
    state = random.dirichlet(np.ones(6)).reshape(3, 2)
    answers, costs = random.dirichlet(np.ones(3) / 2, (3, 2)), random.uniform(1, 2, 3)
    worth, stop = value(state, answers, room, costs), best_possible(state, answers, costs, 0, 0)
    assert best_possible(state, answers, costs, room, worth - 1e-6) < stop
    if room == 1:
        assert best_possible(state, answers, costs, room, worth) == pytest.approx(stop)


def test_value_looks_past_a_label_that_cannot_change_the_decision():
    assert binary(0.1, 0.8, room=1) == 0
    assert binary(0.1, 0.8, room=2) == pytest.approx((0.1 * 0.64 - 0.9 * 0.04) / 1.26)
    assert binary(0.4, 0.8, room=0) == 0


def test_a_guesser_is_worth_nothing_and_an_inverted_worker_a_lot():
    assert binary(0.4, 0.5, room=8) == 0
    assert binary(0.4, 0.1, room=8) == pytest.approx(binary(0.4, 0.9, room=8))


def test_a_costly_miss_keeps_a_likely_negative_open():
    assert binary(0.02, 0.8, 8, costs=[1, 10]) > 10 * binary(0.02, 0.8, 8)


def test_reasons_and_their_order():
    readings = np.array([4, 0, 1, 2, 2, 2, 5])
    values = np.array([0, 0, 0.5, 0.4, 0.021, 0.019, 0.5])
    audited = np.array([1, 0, 0, 0, 0, 0, 1], bool)
    reasons, priority = decide(Policy(max_readings=5), readings, values, 0.06, audited)
    assert " ".join(REASONS[reasons]) == "audit minimum minimum doubt doubt settled maximum"
    assert (np.diff(priority) < 0).all()
    assert (priority > 0).sum() == 5


def test_unpaid_readings_also_stop():
    reasons, _ = decide(Policy(price=0), ZERO + 2, np.array([0.01, 1e-5]), 0.0, np.zeros(2, bool))
    assert list(REASONS[reasons]) == ["doubt", "settled"]


def test_the_audit_sample_is_stable_and_of_the_right_size():
    items, policy = [str(n) for n in range(5000)], Policy(audit_share=0.1)
    audited = in_audit_sample(policy, items)
    assert audited.mean() == pytest.approx(0.1, abs=0.015)
    assert (in_audit_sample(policy, items[::-1]) == audited[::-1]).all()
    assert (in_audit_sample(Policy(audit_share=0.1, seed=1), items) != audited).any()


def test_with_no_fit_the_least_read_item_comes_first_and_work_is_bounded():
    cold, policy = BEFORE_ANY_FIT, Policy(audit_share=0)
    first = shopping_list(advise(cold, policy, ["a", "b", "c"], [1, 0, 3])).row(0, named=True)
    assert (first["item"], first["reason"]) == ("b", "minimum")
    assert best_for(cold, policy, "w", "", {"a": 3, "b": 2}) == "b"
    assert best_for(cold, policy, "w", "", {"c": 3}) == "c"
    assert best_for(cold, policy, "w", "", {"c": 4}) is None


def test_before_any_fit_a_reading_is_worth_that_of_a_middling_worker_at_even_odds():
    assert BEFORE_ANY_FIT.gains(ZERO, ZERO, ZERO + 8, 1) == pytest.approx(binary(0.5, 0.75, room=8))


def test_a_budget_is_never_passed():
    cold, policy = BEFORE_ANY_FIT, Policy(price=0.1)
    advice = advise(cold, policy, list("abcde"), [1, 0, 1, 0, 0])
    assert shopping_list(advice, 0.3)["item"].to_list() == ["b", "d", "e"]


@pytest.mark.parametrize(
    "settings",
    [
        {"price": -1},
        {"group_prices": {"expert": float("nan")}},
        {"error_cost": 0},
        {"miss_cost": float("inf")},
        {"min_readings": 16},
        {"audit_share": 2},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(InputError):
        Policy(**settings)
