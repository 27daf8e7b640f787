"""`crowdtally aggregate labels`, from files to files."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from crowdtally import simulate_crowd
from crowdtally.labels.models import MODELS

CROWD = simulate_crowd(80, labels_per_item=4, groups={"expert": 2, "novice": 6})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CROWD.labels.write_csv("labels.csv")
    CROWD.groups.write_csv("groups.csv")
    CROWD.truth.head(25).write_csv("gold.csv")


def aggregate(cli, line):
    return cli("aggregate", "labels", *line.split())


@pytest.mark.parametrize("model", MODELS)
def test_every_model_writes_the_documented_files(cli, files, model):
    run = aggregate(cli, f"labels.csv --out o --gold gold.csv --groups groups.csv --model {model}")
    assert run.status == 0, run.err
    assert "Labels 320, items 80, workers 8" in run.out
    headers = {path.stem: pl.read_csv(path).columns for path in Path("o").glob("*.csv")}
    assert ",".join(headers["items"]).startswith("item,question,label,probability,n_labels,p_0,p_1")
    assert ",".join(headers["workers"]).startswith("worker,question,group,n_labels,accuracy")
    assert ",".join(headers["confusion"]) == "worker,question,true,given,probability,low,high"
    summary = json.loads(Path("o/summary.json").read_text())
    assert (summary["model"], summary["counts"]["gold"]) == (model, 25)
    assert "<svg" in Path("o/report.html").read_text(encoding="utf-8")


def test_a_saved_fit_scores_new_labels_or_starts_the_next(cli, files):
    assert aggregate(cli, "labels.csv --out first --save-model").status == 0
    Path("new.csv").write_text("item,worker,label\nnew,0,1\nnew,stranger,1\n")
    for flag in ("", "--no-refit"):
        run = aggregate(cli, f"new.csv --out next --start first/model.crowdtally {flag}")
        assert run.status == 0, run.err
        assert pl.read_csv("next/items.csv").select("item", "label").rows() == [("new", 1)]
        assert pl.read_csv("next/workers.csv")["n_labels"].sum() == 322


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("empty.csv --out o", "empty.csv"),
        ("absent.csv --out o", "absent.csv"),
        ("labels.csv --out o --start labels.csv", "not a crowdtally model"),
        ("labels.csv --out o --no-refit", "--start"),
        ("labels.csv --out o --positive 5", "Choose from '0', '1'"),
        ("labels.csv --out labels.csv", "it is a file"),
        ("labels.csv --out . --groups workers.csv", "would replace this input"),
        ("labels.csv --out o --gold words.csv", "words.csv: The gold labels"),
    ],
)
def test_bad_input_gives_a_message_and_writes_nothing(cli, files, line, message):
    Path("empty.csv").touch()
    Path("words.csv").write_text("item,label\n0,yes\n")
    CROWD.groups.write_csv("workers.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = aggregate(cli, line)
    assert run.status == 2
    assert message in run.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_command_lists_the_models_without_importing_them():
    code = "import sys, crowdtally.cli.aggregate_labels; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
