"""A review lead's whole job in the browser, from an empty folder to the flow diagram.

It follows docs/guides/screen-in-browser.md. To take that guide's pictures again:

    CROWDTALLY_PICTURES=docs/images/screening pytest tests/web/test_whole_screening.py
"""

import csv
import os
import re
from collections import Counter
from pathlib import Path

import rispy
from PIL import Image
from playwright.sync_api import expect

from tests.web.hands import Mouse, leaving
from tests.web.sites import serving
from tests.web.test_organiser import signed_in, tab

SAMPLES = Path(__file__).parents[2] / "docs" / "samples"
RECORDS, STUDIES, RELEVANT = 53, 36, 8
"""The three searches have 36 studies between them. One also comes as a meeting's abstract."""


def picture(page, name, height=900):
    if folder := os.environ.get("CROWDTALLY_PICTURES"):
        page.set_viewport_size({"width": 1200, "height": height})
        page.mouse.move(0, 0)
        page.screenshot(path=Path(folder, f"{name}.png"))


def key_of(title):
    return re.sub(r"\W", "", title).lower()


def relevant_titles():
    with (SAMPLES / "truth.csv").open() as file:
        truth = dict(csv.reader(file))
    studies = rispy.load(SAMPLES / "search.ris", encoding="utf-8")
    return {key_of(study["title"]) for study in studies if truth[study["id"]] == "Include"}


def title_on(page):
    return key_of(page.locator(".text .title").text_content())


def answer(page, *keys):
    with leaving(page):
        for key in (*keys, "Enter"):
            page.keyboard.press(key)


def has_item(page):
    if is_open := page.locator("form[data-draft]").count():
        expect(page.locator("fieldset.current")).to_be_visible()
    return is_open


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()


def set_up(page):
    picture(page, "templates", 560)
    with leaving(page):
        page.get_by_role("region", name=re.compile("team", re.I)).get_by_role("button").click()
    page.get_by_label("Title", exact=True).fill("Exercise for back pain")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("Saved")
    with leaving(page):
        page.get_by_role("navigation", name="Settings").get_by_text("Instructions").click()
    text = page.get_by_role("textbox")
    text.fill("Include **randomised trials** of exercise.\n\n" + text.input_value())
    expect(page.locator("strong", has_text="randomised trials").first).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("Saved")
    picture(page, "set-up")


def upload(page):
    tab(page, "Items", "Upload")
    page.locator("#files").set_input_files(sorted((SAMPLES / "searches").iterdir()))
    expect(page.get_by_role("heading", name="Check before adding")).to_be_visible(timeout=120_000)
    sources = [field.input_value() for field in page.get_by_label("Source", exact=True).all()]
    assert sources == ["Embase", "PubMed", "Scopus"]
    picture(page, "upload", 800)
    page.get_by_role("button", name="Add to the campaign").click()
    page.get_by_role("link", name="Decide 1 doubtful pair").click(timeout=120_000)
    expect(page.get_by_role("main")).to_contain_text("Made-up Congress")
    picture(page, "duplicates")
    Mouse(page).button("Same study")


def screen(page, decide):
    page.get_by_label("I have read this").check()
    Mouse(page).button("Start")
    expect(page.get_by_role("main")).to_contain_text("Include randomised trials of exercise.")
    Mouse(page).button("Continue")
    seen = []
    while has_item(page):
        seen.append(title_on(page))
        answer(page, *decide(seen[-1]))
    return seen


def test_from_search_files_to_the_flow_diagram(tmp_path, new_page):
    relevant = relevant_titles()
    with serving(tmp_path / "review") as site:
        lead = signed_in(site, new_page())
        mouse = Mouse(lead)
        set_up(lead)
        upload(lead)

        tab(lead, "Workers", "Links")
        lead.get_by_label("A colleague's name").fill("Second screener")
        mouse.button("Add to the team")
        colleague = new_page(phone=True)
        colleague.goto(lead.get_by_label("The link for Second screener").input_value())
        mouse.button("Screen as yourself")
        found = []

        def own_answer(title):
            """Right on all but the second relevant study, which the colleague will miss too."""
            if title not in relevant:
                return "e", "1"
            found.append(title)
            if len(found) == 1:
                lead.keyboard.press("i")
                picture(lead, "screen", 480)
            return "e" if len(found) == 2 else "i"

        order = screen(lead, own_answer)
        assert (len(set(order)), len(found)) == (STUDIES, RELEVANT)
        assert sum(map(order.index, found)) / RELEVANT < STUDIES / 2, "the likeliest come first"
        _, missed, disputed, *_ = found
        unsure = next(title for title in order if title not in relevant)
        slips = {missed: "e", disputed: "e", unsure: "m"}
        screen(colleague, lambda title: slips.get(title, "i" if title in relevant else "e"))

        lead.goto(f"{site.url}/organiser/queue")
        expect(lead.get_by_role("rowheader")).to_have_count(2)
        mouse.button("Settle them in turn")
        picture(lead, "conflict", 660)
        while has_item(lead):
            answer(lead, "i" if title_on(lead) in relevant else "e")
        tab(lead, "Items")
        picture(lead, "items", 760)
        lead.get_by_label("Answer").select_option("Include")
        mouse.button("Search")
        expect(lead.get_by_role("rowheader")).to_have_count(RELEVANT - 1)

        tab(lead, "Results", "Audit")
        mouse.button("Start screening")
        while not lead.get_by_role("heading", name="You can stop").count():
            if has_item(lead):
                answer(lead, "i" if title_on(lead) in relevant else "e")
            else:
                mouse.button(re.compile("Read the"))
        picture(lead, "audit", 940)

        tab(lead, "Results", "Export")
        picture(lead, "export", 1400)
        included = rispy.load(downloaded(lead, "Included, as RIS"), encoding="utf-8-sig")
        with downloaded(lead, "Excluded, as CSV").open(encoding="utf-8-sig") as file:
            excluded = list(csv.DictReader(file))
        diagram = downloaded(lead, "Download SVG").read_text(encoding="utf-8")
        assert Image.open(downloaded(lead, "Download PNG")).width > 1500
        methods = downloaded(lead, "Download text").read_text(encoding="utf-8")

    titles = {key_of(each.get("title") or each["primary_title"]) for each in included}
    assert titles == set(found), "the audit found the study that both readers missed"
    assert all(each.get("authors") or each["first_authors"] for each in included)
    assert Counter(row["decision"] for row in excluded) == {"Exclude": STUDIES - RELEVANT}
    assert {row["reason"] for row in excluded} == {"Wrong population"}
    counts = set(map(int, re.findall(r"n\s=\s(\d+)", diagram)))
    assert {RECORDS, 24, 19, 10, RECORDS - STUDIES, STUDIES, STUDIES - RELEVANT, RELEVANT} <= counts
    assert f"{RECORDS} records" in methods and f"retained {RELEVANT} records" in methods
