"""What exports and backups say of models."""

import csv

import pytest

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import roster
from crowdtally.campaign.report import report_html
from crowdtally.campaign.results import table
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Usage
from crowdtally.errors import InputError
from crowdtally.formats.labels import read_groups
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    arrive,
    arrive_as_model,
    on_both,
    reopened,
    work,
)
from tests.campaign.small_review import IN_PAIRS, QUESTION, TITLES, add_searches

PROMPT = 'Screen each study.\n\nSay "Include" or "Exclude", and no more.'
USAGE = Usage(input_tokens=200, output_tokens=3, cost="0.0000004")


def rows(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def screened(make, tmp_path):
    """A model includes three of ten studies, skips one, and excludes six. A person reads one."""
    campaign = make([], questions=[QUESTION], work={"readings": 1})
    add_searches(campaign, tmp_path)
    model = arrive_as_model(campaign, "org/small", prompt=PROMPT)
    while (step := path.next_step(campaign, model)).stage == "reading":
        if step.title == TITLES[-1]:
            readings.skip(campaign, model, step.lease, "No such choice.", USAGE)
        else:
            answer = INCLUDE if step.title in TITLES[:3] else EXCLUDE
            readings.submit(campaign, model, step.lease, answer, usage=USAGE)
    work(campaign, arrive(campaign, "Ada"), EXCLUDE)
    return campaign


@on_both
def test_an_export_of_a_restored_backup_names_the_model_and_all_it_used(screened, tmp_path):
    back_up(screened, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored", database="sqlite")
    with open_campaign(tmp_path / "restored") as restored:
        export_campaign(restored, out := tmp_path / "out")
    used = {"input_tokens": "2000", "output_tokens": "30", "cost": "0.000004"}
    named = {"worker": "org/small", "group": "model", "model": "org/small"}
    assert rows(out, "models") == [
        named | {"readings": "9", "skipped": "1", "prompt": PROMPT} | used
    ]
    assert [skip["reason"] for skip in rows(out, "skips")] == ["No such choice."]
    assert read_groups(out / "groups.csv").sort("worker").rows() == [
        ("Ada", "", None, 0.06),
        ("org/small", "model", "org/small", 4e-7),
    ]
    listed = [(r["model"], r["input_tokens"], r["cost"]) for r in rows(out, "readings")]
    assert listed == [("org/small", "200", "0.0000004")] * 9 + [("", "", "")]
    assert [entry["reason"] for entry in rows(out, "ledger")] == ["model"] * 9 + ["regular"]


def test_results_say_what_no_person_read(screened, tmp_path):
    export_campaign(screened, out := tmp_path / "out")
    assert sorted(row["model-labelled"] for row in rows(out, "excluded")) == [""] + ["wholly"] * 6
    assert "crowdtally model-labelled: wholly" in (out / "included.ris").read_text("utf-8")
    methods = (out / "methods.txt").read_text("utf-8")
    assert (
        "One reviewer screened 1 record by title and abstract." in methods
        and "An automation tool (org/small) screened 9 records. The decisions on 9 records are "
        "model-labelled, with no reading by a person: 3 retained and 6 excluded."
        in methods
        and "automation tools decided 9 records, and those of reviewers 1." in methods
    )
    assert "by automation tools alone" in (out / "prisma.svg").read_text("utf-8")

    with reopened(screened, work={"readings": 1, "require_person": "exclusions"}) as strict:
        export_campaign(strict, out)
        assert [len(rows(out, name)) for name in ("excluded", "undecided")] == [1, 6]
        work(strict, arrive(strict, "Bo"), EXCLUDE)
        export_campaign(strict, out)
        table.write_items(strict, table.EVERY_ITEM, "added", False, tmp_path / "items.csv")
    assert "3 retained and 0 excluded" in (out / "methods.txt").read_text("utf-8")
    assert "automation tools alone" not in (out / "prisma.svg").read_text("utf-8")
    labelled = [row["model_labelled"] for row in rows(tmp_path, "items")]
    assert sorted(labelled) == [""] + ["partly"] * 6 + ["wholly"] * 3


def test_an_erased_model_loses_its_prompt_but_its_answers_stay_marked(screened, tmp_path):
    roster.erase(screened, 1)
    export_campaign(screened, out := tmp_path / "out")
    assert [(m["worker"], m["model"], m["prompt"]) for m in rows(out, "models")] == [
        ("erased-1", "org/small", "")
    ]


def test_people_in_a_group_called_model_are_not_exported_as_models(make, tmp_path):
    campaign = make(groups={"model": {}})
    work(campaign, arrive(campaign, "ann", roster.invite(campaign, "model").token))
    assert "models.csv" not in export_campaign(campaign, tmp_path / "out")
    assert [row["model"] for row in rows(tmp_path / "out", "groups")] == [""]


def test_in_pairs_a_model_is_no_second_reader_to_the_report_or_the_methods(make, tmp_path):
    campaign = make([], **IN_PAIRS)
    add_searches(campaign, tmp_path)
    for worker in (arrive_as_model(campaign), arrive(campaign)):
        work(campaign, worker, INCLUDE)
    with pytest.raises(InputError, match="No item has both"):
        report_html(campaign)
    export_campaign(campaign, tmp_path / "out")
    methods = (tmp_path / "out" / "methods.txt").read_text("utf-8")
    assert "One reviewer screened 10" in methods and "had no part in any decision" in methods
