"""A campaign that ranks: its first pairs, its sides, the pairs that it makes, and its pages."""

import json
import re
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.fitting.matching import policy_of
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.pairs.task.entries import Entry, first_pairs, ids_of
from crowdtally.store import items
from tests.campaign.helpers import arrive, work
from tests.web.sites import Site, organiser, serving

SETTINGS = """
title = "Sizes"
comparison = "Which is <larger>?"
survey.enabled = false
training.items = 0
gold = { share = 0.1, item_share = 1.0 }
work = { policy = "adaptive", readings = 5, show_others = false }
adaptive = { min_readings = 1, audit_share = 0 }
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    (folder / "campaign.toml").write_text(SETTINGS)
    return folder


def sizes(file, numbers):
    file.write_text("item,text\n" + "".join(f"n{n},size {n}\n" for n in numbers))
    return file


def stored(folder):
    with open_campaign(folder) as campaign, campaign.database.read() as db:
        return [item for _, item in items.every(db)]


def larger(step):
    return {"better": max(step.payload["entries"], key=lambda e: int(e["text"].split()[1]))["key"]}


@pytest.mark.parametrize(("count", "partners"), [(2, 4), (5, 4), (40, 2), (41, 3), (200, 6)])
def test_the_first_pairs_join_every_entry_in_any_order(count, partners):
    entries = [Entry(str(n), text="x") for n in range(count)]
    pairs = {ids_of(item) for item in first_pairs(entries, partners)}
    assert pairs == {ids_of(item) for item in first_pairs(entries[::-1], partners)}
    reached = {"0"}
    for _ in range(count):
        reached |= {each for pair in pairs if reached & {*pair} for each in pair}
    assert len(reached) == count
    assert 2 * len(pairs) / count == pytest.approx(min(partners, count - 1), rel=0.1)


def test_one_reader_ranks_two_lists_as_one_with_pairs_that_the_campaign_makes(
    cli, folder, tmp_path
):
    for name, numbers in ("low.csv", range(8)), ("high.csv", range(8, 16)):
        assert cli("add", folder, sizes(tmp_path / name, numbers)).status == 0
    first = len(stored(folder))
    with open_campaign(folder) as campaign:
        for leaver in "bcdef":
            work(campaign, arrive(campaign, leaver), larger, limit=1)
        worker = arrive(campaign, "ada")
        refit(campaign)  # As a server would, or the next one would look overdue.
        while work(campaign, worker, larger):
            assert path.next_step(campaign, worker).reason == "refit"
            refit(campaign)
        assert path.next_step(campaign, worker).stage == "end"
        with campaign.database.read() as db:
            evidence = load_evidence(db, campaign.settings)
        policy = replace(policy_of(campaign.settings), max_readings=1)  # Nothing is asked again.
        assert campaign.settings.task.fit(evidence).further_items(policy) == []
    made = stored(folder)
    assert first < len(made) == len({frozenset(ids_of(item)) for item in made}) < 16 * 15 / 2
    merge = cli("export", folder, "--out", tmp_path / "out").out.split("crowdtally ")[-1].split()
    assert cli(*merge).status == 0
    ranked = pl.read_csv(tmp_path / "out/merged/items.csv")
    assert ranked["piece"].max() == 1
    assert ranked.select(pl.corr("score", pl.col("item").str.slice(1).cast(int))).item() > 0.97


def test_a_newcomer_gets_gold_and_then_work_without_waiting_for_a_refit(tmp_path):
    with create_campaign(tmp_path, "pairs") as campaign:
        refit(campaign)
        worker, _ = Site("", campaign).qualified("ada")

        def shorter(step):
            return {"better": min(step.payload["entries"], key=lambda e: len(e["text"]))["key"]}

        roles = [feedback.role for feedback in work(campaign, worker, shorter)]
    assert roles[4] == "gold" and roles.count("regular") == 12


def test_each_reader_gets_sides_of_their_own_and_the_export_has_them(cli, folder, tmp_path):
    cli("add", folder, sizes(tmp_path / "list.csv", range(2)))
    (folder / "campaign.toml").write_text(
        SETTINGS.replace('"adaptive", readings = 5', '"fixed", readings = 30')
    )
    shown = {}
    with open_campaign(folder) as campaign:
        for name in map(str, range(30)):
            step = path.next_step(campaign, worker := arrive(campaign, name))
            assert path.next_step(campaign, worker).payload == step.payload
            assert "n0" not in step.model_dump_json()
            left = step.payload["entries"][0]
            feedback = readings.submit(campaign, worker, step.lease, {"better": left["key"]})
            assert feedback.payload == step.payload
            shown[name] = left["text"].replace("size ", "n")
    assert len(Counter(shown.values())) == 2
    cli("export", folder, "--out", tmp_path / "out")
    rows = pl.read_csv(tmp_path / "out/pairs.csv", infer_schema=False)
    assert dict(rows["worker", "left"].rows()) == dict(rows["worker", "label"].rows()) == shown


@pytest.mark.parametrize(
    ("gold", "pairs"),
    [
        ("item,label\nn1,1\nn2,2\nn30,30\nn31,31\n", {("n30", "n1"), ("n31", "n2")}),
        ("left,right,label\nn3,n20,n20\nn39,n0,n39\n", {("n20", "n3"), ("n39", "n0")}),
    ],
)
def test_gold_becomes_pairs_of_its_own(cli, folder, tmp_path, gold, pairs):
    (tmp_path / "gold.csv").write_text(gold)
    cli("add", folder, sizes(tmp_path / "list.csv", range(40)), "--gold", tmp_path / "gold.csv")
    known = [item for item in stored(folder) if item.role == "gold"]
    assert {ids_of(i)[:: 1 if i.gold["better"] == "first" else -1] for i in known} == pairs


def test_ready_pairs_keep_their_context_and_are_never_recombined(cli, folder, tmp_path):
    (file := tmp_path / "pairs.csv").write_text(
        "prompt,model_a,model_b,response_a,response_b,winner\n"
        "One?,x,y,size 1,size 2,\nTwo?,x,y,size 4,size 3,\nThree?,y,z,size 6,size 5,model_a\n"
    )
    assert cli("add", folder, file).status == 0
    with open_campaign(folder) as campaign:
        work(campaign, arrive(campaign), larger)
        refit(campaign)
    file.write_text(
        "prompt,model_a,model_b,response_a,response_b,winner_model_a,winner_model_b\n"
        "One?,x,y,size 1,size 2,0,0\nFour?,x,y,size 7,size 8,0,1\n"
    )
    assert cli("add", folder, file).status == 0
    assert sorted((item.text, ids_of(item), item.gold) for item in stored(folder)) == [
        ("Four?", ("x", "y"), {"better": "second"}),
        ("One?", ("x", "y"), None),
        ("Three?", ("y", "z"), {"better": "first"}),
        ("Two?", ("x", "y"), None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,text\nn0,another\nn9,size 9\n", "n0 already stands for an entry with different"),
        ("item,text\nn7,size 7\n", "only one entry"),
        ("item,text,score\nn7,a,1\nn8,b,high\n", "'high' under 'score' is not a number"),
    ],
)
def test_a_list_that_cannot_be_ranked_is_refused(cli, folder, tmp_path, text, message):
    cli("add", folder, sizes(tmp_path / "list.csv", range(3)))
    (tmp_path / "more.csv").write_text(text)
    run = cli("add", folder, tmp_path / "more.csv")
    assert run.status == 2 and message in run.err and len(stored(folder)) == 3


def test_a_rehearsal_ranks_well_and_stops(cli, folder, tmp_path):
    (truth := tmp_path / "truth.csv").write_text(
        "item,label\n" + "".join(f"n{n},{n}\n" for n in range(16))
    )
    cli("add", folder, sizes(tmp_path / "list.csv", range(16)), "--gold", truth)
    run = cli("rehearse", folder, "--truth", truth, "--workers", 6, "--out", tmp_path / "out")
    found = json.loads((tmp_path / "out/rehearsal.json").read_text())
    assert run.status == 0 and all(found["rules"].values())
    assert found["quality"] > 0.85 and 60 < found["readings"] < 400


def test_two_pictures_are_compared_by_key_and_by_touch(cli, folder, tmp_path, browser):
    (pictures := tmp_path / "pictures").mkdir()
    for width in 100, 200, 300:
        Image.new("RGB", (width, 100), "teal").save(pictures / f"{width}.png")
    assert cli("add", folder, pictures).status == 0
    context = browser.new_context(has_touch=True, viewport={"width": 390, "height": 740})
    with serving(folder) as site, context:
        page = context.new_page()
        worker, token = joining.join(site.campaign, {"worker": "ada"})
        path.consent(site.campaign, worker)
        page.goto(f"{site.url}/resume/{token}")
        for way in "key", "touch":
            expect(page.get_by_role("group", name="Which is <larger>?")).to_be_visible()
            page.wait_for_function("() => [...document.images].every((i) => i.naturalWidth)")
            widths = page.locator(".picture").evaluate_all("all => all.map((i) => i.naturalWidth)")
            place = widths.index(max(widths))
            if way == "key":
                page.keyboard.press(str(place + 1))
                page.reload()
            else:
                page.wait_for_timeout(600)
                page.locator(".entry").nth(place).tap()
            expect(page.get_by_role("radio", name=f"Option {place + 1}")).to_be_checked()
            with page.expect_navigation():
                page.get_by_role("button", name="Submit").click()
        visitor = organiser(site)
        addresses = re.findall(
            r'class="picture" src="(.*?)"', visitor.get("/organiser/items/1").text
        )
        assert len({visitor.get(address).content for address in addresses}) == 2
        assert visitor.get("/organiser/items/1/image?number=2").status_code == 404
    cli("export", folder, "--out", tmp_path / "out")
    rows = pl.read_csv(tmp_path / "out/pairs.csv", infer_schema=False)[
        "left", "right", "label"
    ].rows()
    assert len(rows) == 2 and all(label == max(left, right) for left, right, label in rows)
