"""An item judged from its readings by the last fit's workers, against a fit that saw it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from crowdtally import DawidSkene
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import Doubt, advise, choose
from crowdtally.labels.policy import LabelValues, reading_values
from crowdtally.ratings.policy import RatingValues
from crowdtally.spans.policy import SpanValues

POLICY = Policy(audit_share=0, max_readings=8)


@pytest.fixture(scope="module")
def labels():
    rng = np.random.default_rng(0)
    rows = [
        (f"i{item}", f"w{worker}", "abc"[(item + (rng.random() < worker / 16)) % 3])
        for item in range(150)
        for worker in rng.choice(10, 3, replace=False)
    ]
    return pl.DataFrame(rows, ["item", "worker", "label"], orient="row")


@pytest.fixture(scope="module")
def fitted(labels):
    return LabelValues.from_bytes(reading_values(DawidSkene().fit(labels)).to_bytes())


def test_labels_give_the_same_posterior_as_the_fit(labels, fitted):
    for (item,), rows in labels.head(60).group_by("item"):
        said = [(fitted.workers[worker], {"": label}) for _, worker, label in rows.rows()]
        expected = fitted.states[0][fitted.items[item]]
        assert fitted.after(said).states[0][0] == pytest.approx(expected, abs=1e-5)
    assert fitted.after([(0, {"": "no class"})]) is None


def test_a_worker_is_valued_as_the_fit_would_or_else_by_their_skill(fitted):
    advice = advise(fitted, POLICY, list(fitted.items), group="").filter(reason="doubt")
    doubts = {item: Doubt(*rest) for item, *rest in advice["item", "priority", "readings"].rows()}
    chosen = choose(fitted, POLICY, "w1", "", doubts)
    rows = fitted.item_rows(list(chosen))
    expected = fitted.expected(POLICY, rows, fitted.workers["w1"], fitted.readings[rows])
    assert len(chosen) > 2 and list(chosen.values()) == pytest.approx(sorted(expected)[::-1])
    unseen, answers = {"new": Doubt(0.9, 2)}, fitted.answers[0].copy()
    answers[fitted.workers["w9"]] = 1 / 3
    with_guesser = replace(fitted, answers=[answers])
    given = [bool(choose(with_guesser, POLICY, w, "", unseen)) for w in ("w0", "new", "w9")]
    assert given == [True, True, False]


def test_each_rating_adds_its_raters_precision():
    ones = np.ones((1, 1))
    values = RatingValues({}, {}, {}, np.zeros(1, int), 2 * ones, ones, np.array([[1.0, 2.0, 0.0]]))
    after = values.after([(0, None), (1, None), (2, None)])
    assert (after.variances.item(), after.spreads.item(), after.readings.item()) == (0.25, 1, 3)


def test_a_span_that_one_of_two_readers_marked_stays_in_doubt():
    hit, false_alarm, nothing = np.full(2, 0.8), np.full(2, 0.1), np.zeros(1, int)
    values = SpanValues({}, {}, {}, nothing, np.zeros(0), nothing, nothing, hit, false_alarm, 5.0)
    assert values.after([(0, []), (1, [])]) is None
    values = replace(values, caution=1.0)
    both, one = [0, 4, "Disease"], [9, 12, "Disease"]
    after = values.after([(0, [both, one]), (1, [both])])
    assert after.probability == pytest.approx([0.64 / 0.65, 0.16 / (0.16 + 0.09)])
    assert after.unfound == pytest.approx([5 * 0.2**2])
    assert values.after([(0, []), (1, [])]).probability.size == 0
