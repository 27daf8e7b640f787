"""Workers who copy each other, in simulated crowds."""

import numpy as np
import polars as pl
import pytest

from crowdtally import AutoLabels, aggregate_labels, load_model, save_model, simulate_crowd
from tests.labels.tables import accuracy

CROWD = simulate_crowd(1500, 20, 4)
CROWD_LABELS = CROWD.labels.cast({"worker": pl.String})


def added(name, count, skill, faithful, truth=CROWD.truth, classes=2):
    """Workers who each repeat one source, itself right with chance `skill`."""
    random = np.random.default_rng(list(name.encode()))

    def noisy(labels, right):
        wrong = (labels + random.integers(1, classes, len(labels))) % classes
        return np.where(random.random(len(labels)) < right, labels, wrong)

    source = noisy(truth["label"].to_numpy(), skill)
    return [
        truth.select("item", worker=pl.lit(f"{name}{n}"), label=noisy(source, faithful))
        for n in range(count)
    ]


def joined(*parts):
    return pl.concat(parts, how="diagonal_relaxed")


EIGHT = joined(CROWD_LABELS, *added("z", 8, 0.75, 0.97))
NAMES = [f"z{n}" for n in range(8)]


def test_copies_count_as_about_one_and_are_named(warned):
    one = aggregate_labels(joined(CROWD_LABELS, *added("z", 1, 0.75, 0.97)))
    eight = aggregate_labels(EIGHT)
    assert accuracy(eight.items, CROWD.truth) > accuracy(one.items, CROWD.truth) - 0.01
    assert eight.summary["copies"] == [NAMES]
    assert eight.workers.filter(copies="z0")["worker"].to_list() == NAMES
    assert eight.workers["copies"].null_count() == 20
    assert eight.workers.filter(copies="z0")["accuracy"].mean() == pytest.approx(0.73, abs=0.06)
    assert any("'z7'" in warning and "--keep-copies" in warning for warning in warned)
    assert "copy, in the set of z0" in eight.report()


def test_copies_can_be_kept():
    kept = aggregate_labels(EIGHT, keep_copies=True)
    assert kept.summary["copies"] == []
    assert accuracy(kept.items, CROWD.truth) < 0.8


def test_two_sets_are_told_apart():
    rows = joined(CROWD_LABELS, *added("a", 3, 0.75, 0.98), *added("b", 2, 0.7, 1))
    assert aggregate_labels(rows).summary["copies"] == [["a0", "a1", "a2"], ["b0", "b1"]]


def test_copies_among_many_classes():
    crowd = simulate_crowd(1000, 20, 4, classes=4)
    rows = joined(crowd.labels, *added("z", 4, 0.6, 0.97, crowd.truth, 4))
    assert aggregate_labels(rows).summary["copies"] == [NAMES[:4]]


@pytest.mark.parametrize("skill", [0.9, 0.97, 1.0])
def test_workers_who_agree_because_they_are_right_are_not_copies(skill):
    rows = joined(CROWD_LABELS, *added("expert", 5, 1.0, skill))
    assert aggregate_labels(rows).summary["copies"] == []


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05)])
@pytest.mark.parametrize(("mean", "difficulty"), [(1.5, 0), (3.5, 0), (2.5, 1.5)])
def test_an_honest_crowd_has_no_copies(mean, difficulty, shares):
    crowd = simulate_crowd(1000, 8, 6, mean=mean, difficulty=difficulty, class_shares=shares)
    assert aggregate_labels(crowd.labels).summary["copies"] == []


@pytest.mark.parametrize("items", [1500, 12_000])
def test_copies_stay_one_as_labels_arrive(items):
    crowd = simulate_crowd(items, 20, 4)
    rows = joined(crowd.labels, *added("z", 8, 0.75, 0.97, crowd.truth))
    late = pl.col("item") < items // 50
    model = AutoLabels().fit(rows.filter(~late)).partial_fit(rows.filter(late))
    assert model.workers_.filter(copies="z0")["worker"].to_list() == NAMES
    assert accuracy(model.items_, crowd.truth) > 0.9


def test_a_saved_model_still_counts_them_as_one(tmp_path):
    save_model(AutoLabels().fit(EIGHT), tmp_path / "model")
    new = pl.DataFrame({"item": 9000, "worker": NAMES, "label": 1})
    loaded = load_model(tmp_path / "model")
    alone, together = (loaded.predict_proba(rows)["p_1"].item() for rows in (new.head(1), new))
    assert together == pytest.approx(alone, abs=0.05)


def test_gold_clears_those_who_are_right_together_but_not_copies():
    theirs = EIGHT.filter(worker="z0").select("item", "label")
    assert aggregate_labels(EIGHT, gold=theirs.head(200)).summary["copies"] == []
    assert aggregate_labels(EIGHT, gold=CROWD.truth.head(200)).summary["copies"] == [NAMES]


def test_a_large_table_is_judged_again_on_corrected_labels_or_new_gold():
    crowd = simulate_crowd(12_000, 20, 4)
    rows = joined(crowd.labels, *added("z", 8, 0.75, 0.97, crowd.truth))
    model = AutoLabels().fit(rows[1:])
    assert model.table_.copies == [NAMES]
    corrected = joined(crowd.labels, *added("z", 8, 1.0, 0.8, crowd.truth))
    assert AutoLabels().fit(corrected, start=model).table_.copies == []
    theirs = rows.filter(worker="z0").select("item", "label")
    assert model.partial_fit(rows[:1], theirs.head(200)).table_.copies == []
