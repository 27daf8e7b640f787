"""Ratings from a file to a report, a score, an audit and a replay."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from crowdtally import aggregate_ratings, draw_audit, notices, simulate_ratings
from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import EVEN, replay
from crowdtally.cli.main import main
from crowdtally.ratings.commands import record

WORDS = {1: "Awful", 2: "Poor", 3: "<b>Fair</b>", 4: "Good", 5: "Great"}
CROWD = simulate_ratings(120, 12, guessers=0.1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ratings")
    CROWD.labels.write_csv(folder / "numbers.csv")
    CROWD.labels.with_columns(pl.col("label").replace_strict(WORDS)).write_csv(folder / "words.csv")
    CROWD.truth.write_csv(folder / "truth.csv")
    CROWD.truth.select("item", text=pl.format("<i>Text {}", "item")).write_csv(folder / "texts.csv")
    options = ["--scale", ",".join(WORDS.values()), "--items", folder / "texts.csv"]
    with pytest.raises(SystemExit) as stop:
        main(
            [
                *map(
                    str,
                    [
                        "aggregate",
                        "ratings",
                        folder / "words.csv",
                        *options,
                        "--out",
                        folder / "out",
                    ],
                )
            ]
        )
    assert not stop.value.code
    return folder


def test_words_merge_as_their_numbers_do_and_stay_text_in_the_report(folder):
    items, numbered = pl.read_csv(folder / "out" / "items.csv"), aggregate_ratings(CROWD.labels)
    assert items["rating"].to_list() == pytest.approx(numbered.items["rating"], abs=1e-7)
    assert items["word"].to_list() == [WORDS[round(rating)] for rating in items["rating"]]
    summary = json.loads((folder / "out" / "summary.json").read_text())
    assert summary["agreement"]["level"] == "ordinal" and summary["counts"]["flagged"] == 1
    report = (folder / "out" / "report.html").read_text(encoding="utf-8")
    assert "likely guesser" in report and "&lt;i&gt;Text" in report and "<b>Fair" not in report


def test_a_sliders_agreement_is_at_the_interval_level():
    result = aggregate_ratings(simulate_ratings(30, 6, steps=None).labels)
    assert result.summary["agreement"]["level"] == "interval"


def test_score_finds_the_kind_and_matches_scipy(cli, folder):
    card = json.loads(
        cli("score", folder / "out" / "items.csv", folder / "truth.csv", "--json").out
    )
    items, truth = pl.read_csv(folder / "out" / "items.csv"), CROWD.truth["label"]
    assert card["spearman"] == pytest.approx(stats.spearmanr(items["rating"], truth)[0])
    assert card["mean_absolute_error"] == pytest.approx((items["rating"] - truth).abs().mean())
    assert card["coverage"] == pytest.approx(truth.is_between(items["low"], items["high"]).mean())


def test_a_sheet_filled_in_with_words_gives_figures_and_gold(cli, folder, tmp_path):
    assert cli("audit", "draw", folder / "out", "--size", 120, "--out", tmp_path).status == 0
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    assert sheet["text"][0].startswith("<i>Text") and "rating" not in sheet
    steps = CROWD.truth["label"].round().cast(int)
    typed = steps.gather(sheet["item"]).replace_strict(WORDS).str.to_uppercase()
    sheet.with_columns(label=typed).write_csv(tmp_path / "sheet.csv")
    run = cli("audit", "estimate", tmp_path, tmp_path / "sheet.csv", "--json")
    found = {row["measure"]: row["low"] for row in json.loads(run.out)["measures"]}
    errors = pl.read_csv(folder / "out" / "items.csv")["rating"] - steps
    exact = [steps.mean(), errors.mean(), errors.abs().mean(), (errors.abs() <= 0.8).mean()]
    assert list(found.values()) == pytest.approx(exact, abs=1e-6)
    gold = pl.read_csv(tmp_path / "checked.csv").sort("item")
    assert gold["label"].to_list() == steps.to_list()
    sheet.with_columns(label=pl.lit(9)).write_csv(tmp_path / "sheet.csv")
    assert "line 2" in cli("audit", "estimate", tmp_path, tmp_path / "sheet.csv").err
    run = cli("audit", "screen", folder / "out", "--recall", 0.9, "--out", tmp_path / "screen")
    assert run.status == 2 and "ratings" in run.err


def test_an_audit_finds_a_leaning_that_the_model_cannot_see():
    truth = CROWD.truth.with_columns((pl.col("label") - 0.5).clip(1, 5))
    items = aggregate_ratings(CROWD.labels, gold=truth.head(1)).items
    bias = (items["rating"] - truth["label"]).mean()
    for seed in range(3):
        audit = draw_audit(items, 50, seed=seed)
        figures = audit.estimate(truth.join(audit.sample, "item")).filter(measure="bias")
        assert 0.1 < figures["low"][0] < bias < figures["high"][0]


def test_next_puts_unread_items_first_and_then_the_least_certain(cli, folder, tmp_path):
    CROWD.labels.filter(pl.col("item") > 0).write_csv(tmp_path / "so-far.csv")
    options = ("--items", folder / "texts.csv", "--audit-share", 0, "--error-cost", 10)
    cli(
        "next",
        tmp_path / "so-far.csv",
        "--kind",
        "ratings",
        *options,
        "--out",
        tmp_path / "next.csv",
    )
    wanted = pl.read_csv(tmp_path / "next.csv")
    assert wanted.row(0)[:2] == (0, 0) and set(wanted["reason"][1:]) == {"doubt"}
    items = pl.read_csv(folder / "out" / "items.csv")
    widths, is_wanted = items["high"] - items["low"], np.isin(items["item"], wanted["item"])
    assert widths.filter(is_wanted).mean() > widths.filter(~is_wanted).mean()


def test_a_replay_spends_its_budget_and_beats_an_even_spread():
    crowd, policy = simulate_ratings(200, 20, 8, guessers=0.25), Policy(error_cost=1000)
    with notices.collecting(quiet=True):
        replayed = replay(record, crowd.labels, budget=0.5, policy=policy, truth=crowd.truth)
    assert replayed.tables["used"].height == 800 and replayed.summary["warnings"] == []
    even = replayed.curves.filter(pl.col("cost").is_between(0.49, 0.51), method=EVEN)
    assert replayed.summary["quality"] > even["quality"].item()
