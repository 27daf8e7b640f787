"""What every label model promises."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from crowdtally import HybridConfusion, aggregate_labels, load_model, save_model, simulate_crowd
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.labels.models import MODELS, model_class
from tests.labels.tables import accuracy, assert_sound, labels

CROWD = simulate_crowd(200, 12, 5, questions=2, groups={"expert": 3, "novice": 9})
ONE = simulate_crowd(200, 12, 5, classes=3)


@pytest.mark.parametrize("crowd", [CROWD, ONE])
def test_results_are_probabilities_and_mostly_right(make, crowd):
    model = make().fit(crowd.labels, groups=crowd.groups)
    assert_sound(model)
    assert model.convergence_.converged
    assert accuracy(model.items_, crowd.truth) > 0.85


def test_row_order_changes_nothing(make):
    first = make().fit(CROWD.labels, groups=CROWD.groups)
    second = make().fit(
        CROWD.labels.sample(fraction=1, shuffle=True), groups=CROWD.groups.reverse()
    )
    assert_frame_equal(first.items_, second.items_, check_exact=True)
    assert_frame_equal(first.workers_, second.workers_, check_exact=True)


def test_renamed_ids_change_nothing(make):
    renamed = ONE.labels.with_columns(
        item=999 - pl.col("item"), worker=pl.format("{}x", 50 - pl.col("worker"))
    )
    # A sampler's random numbers fall to other items, so it agrees only up to their noise.
    sampled = isinstance(make(), HybridConfusion)
    settings = {"max_iterations": 4000} if sampled else {}
    first, second = make(**settings).fit(ONE.labels), make(**settings).fit(renamed)
    gaps = np.abs(first.probabilities_[0] - second.probabilities_[0][::-1])
    assert gaps.max() < (0.05 if sampled else 1e-8)


def test_gold_is_fixed_and_informs_the_workers_rates(make):
    wrong = ONE.truth.head(15).with_columns((pl.col("label") + 1) % 3)
    plain, told = make().fit(ONE.labels), make().fit(ONE.labels, wrong)
    assert told.items_.head(15).select("item", "label").equals(wrong)
    assert told.items_.head(15)["probability"].to_list() == [1] * 15
    assert told.workers_["accuracy"].mean() < plain.workers_["accuracy"].mean() - 0.02


def test_a_saved_model_loads_to_the_same_answers(make, tmp_path):
    model = make().fit(CROWD.labels, CROWD.truth.head(30), groups=CROWD.groups)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    for table in ("items_", "workers_", "confusion_"):
        assert_frame_equal(getattr(loaded, table), getattr(model, table))
    new = labels((900, 0, 1, "q1"), (900, 77, 0, "q1"))
    assert_frame_equal(loaded.predict_proba(new), model.predict_proba(new))


def test_predicting_leaves_the_fit_alone_and_matches_it_on_the_same_labels(make):
    model = make().fit(ONE.labels)
    before = model.items_
    again = model.predict_proba(ONE.labels.filter(pl.col("item") < 20))
    assert_frame_equal(model.items_, before)
    noise = 0.15 if isinstance(model, HybridConfusion) else 1e-9
    assert_frame_equal(again, before.head(20).select(again.columns), abs_tol=noise)


def test_predicting_refuses_an_unknown_class(make):
    with pytest.raises(InputError, match="not fitted on"):
        make().fit(ONE.labels).predict(labels((1, 1, 7)))


def test_workers_keep_their_history_across_fits(make):
    early, late = (ONE.labels.filter((pl.col("item") < 150) == side) for side in (True, False))
    whole, resumed = make().fit(ONE.labels), make().fit(late, start=make().fit(early))
    assert resumed.items_["item"].to_list() == list(range(150, 200))
    assert resumed.workers_["n_labels"].equals(whole.workers_["n_labels"])
    assert np.allclose(resumed.workers_["accuracy"], whole.workers_["accuracy"], atol=0.02)


def test_labels_given_again_are_not_counted_twice(make):
    again = make().fit(ONE.labels, start=make().fit(ONE.labels))
    assert again.workers_["n_labels"].sum() == len(ONE.labels)
    assert again.table_.repeated == 0


def test_adding_labels_gives_the_whole_tables_fit(make):
    shuffled = CROWD.labels.sample(fraction=1, shuffle=True, seed=1)
    rest = pl.concat([shuffled.slice(1900), labels((500, 99, 1, "q2")).cast(shuffled.schema)])
    whole = make().fit(pl.concat([shuffled.head(1900), rest]))
    added = make().fit(shuffled.head(1900)).partial_fit(rest)
    noise = 0.15 if isinstance(whole, HybridConfusion) else 0.03
    assert_frame_equal(added.items_.drop("label"), whole.items_.drop("label"), abs_tol=noise)


def test_predicting_one_question_needs_none_of_the_fitted_items(make):
    model, new = make().fit(CROWD.labels), CROWD.labels.filter(question="q2", item=7)
    found = model.predict_proba(new.with_columns(item=900))
    with_history = aggregate_labels(new, start=model, refit=False).items
    assert found["p_1"].to_list() == pytest.approx(with_history["p_1"].to_list())


def test_a_forecast_is_made_of_distributions(make):
    model = make().fit(CROWD.labels, groups=CROWD.groups)
    states, prior, answers = model.forecast(1)
    assert np.allclose(states.sum(axis=2), model.probabilities_[1])
    assert np.isclose(prior.sum(), 1)
    assert len(answers) == 12 + 2
    assert np.allclose(answers.sum(axis=3), 1)


def test_pandas_in_gives_pandas_out_as_crowd_kit_shapes_it(make):
    frame = pd.DataFrame(ONE.labels.rename({"item": "task"}).to_dict(as_series=False))
    truth = pd.Series(ONE.truth["label"].to_list())
    found = make().fit_predict(frame, truth[:5])
    assert isinstance(found, pd.Series)
    assert (found == truth).mean() > 0.85
    probabilities = make().fit_predict_proba(frame)
    assert list(probabilities.columns) == [0, 1, 2]
    assert list(probabilities.index) == list(range(200))
    assert isinstance(make().fit(frame).workers_, pd.DataFrame)


def test_settings_can_be_read_and_changed(make):
    model = make().set_params(tolerance=0.01)
    assert model.get_params()["tolerance"] == 0.01
    with pytest.raises(InputError, match="above zero"):
        model.set_params(max_iterations=0)


def test_an_unfitted_model_says_to_call_fit(make, tmp_path):
    model = make()
    fitted = [name for name in dir(make().fit(ONE.labels)) if name[0] != "_" and name[-1] == "_"]
    assert {"items_", "workers_", "confusion_", "convergence_", "population_"} <= set(fitted)
    uses = [
        *(lambda name=name: getattr(model, name) for name in fitted),
        lambda: model.predict(ONE.labels),
        lambda: model.predict_proba(ONE.labels),
        lambda: make().fit(ONE.labels, start=model),
        lambda: aggregate_labels(ONE.labels, start=model),
        lambda: save_model(model, tmp_path / "model"),
    ]
    for use in uses:
        with pytest.raises(CrowdtallyError, match=f"{type(model).__name__} has not .* `fit`"):
            use()
    assert not any(hasattr(model, name) for name in fitted)
    assert not list(tmp_path.iterdir())
    assert len(model.partial_fit(ONE.labels).items_) == 200


def test_a_misspelt_attribute_is_not_blamed_on_the_fit(make):
    for model, name in ((make(), "fitt"), (make().fit(ONE.labels), "itmes_")):
        with pytest.raises(AttributeError, match=f"no attribute '{name}'"):
            getattr(model, name)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_has_its_listed_name_and_shows_the_settings_that_were_changed(name):
    cls = model_class(name)
    assert cls.name == name
    assert repr(cls()) == f"{cls.__name__}()"
    model = cls(prior=[3, 2], tolerance=0.01)
    assert repr(model) == f"{cls.__name__}(tolerance=0.01, prior=(3.0, 2.0))"
    assert "max_iterations" in model._repr_html_()
    assert ", not fitted" in model._repr_html_()
    assert ", fitted" in model.fit(ONE.labels)._repr_html_()
