"""`export`, `backup` and `restore`."""

import csv
import shlex
import zipfile

import pytest

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people.joining import join, worker_for
from crowdtally.campaign.report import report_html
from crowdtally.campaign.work.path import answer_survey
from crowdtally.data.items import Item
from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.labels import read_labels
from tests.campaign.helpers import (
    NOTHING,
    QUESTIONS,
    arrive,
    assert_counters_match_evidence,
    documents,
    on_both,
    work,
)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def exported(campaign, folder):
    return {n: (folder / n).read_bytes() for n in export_campaign(campaign, folder, survey=True)}


@on_both
def test_an_export_is_ready_to_aggregate_and_has_no_survey_unless_asked(make, cli, tmp_path):
    campaign, out = make(documents(2, training=1), survey={}), tmp_path / "out"
    for name, limit in (("=cmd()", 3), ("NA", 1)):
        worker = arrive(campaign, name)
        answer_survey(campaign, worker, {"occupation": "Baker"})
        work(campaign, worker, NOTHING, limit=limit, seconds=1.5)
    join(campaign, {"worker": "idle"})
    suggested = shlex.split(cli("export", campaign.folder, "--out", out).out.splitlines()[-1])
    assert [word for word in suggested if word.startswith("--")] == ["--gold", "--out"]
    corpus = read_corpus(out / "annotations.csv")
    assert (corpus.workers, len(corpus.readings), len(corpus.documents)) == (["=cmd()", "NA"], 4, 3)
    assert [r.spans[0][:3] for r in read_corpus(out / "gold.csv").readings] == [(0, 6, "Disease")]
    first = [*rows(out / "readings.csv")[0].values()]
    assert first[:7] == ["'=cmd()", "training0", "1", "training", "0.0", "1.50", "training"]
    assert [row["status"] for row in rows(out / "roster.csv")] == ["active", "active", "started"]
    assert [row["amount"] for row in rows(out / "ledger.csv")] == ["0.06"] * 6
    assert not any(b"Baker" in file.read_bytes() for file in out.iterdir())
    cli("export", campaign.folder, "--out", out, "--survey")
    assert [row["answer"] for row in rows(out / "survey.csv")] == ["Baker"] * 2
    assert cli(*suggested[1:]).status == 0


def test_only_the_questions_that_were_asked_are_exported(make, tmp_path):
    campaign = make([Item("007", text="A")], questions=QUESTIONS)
    export_campaign(campaign, tmp_path / "out")
    assert rows(tmp_path / "out" / "labels.csv") == []
    work(campaign, arrive(campaign, "w"), {"answers": {"shape": "Disk", "edge": "Yes"}})
    export_campaign(campaign, tmp_path / "out")
    assert read_labels(tmp_path / "out" / "labels.csv").rows() == [
        ("007", "w", "Disk", "shape"),
        ("007", "w", "Yes", "edge"),
    ]


def test_the_report_and_the_suggested_merge_follow_the_settings_branches(make, cli, tmp_path):
    """Three readings are too few to show a branch, so it must come from the settings."""
    campaign = make([Item("007", text="A")], questions=QUESTIONS, work={"readings": 3})
    disk = {"shape": "Disk", "edge": "No", "bar": "Yes"}
    for name, answers in ("a", {"shape": "Smooth"}), ("b", {"shape": "Smooth"}), ("c", disk):
        work(campaign, arrive(campaign, name), {"answers": answers})
    assert "do not lead to them: 2." in report_html(campaign)
    suggested = cli("export", campaign.folder, "--out", tmp_path / "out").out.splitlines()[-1]
    assert cli(*shlex.split(suggested)[1:]).status == 0
    merged = rows(tmp_path / "out" / "merged" / "items.csv")
    assert [(row["question"], row["label"]) for row in merged] == [("shape", "Smooth")]


@on_both
def test_a_backup_restores_onto_either_database(make, postgres, tmp_path):
    campaign = make(documents(5, gold=1, training=1))
    _, token = join(campaign, {"worker": "returning"})
    work(campaign, arrive(campaign), limit=3)
    back_up(campaign, tmp_path / "backup.zip")
    for name, database in (("lite", "sqlite"), ("full", postgres())):
        restore(tmp_path / "backup.zip", tmp_path / name, database=database)
        assert (tmp_path / name / "campaign.db").exists() == (database == "sqlite")
        with open_campaign(tmp_path / name) as copy:
            assert exported(copy, tmp_path / "a") == exported(campaign, tmp_path / "b")
            assert worker_for(copy, token).name == "returning"
            assert len(work(copy, arrive(copy), limit=4)) == 4
            assert_counters_match_evidence(copy)
    with pytest.raises(InputError, match="already holds a campaign"):
        restore(tmp_path / "backup.zip", tmp_path / "again", database=database)
    assert not (tmp_path / "again").exists()


def test_backup_and_restore_overwrite_nothing(cli, tmp_path):
    folder, backup = tmp_path / "c", tmp_path / "b.zip"
    cli("init", folder, "--template", "galaxy-questions")
    assert cli("backup", folder, "--out", folder / "campaign.db").status == 2
    assert cli("backup", folder, "--out", backup).status == 0
    assert cli("restore", backup, folder).status == 2
    assert cli("restore", backup, tmp_path / "d").status == 0
    names = [{p.relative_to(f) for p in f.rglob("*")} for f in (folder, tmp_path / "d")]
    assert names[0] == names[1]
    backup.write_bytes(backup.read_bytes()[:-500])
    assert "damaged" in cli("restore", backup, tmp_path / "e").err
    zipfile.ZipFile(backup, "w").close()
    assert "not a crowdtally backup" in cli("restore", backup, tmp_path / "e").err
