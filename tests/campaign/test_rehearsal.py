"""`rehearse`, and the auditor that checks its files."""

import json
from random import Random

import polars as pl
import pytest

from crowdtally import notices
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview
from crowdtally.data.items import Item
from crowdtally.rehearsal.rehearse import rehearse
from crowdtally.rehearsal.rules import check_rules
from tests.campaign.helpers import QUESTIONS, arrive, documents, span_campaign, work


def test_a_span_campaign_is_rehearsed_and_left_alone(cli, tmp_path):
    folder, corpus = span_campaign(cli, tmp_path, "\nreadings = 15", "\nreadings = 5")
    out = tmp_path / "out"
    run = cli("rehearse", folder, "--truth", corpus, "--workers", 10, "--spammers", 1, "--out", out)
    assert run.status == 0 and "1 of 1 guessers" in run.out
    found = json.loads((out / "rehearsal.json").read_text())
    assert (
        all(found["rules"].values()) and found["readings_per_item"] == 5 and found["quality"] > 0.75
    )
    assert json.loads((out / "summary.json").read_text())["scores"]
    assert "workers are simulated" in (out / "report.html").read_text(encoding="utf-8")
    assert found["saving"] is None
    assert "so it saves nothing" in (out / "report.html").read_text(encoding="utf-8")
    with open_campaign(folder) as campaign:
        assert Overview(campaign).funnel[0] == ("Arrived", 0)


def test_branching_questions_are_rehearsed_adaptively_and_repeatably(make, tmp_path):
    paths = [
        {"shape": "Smooth"},
        {"shape": "Disk", "edge": "Yes"},
        {"shape": "Disk", "edge": "No", "bar": "No"},
    ]
    truth = {f"g{n}": Random(n).choice(paths) for n in range(20)}
    rows = [(item, q, label) for item, answers in truth.items() for q, label in answers.items()]
    pl.DataFrame(rows, ["item", "question", "label"], orient="row").write_csv(
        tmp_path / "truth.csv"
    )
    results = []
    for name, order in (("a", sorted), ("b", reversed)):
        campaign = make(
            [Item(item, text=item) for item in order(truth)],
            questions=QUESTIONS,
            work={"policy": "adaptive"},
            pay={"budget": 8},
            groups={"expert": {"reading": 0.2}},
            recruiting={"sitting_readings": 4, "invitation_only": True},
        )
        results.append(rehearse(campaign, tmp_path / "truth.csv", tmp_path / name, workers=10))
    assert all(results[0].rules.values()) and 2 < results[0].readings_per_item < 8
    for file in ("readings.csv", "labels.csv", "ledger.csv", "items.csv"):
        assert (tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes()


@pytest.mark.parametrize(
    ("file", "old", "new", "rule"),
    [
        ("readings", ",regular1,", ",regular0,", "twice"),
        ("readings", ",regular1,", ",regular0,", "more than 1"),
        ("readings", ",regular1,", ",other,", "at least 1"),
        ("readings", ",training0,", ",other,", "same training"),
        ("readings", ",gold,1.0,", ",regular,,", "are gold"),
        ("readings", ",gold,1.0,", ",gold,0.4,", "blocked"),
        ("roster", "active", "blocked", "blocked"),
        ("ledger", "gold,0.06", "gold,0.12", "ledger"),
    ],
)
def test_the_auditor_notices_a_broken_rule(make, tmp_path, file, old, new, rule):
    items, out = documents(8, gold=3, training=1), tmp_path / "out"
    campaign = make(items, work={"readings": 1}, gold={"share": 0.5})
    work(campaign, arrive(campaign))
    export_campaign(campaign, out)
    assert all(check_rules(out, campaign.settings, items).values())
    (out / f"{file}.csv").write_text((out / f"{file}.csv").read_text().replace(old, new))
    broken = [name for name, held in check_rules(out, campaign.settings, items).items() if not held]
    assert any(rule in name for name in broken)


def test_a_rehearsal_counts_more_items_than_a_page_would_wait_for(make, tmp_path, monkeypatch):
    monkeypatch.setattr("crowdtally.campaign.results.outcomes._BATCH", 2)
    monkeypatch.setattr("crowdtally.campaign.results.outcomes._BRIEF_BATCHES", 1)
    names = [f"i{n}" for n in range(12)]
    pl.DataFrame({"item": names, "label": "Yes"}).write_csv(tmp_path / "truth.csv")
    asked = [{"name": "q", "text": "?", "choices": ["Yes", "No"]}]
    campaign = make([Item(n, text=n) for n in names], questions=asked, work={"readings": 2})
    with notices.collecting(quiet=True):
        found = rehearse(campaign, tmp_path / "truth.csv", tmp_path / "out", workers=3)
    assert (found.readings, found.readings_per_item, found.unfinished) == (24, 2, 0)
