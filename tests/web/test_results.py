"""The table of items and the queue of conflicts, in a real browser."""

import codecs
import csv

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Remark
from tests.web.hands import Mouse, leaving
from tests.web.sites import Visitor, organiser
from tests.web.test_organiser import signed_in, tab

TITLES = ["Yoga for Sjögren's <b>syndrome</b>", "Walking after surgery", "Pilates at work", "Rest"]


@pytest.fixture
def site(serve, tmp_path):
    """Two screeners agree only on the last study."""
    site = serve("team-screening")
    (tmp_path / "found.csv").write_text("\n".join(["title", *TITLES]))
    with pytest.warns(match="no id"):
        add_items(site.campaign, tmp_path / "found.csv")
    question = site.campaign.settings.task.screening()
    for name in "first", "second":
        invitation = roster.invite(site.campaign, "").token
        worker, _ = joining.join(site.campaign, {"worker": name}, invitation)
        path.consent(site.campaign, worker)
        while (step := path.next_step(site.campaign, worker)).stage == "reading":
            choice = "Include" if name == "first" and step.title != "Rest" else "Exclude"
            answer = {"answers": {question.question: choice}}
            readings.submit(site.campaign, worker, step.lease, answer, Remark(note=f"<i>{name}"))
    return site


def test_conflicts_are_settled_or_skipped_in_turn(site, new_page):
    page = signed_in(site, new_page())
    mouse, main = Mouse(page), page.get_by_role("main")
    expect(main).to_contain_text("in conflict on 3 items")
    tab(page, "Queue")
    expect(page.get_by_role("rowheader")).to_contain_text(TITLES[:3])
    mouse.button("Settle them in turn")
    expect(main).to_contain_text("<i>second")
    with leaving(page):
        page.get_by_role("button", name="Skip").click()
    for title in TITLES[1:3]:
        expect(main).to_contain_text(title)
        page.keyboard.press("i")
        mouse.button("Save")
    expect(page.get_by_role("status")).to_have_text("Only those that you skipped are left.")
    mouse.button("Settle them in turn")
    expect(main).to_contain_text(TITLES[0])
    assert [site.item(title).role for title in TITLES] == ["regular", *["settled"] * 2, "regular"]


def test_the_table_is_searched_filtered_sorted_and_downloaded(site, new_page):
    page = signed_in(site, new_page(phone=True))
    tab(page, "Items")
    page.get_by_label("Id or words").fill("SJOGREN")
    Mouse(page).button("Search")
    expect(page.get_by_role("rowheader")).to_contain_text(TITLES[:1])
    page.get_by_label("Id or words").fill("")
    page.get_by_label("State").select_option("Undecided")
    Mouse(page).button("Search")
    with leaving(page):
        page.get_by_role("link", name="Item", exact=True).click()
    expect(page.get_by_role("rowheader")).to_contain_text(sorted(TITLES[:3]))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    with page.expect_download() as download:
        page.get_by_role("link", name="Download these").click()
    assert download.value.path().read_bytes().startswith(codecs.BOM_UTF8 + b"item,")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["title"] for row in csv.DictReader(file)] == sorted(TITLES[:3])


def test_only_the_organiser_gets_the_table_and_odd_filters_find_nothing(site):
    assert Visitor(site.url).get("/organiser/items.csv").url.path == "/organiser/sign-in"
    lead = organiser(site)
    for name in "search", "answer", "reason":
        page = lead.get("/organiser/items", params={name: "\0<script>x'"})
        assert "No item matches" in page.text and "<script>x" not in page.text
