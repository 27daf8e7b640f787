"""Models among the workers, and workers whom gold shows to stand apart, in simulated crowds."""

import numpy as np
import polars as pl
import pytest

from crowdtally import AutoLabels, aggregate_labels, load_model, save_model
from crowdtally.labels.models import second_opinion
from crowdtally.labels.policy import reading_values
from tests.labels.people_and_models import TRUTH, groups_of, sharing_mistakes
from tests.labels.tables import accuracy, assert_sound, labels

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

PEOPLE = sharing_mistakes("person", 6, together=0.88, faithful=0.8)
GOLD, REST = TRUTH.head(100), TRUTH.tail(-100)


def merged(*parts, **settings):
    everybody = pl.concat(parts)
    return aggregate_labels(everybody, groups=groups_of(everybody), **settings)


def test_poor_models_that_agree_neither_swamp_people_nor_outrank_them():
    models = sharing_mistakes("model", 9, together=0.62, faithful=0.9)
    result, in_full = merged(PEOPLE, models), merged(PEOPLE, models, keep_copies=True)
    assert accuracy(result.items, TRUTH) > accuracy(merged(PEOPLE).items, TRUTH) - 0.01
    assert accuracy(in_full.items, TRUTH) < 0.7
    assert result.workers.sort("accuracy")["group"].to_list() == ["model"] * 9 + ["person"] * 6
    assert "one vote between them" in result.summary["reason"]
    assert_sound(result.model)


def test_more_runs_of_a_model_make_the_answers_no_surer():
    runs = sharing_mistakes("model", 8, together=0.9, faithful=1)
    one, eight = merged(PEOPLE, runs.filter(worker="model0")), merged(PEOPLE, runs)
    assert np.abs(one.items["p_1"] - eight.items["p_1"]).max() < 0.05


def test_a_good_model_is_not_outvoted_by_poor_ones_where_no_person_read():
    good = sharing_mistakes("model good", 1, together=0.93, faithful=1)
    poor = sharing_mistakes("model poor", 4, together=0.58, faithful=0.95)
    result = merged(PEOPLE.filter(pl.col("item") < 100), good, poor)
    assert accuracy(result.items, REST) > accuracy(good, REST) - 0.01


@pytest.mark.parametrize("skill", [0.6, 0.8, 0.95])
def test_a_model_does_not_confirm_itself_on_the_items_that_it_alone_read(skill):
    people = sharing_mistakes("person", 3, together=1, faithful=0.85).filter(pl.col("item") < 100)
    model = sharing_mistakes("model", 1, together=skill, faithful=1)
    unchecked = merged(people, model).items.filter(pl.col("item") >= 100)
    assert unchecked["probability"].mean() == pytest.approx(accuracy(model, GOLD), abs=0.06)


def test_models_with_no_people_beside_them_are_a_crowd_like_any_other():
    models = sharing_mistakes("model", 5, together=1, faithful=0.75)
    assert np.allclose(merged(models).items["p_1"], aggregate_labels(models).items["p_1"])


def test_the_models_vote_is_the_weighted_mean_by_the_rates_of_the_best_that_read():
    rows = [("a", "m1", 1), ("a", "m2", 0), ("a", "p", 1), ("b", "m2", 0), ("c", "p", 0)]
    table = AutoLabels().fit(labels(*rows)).table_
    question = table.with_copy_sets(table.copy_sets, np.array([3.0, 1, 0])).questions[0]
    rates = np.array([[[0.9, 0.2], [0.1, 0.8]], [[0.6, 0.3], [0.4, 0.7]], np.full((2, 2), 0.5)])
    by_hand = [0.75 * np.log([0.1, 0.8]) + 0.25 * np.log([0.9, 0.2]), np.log([0.6, 0.3]), [0, 0]]
    assert np.allclose(
        second_opinion.evidence(question, 0, rates.reshape(6, 2).__getitem__), by_hand
    )


def test_gold_finds_a_good_worker_whom_the_crowd_outvotes():
    everybody = pl.concat([PEOPLE, sharing_mistakes("lone", 1, together=0.95, faithful=1)])
    result = aggregate_labels(everybody, gold=GOLD)
    assert accuracy(aggregate_labels(everybody).items, REST) < 0.9
    assert accuracy(result.items, REST) > 0.93
    assert "Gold shows that 'lone0' is often right" in result.summary["reason"]


def test_gold_gives_no_more_weight_to_whichever_of_equals_was_lucky():
    assert "more weight" not in aggregate_labels(PEOPLE, gold=GOLD).summary["reason"]


def test_a_saved_fit_and_the_values_of_readings_keep_its_probabilities(tmp_path):
    everybody = pl.concat([PEOPLE, sharing_mistakes("model", 3, together=0.96, faithful=0.99)])
    model = merged(everybody, gold=GOLD).model
    assert "0/second_opinion" in model.parameters_
    save_model(model, tmp_path / "saved")
    again = everybody.filter(pl.col("item") >= 100).with_columns(pl.col("item") + 1000)
    fitted = model.items_.sort("item").tail(-100)["p_1"]
    assert np.allclose(
        load_model(tmp_path / "saved").predict_proba(again).sort("item")["p_1"], fitted
    )
    states = reading_values(model).states[0][:-1]
    by_id = model.table_.questions[0].items.arg_sort()
    assert np.allclose(states.sum(axis=2), model.probabilities_[0][by_id], atol=1e-6)


def test_a_model_that_is_new_to_a_saved_fit_joins_the_models_vote():
    model = merged(PEOPLE, sharing_mistakes("model", 1, together=0.9, faithful=1)).model
    new = labels((1000, "model0", 1), (1001, "model0", 1), (1001, "model9", 1))
    alone, joined = model.predict_proba(new, groups=groups_of(new))["p_1"]
    assert joined == pytest.approx(alone)
