"""Merging several ticks, and the commands that follow a merge."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.linalg import block_diag

from crowdtally import aggregate_labels, load_model, notices, score_labels
from crowdtally.maths import choice_pooling
from crowdtally.maths.pooling import Pooled
from tests.ticks.crowds import crowd, ticked

CROWD = crowd(400, guessers=1)


def merge(labels, **options):
    with notices.collecting(quiet=True):
        return aggregate_labels(labels, **{"multiple": True} | options)


def micro_f(items, truth):
    found = {(item, name) for item, names in ticked(items).items() for name in names}
    true = set(truth.drop_nulls().cast(pl.String).rows())
    return 2 * len(found & true) / (len(found) + len(true))


@pytest.fixture(scope="module")
def result():
    return merge(CROWD.labels)


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ticks")
    result.save(folder / "merged", model=True)
    CROWD.labels.write_csv(folder / "labels.csv")
    CROWD.truth.write_csv(folder / "truth.csv")
    return folder


def test_a_pooling_step_is_the_normal_posterior_of_the_whole_model():
    random, workers, choices, c = np.random.default_rng(0), 5, 3, choice_pooling
    groups, size = np.array([0, 1, 1, 0, 1]), 2 * choices
    gradient, curvature = random.normal(0, 0.3, (workers, size)), 2 * random.random((workers, size))
    between, means = np.array([[0.7, -0.2], [-0.2, 1.1]]), np.tile(c.CROWD_MEAN, (workers, choices))
    own = np.tile(between, (choices, choices)) + c.RESIDUAL_VARIANCE * np.eye(size)
    last = Pooled(means, means, means[:2], means[:2], np.array([own, own]))
    found = c.pool_choices(last, gradient, curvature, groups, correlated=True)

    sides = np.tile(np.eye(2), (choices, choices))
    crowd = c.CROWD_VARIANCE * sides + np.diag(np.tile(c.CHOICE_VARIANCE, choices))
    prior = np.kron(np.ones((workers, workers)), crowd) + block_diag(*[own] * workers)
    prior += np.kron(groups[:, None] == groups, c.GROUP_VARIANCE * sides)
    move = np.linalg.solve(np.linalg.inv(prior) + np.diag(curvature.ravel()), gradient.ravel())
    assert found.mode.ravel() == pytest.approx(means.ravel() + move)


def test_the_model_beats_the_vote_and_finds_each_workers_sensitivity(result):
    assert result.summary["model"] == "ticks" and result.summary["convergence"]["converged"]
    vote = merge(CROWD.labels, model="majority")
    assert micro_f(result.items, CROWD.truth) > micro_f(vote.items, CROWD.truth) + 0.02
    rates = result.workers.group_by("worker").agg(pl.mean("sensitivity"), pl.first("flag"))
    rates = rates.sort("worker")
    assert np.corrcoef(rates["sensitivity"][1:], CROWD.sensitivity[1:])[0, 1] > 0.7
    assert rates["flag"].to_list() == ["likely guesser"] + [None] * 11


def test_row_order_changes_nothing(result):
    again = merge(CROWD.labels.sample(fraction=1, shuffle=True, seed=1))
    assert_frame_equal(again.items, result.items, check_exact=True)
    assert again.summary["agreement"] == result.summary["agreement"]


def test_gold_is_honoured_for_every_choice():
    gold = CROWD.truth.filter(pl.col("item") < 10)
    known = merge(CROWD.labels, gold=gold).items.filter("gold")
    assert known.height == 10 * 5 and micro_f(known, gold) == 1


def test_a_saved_model_scores_new_readings_that_tick_few_of_the_choices(folder):
    new = pl.DataFrame({"item": 999, "worker": [1, 2, 3, 3], "label": ["c1", "c1", "c1", "c2"]})
    model = load_model(folder / "merged" / "model.crowdtally")
    scored = merge(new, start=model, refit=False)
    assert "c1" in ticked(scored.items)["999"] and scored.items.height == 5


def test_classes_name_the_choices_that_nobody_ticked():
    items = merge(CROWD.labels.head(60), classes=["C0", "yak"], model="majority").items
    assert set(items["question"]) == {"c0", "c1", "c2", "c3", "c4", "yak"}
    assert set(items.filter(question="yak")["label"]) == {"0"}


def test_a_score_is_the_micro_average_and_misses_a_choice_that_nobody_ticked(result, folder, cli):
    run = cli("score", folder / "merged" / "items.csv", folder / "truth.csv", "--json")
    assert json.loads(run.out)["f"] == pytest.approx(micro_f(result.items, CROWD.truth))
    truth = pl.concat([CROWD.truth, pl.DataFrame({"item": range(40), "label": "unseen"})])
    with notices.collecting(quiet=True):
        assert score_labels(result.items, truth).overall.f == pytest.approx(
            micro_f(result.items, truth)
        )
    run = cli("score", folder / "truth.csv", folder / "truth.csv", "--multiple")
    assert run.out.split("All choices")[1].split()[1:4] == ["1.000"] * 3


def test_an_audit_draws_from_all_choices_and_takes_a_row_for_each_tick(result, folder, cli):
    assert cli("audit", "draw", folder / "merged", "--size", 3, "--out", folder / "few").status == 0
    cli("audit", "draw", folder / "merged", "--size", 120, "--out", folder / "audit")
    run = cli("audit", "estimate", folder / "audit", folder / "truth.csv", "--json")
    rows = [row for row in json.loads(run.out)["measures"] if row["question"] == "All choices"]
    (f,) = (row for row in rows if row["measure"] == "f")
    assert f["low"] < micro_f(result.items, CROWD.truth) < f["high"] < f["low"] + 0.4


def test_next_advises_on_items_and_replay_draws_whole_readings(folder, cli, tmp_path):
    run = cli("next", folder / "labels.csv", "--multiple", "--out", tmp_path / "next.csv")
    assert run.status == 0, run.err
    assert pl.read_csv(tmp_path / "next.csv")["item"].is_unique().all()
    CROWD.labels.filter(pl.col("item") < 20).write_csv(few := tmp_path / "few.csv")
    asked = ["--multiple", "--budget", 0.7, "--policy", "even", "--truth", folder / "truth.csv"]
    run = cli("replay", few, *asked, "--out", tmp_path / "replay")
    assert "42 of 60" in run.out, run.err
    assert pl.read_csv(tmp_path / "replay" / "used.csv").height == 42 * 5


def test_the_report_has_each_choice_and_each_worker_once(folder):
    page = (folder / "merged" / "report.html").read_text(encoding="utf-8")
    assert all(f'id="{name}"' in page for name in ("choices", "agreement"))
    assert 'id="correlations"' not in page and page.count("<h3>All choices</h3>") == 1


def test_the_public_sets_reach_the_stated_f(real_data):
    scores = []
    for name in "football", "sonyc_coarse":
        truth = pl.read_csv(real_data / "ticks" / name / "truth.csv", infer_schema=False)
        items = merge(real_data / "ticks" / name / "labels.csv").items
        scores.append(micro_f(items.join(truth, on="item", how="semi"), truth))
    assert scores[0] > 0.9 and scores[1] > 0.75


def test_questions_that_are_only_named_like_choices_are_merged_and_scored_as_any_others():
    rows = [
        (item, worker, question, int((item + (item == worker)) % size == 0))
        for item in range(12)
        for worker in range(3)
        for question, size in (("adults", 2), ("trial", 3))
    ]
    plain = pl.DataFrame(rows, ["item", "worker", "question", "label"], orient="row")
    named = plain.with_columns(question="Criterion: " + pl.col("question"))
    before, after = (merge(labels, multiple=False) for labels in (plain, named))
    assert_frame_equal(before.items.drop("question"), after.items.drop("question"))
    assert any("--model ticks" in warning for warning in after.summary["warnings"])
    assert score_labels(after.items, named.filter(worker=0).drop("worker")).overall.positive is None
    assert len(merge(named, multiple=False, model="ticks").summary["ticks"]) == 2
