"""A campaign runs on a kind of answer that the source has never heard of."""

import json

import polars as pl
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.results import table
from crowdtally.store import items
from crowdtally.store.outcome_table import Filter
from crowdtally.web.app import create_app
from tests.campaign.helpers import arrive, work
from tests.kinds.toy import write_items
from tests.web.hands import Mouse
from tests.web.sites import PASSWORD, serving

SETTINGS = """
title = "Dots"
most_dots = 9
survey.enabled = false
training.items = 1
gold = { share = 0.25, item_share = 0.3 }
work = { policy = "adaptive", readings = 5 }
"""


@pytest.fixture
def folder(cli, tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    (folder / "campaign.toml").write_text(SETTINGS)
    assert cli("add", folder, write_items(tmp_path / "cards.csv")).status == 0
    return folder


def count_the_dots(step):
    return {"count": len(step.payload["dots"])}


def test_a_simulated_crowd_is_trained_checked_stopped_and_paid(cli, folder, tmp_path):
    out = tmp_path / "out"
    crowd = ("--workers", 10, "--spammers", 1)
    run = cli("rehearse", folder, "--truth", tmp_path / "cards.csv", *crowd, "--out", out)
    found = json.loads((out / "rehearsal.json").read_text())
    assert run.status == 0 and all(found["rules"].values())
    assert found["quality"] >= 0.9 and 2 < found["readings_per_item"] < 4
    assert {"training", "gold", "minimum", "doubt"} <= {
        *pl.read_csv(out / "readings.csv")["reason"]
    }
    assert pl.read_csv(out / "counts.csv").height == found["readings"]


def test_a_program_sees_only_the_part_of_the_payload_that_is_presented(folder):
    with TestClient(create_app(folder), base_url="http://testserver/api/v1") as client:
        client.headers["Authorization"] = f"Bearer {client.post('workers').json()['token']}"
        client.post("consent")
        step = client.get("next").json()
        assert (step["most_dots"], list(step["payload"])) == (9, ["dots"])
        address, right = f"readings/{step['lease']}", len(step["payload"]["dots"])
        for wrong in ({"count": 10}, {"count": "many"}, {"spans": []}, {"count": 1, "tip": ""}):
            assert client.post(address, json=wrong).json()["error"] == "invalid"
        reply = client.post(address, json={"count": right + 2})
    assert [reply.json()[name] for name in ("kind", "score", "off_by")] == ["training", 0, 2]
    assert "hidden hand" not in reply.text


def test_a_worker_and_the_organiser_use_its_editor(folder, browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    with serving(folder) as site:
        page.goto(site.url)
        page.get_by_label("I agree").check()
        Mouse(page).button("Start")
        Mouse(page).button("Continue")
        page.keyboard.type(right := str(len(page.locator("#dots").inner_text())))
        page.reload()
        expect(page.get_by_label("How many?")).to_have_value(right)
        Mouse(page).button("Submit")
        expect(page.locator("#summary")).to_have_text("Off by 0.")

        page.goto(site.set_up_link())
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        Mouse(page).button("Save and sign in")
        card = table.list_items(site.campaign, Filter(role="regular")).rows[0]
        page.goto(f"{site.url}/organiser/items/{card.id}/mark")
        page.get_by_label("How many?").fill("8")
        Mouse(page).button("Save")
        expect(page.get_by_role("main")).to_contain_text("8 dots")
        assert site.item(card.name).gold == 8
        page.close()
    assert faults == []


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_payload_outlives_a_backup(cli, folder, tmp_path, database, request):
    place = database if database == "sqlite" else request.getfixturevalue("postgres")()
    cli("backup", folder, "--out", tmp_path / "backup.zip")
    cli("restore", tmp_path / "backup.zip", tmp_path / "again", "--database", place)
    with open_campaign(tmp_path / "again") as campaign:
        with campaign.database.read() as db:
            payloads = {item.name: item.payload for _, item in items.every(db)}
        assert payloads["card-02"] == {"dots": "•••", "drawn_by": "a hidden hand"}
        assert {f.score for f in work(campaign, arrive(campaign), count_the_dots)} == {1, None}


def test_an_item_may_not_come_again_with_another_payload(cli, folder, tmp_path):
    (tmp_path / "more.csv").write_text("item,dots\ncard-00,••\n", encoding="utf-8")
    assert "different content" in cli("add", folder, tmp_path / "more.csv").err


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("most_dots = 3", "Stored answers use the count 4"),
        ('labels = ["Disease"]', "Stored answers use the kind of answer 'counts'"),
        ('most_dots = 9\nlabels = ["Disease"]', "give either"),
        ('most_dots = 9\nlabels = ""', "give either"),
        ('labels = ""', "line 3: `labels` cannot be used: it should be a list"),
        ("most_dots = 9\nchoices = 3", "Did you mean `questions.choices`?"),
    ],
)
def test_settings_that_would_spoil_its_answers_are_refused(cli, folder, tmp_path, task, message):
    with open_campaign(folder) as campaign:
        work(campaign, arrive(campaign), count_the_dots)
    (folder / "campaign.toml").write_text(SETTINGS.replace("most_dots = 9", task))
    assert message in " ".join(cli("export", folder, "--out", tmp_path / "out").err.split())
