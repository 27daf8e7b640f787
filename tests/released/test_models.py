"""Saved label models and taggers open, and answer as they did."""

import polars as pl
import pytest

from crowdtally import Tagger, load_model, save_model
from tests.released.answers import label_answers, tagger_answers
from tests.released.compare import assert_holds
from tests.released.files import INPUTS, MODELS, read_json, read_rows
from tests.released.product import run

FIRST = ("auto", "correlated", "dawid-skene", "hybrid-confusion", "majority", "two-coin")
CONTINUED = ("format_1/auto-continued", "format_2/auto-continued")
LATER = ("format_3/auto-with-models", "format_3/auto-many-classes", "format_4/auto-many-classes")
ALL = (*(f"format_1/{name}" for name in FIRST), *CONTINUED, *LATER)


@pytest.mark.parametrize("name", ALL)
def test_a_label_model_answers_as_it_did_and_again_once_saved_anew(name, tmp_path):
    before = read_json(MODELS / f"{name}.json")
    if name.startswith("format_1"):
        # This interval is derived on loading, and the stored one is by another formula.
        for column in "accuracy_low", "accuracy_high":
            del before["answers"]["workers"][column]
    model = load_model(MODELS / f"{name}.crowdtally")
    save_model(model, tmp_path / "anew.crowdtally")
    for each in model, load_model(tmp_path / "anew.crowdtally"):
        settings = {k: list(v) if isinstance(v, tuple) else v for k, v in each.get_params().items()}
        assert_holds(settings, before["settings"])
        assert_holds(label_answers(each, **before["given"]), before["answers"], 1e-4)


@pytest.mark.parametrize("name", FIRST)
def test_the_first_label_models_keep_their_totals(name):
    model = load_model(MODELS / "format_1" / f"{name}.crowdtally")
    expected = read_json(MODELS / "format_1" / "expected.json")[name]
    new = pl.DataFrame({"item": 900, "worker": [0, 1, 50], "label": [1, 0, 1], "question": "q1"})
    assert model.items_["probability"].sum() == pytest.approx(expected["items"])
    assert model.workers_["accuracy"].sum() == pytest.approx(expected["workers"], rel=0.01)
    assert model.predict_proba(new)["p_1"].item() == pytest.approx(expected["new"], abs=0.01)


@pytest.mark.parametrize("name", CONTINUED)
def test_a_saved_fit_stays_on_as_the_history_of_a_new_one(name, tmp_path):
    (tmp_path / "more.csv").write_text("item,worker,label\nnew,w0,Include\nnew,w1,Include\n")
    start = MODELS / f"{name}.crowdtally"
    run("aggregate", "labels", tmp_path / "more.csv", "--start", start, "--out", tmp_path / "out")
    history = sum(row["worker"] == "w0" for row in read_rows(INPUTS / "labels.csv"))
    workers = {row["worker"]: row for row in read_rows(tmp_path / "out" / "workers.csv")}
    assert int(workers["w0"]["n_labels"]) == history + 1
    assert [(row["item"], row["label"]) for row in read_rows(tmp_path / "out" / "items.csv")] == [
        ("new", "Include")
    ]


def test_the_tagger_tags_as_it_did_and_again_once_saved_anew(tmp_path):
    tagger = Tagger.load(MODELS / "version1.tagger")
    tagger.save(tmp_path / "anew.tagger")
    for each in tagger, Tagger.load(tmp_path / "anew.tagger"):
        assert (each.labels_, each.n_documents_, each.n_spans_) == (["Disease", "Drug"], 5, 13)
        assert_holds(tagger_answers(each), read_json(MODELS / "version1.json"), 2e-4)
