"""A worker's six steps, in a real browser."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign import overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import ReadingStep
from tests.web.hands import Finger, Keyboard, Mouse, document_text, leaving, marks
from tests.web.sites import AWKWARD, marking


def awkward_site(serve):
    """Two training documents, three gold and six ordinary, all of which one worker has read."""
    site = serve("disease-mentions", [AWKWARD.format(n) for n in range(11)], gold={"share": 0.5})
    for n in range(5):
        site.set_gold(f"doc-{n:02}", ["cystic fibrosis", "CF"], "training" if n < 2 else "gold")
    earlier, _ = site.qualified("earlier-worker")
    while isinstance(step := path.next_step(site.campaign, earlier), ReadingStep):
        answer = {"spans": marking(step.text, "cystic fibrosis", "CF")}
        readings.submit(site.campaign, earlier, step.lease, answer)
    return site


@pytest.mark.parametrize("hand", [Mouse, Finger, Keyboard])
def test_from_consent_to_a_polite_block(serve, new_page, hand):
    site, page = awkward_site(serve), new_page(hand.phone)
    hand, heading = hand(page), page.get_by_role("heading", level=1)

    page.goto(f"{site.url}/?worker=<i>ada</i>")
    expect(page.get_by_text("You are joining as <i>ada</i>")).to_be_visible()
    hand.choose(page.get_by_role("checkbox"))
    hand.button("Start")
    expect(page.locator(".example")).to_have_count(7)
    hand.button("Go to the quiz")

    for number, right in enumerate(site.quiz_key):
        given = right if number >= 2 else not right
        hand.choose(page.get_by_role("group").nth(number).get_by_label(str(given), exact=True))
    hand.button("Check my answers")
    expect(heading).to_have_text("You passed, with 80%")
    hand.button("Continue")

    hand.choose(page.get_by_label("25 to 34"))
    hand.button("Continue")

    expect(heading).to_have_text("Training 1 of 2")
    expect(page.get_by_role("application")).to_contain_text("<script>alert`1`</script>")
    hand.sweep("cystic", "fibrosis")
    hand.toggle("then")
    hand.toggle("gout")
    hand.toggle("then")
    assert marks(page) == ["cystic fibrosis", "gout"]
    hand.button("Submit")
    expect(page.locator(".figure")).to_have_text("0.50")
    for verdict, text in ("right", "cystic fibrosis"), ("missed", "CF"), ("wrong", "gout"):
        expect(page.locator(f".text mark.{verdict}")).to_have_text(text)
        expect(page.locator(f".text .tag.{verdict}")).to_contain_text(verdict)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    hand.button("Continue")

    seen, warnings = [], []
    while page.locator("form.highlighter").count():
        seen.append(document_text(page))
        hand.button("Nothing to mark")
        if heading.inner_text() == "What others said":
            expect(page.locator(".text mark")).to_have_text(["cystic fibrosis", "CF"])
            assert "earlier-worker" not in page.content()
        else:
            expect(page.locator(".figure")).to_have_text("0.00")
            warnings += page.locator("#warning").all_inner_texts()
        hand.button("Continue")

    expect(heading).to_have_text("Thank you for your time")
    expect(page.get_by_role("main")).to_contain_text("below 0.50 on 3 of them in a row")
    told = ["the next 2 checks too", "the next check too", "cannot offer you more of this work"]
    assert all(words in warning for words, warning in zip(told, warnings, strict=True))
    (ada,) = roster.list_workers(site.campaign, "ada").rows
    assert (ada.status, ada.gold_readings, ada.readings) == ("blocked", 3, len(set(seen)) + 1)
    assert ada.readings > 5
    expect(page.get_by_role("main")).to_contain_text(f"${0.06 * (ada.readings + 1):.2f}")
    first = site.item("doc-00")
    assert first.readings[-1]["answer"] == marking(first.text, "cystic fibrosis", "gout")
    survey = overview.survey_summary(site.campaign)
    assert (dict(survey["age"][0])["25 to 34"], survey["gender"][1]) == (1, 2)


def test_an_example_plays_and_ends_with_its_marks_shown(serve, new_page):
    page = new_page()
    page.goto(f"{serve().url}/instructions")
    example = page.locator(".example").first
    expect(example.locator("mark.pending").last).to_be_attached()
    expect(example.locator("mark.pending")).to_have_count(0)
    expect(example.locator("mark")).to_have_text(["cystic fibrosis", "CF", "CF"])


def test_branching_questions_by_their_shortcuts(serve, new_page):
    site, page = serve("galaxy-questions"), new_page()
    page.goto(site.qualified("ada")[1])
    asked, submit = page.get_by_role("group"), page.get_by_role("button", name="Submit")
    assert page.locator(".picture").evaluate("image => image.naturalWidth") > 0
    expect(asked).to_have_count(1)
    page.keyboard.type("dny")
    expect(asked).to_have_count(4)
    expect(submit).to_be_disabled()

    page.reload()
    expect(page.get_by_role("radio", checked=True)).to_have_count(3)
    page.get_by_role("radio", name="Smooth").click()
    expect(asked).to_have_count(1)
    expect(submit).to_be_enabled()

    page.keyboard.type("dnyy")
    page.keyboard.press("Backspace")
    page.keyboard.type("n")
    with leaving(page):
        page.keyboard.press("Enter")
    expect(page.locator(".badge.bad")).to_have_count(2)
    (reading,) = site.item("sample-01").readings
    assert reading["answer"] == {
        "shape": "Disk",
        "edge_on": "No",
        "bar": "Yes",
        "spiral": "No",
    }
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Training 2 of 4")


BROKEN = "𝛼 <b>Aims</b><br />Cystic fibrosis.<BR>Gout"


def assert_breaks_are_lines(page):
    text = page.locator(".text")
    expect(text).to_contain_text("<b>Aims</b>")
    expect(text).not_to_contain_text("<br", ignore_case=True)
    assert len(text.inner_text().strip().splitlines()) == 3


def test_a_line_break_in_a_document_keeps_the_offsets_exact(serve, new_page):
    site, page = serve("disease-mentions", [BROKEN]), new_page()
    page.goto(site.qualified("ada")[1])
    assert_breaks_are_lines(page)
    Mouse(page).sweep("Cystic", "fibrosis")
    Mouse(page).toggle("Gout")
    Mouse(page).button("Submit")
    assert_breaks_are_lines(page)
    item = site.item("doc-00")
    assert item.text == BROKEN
    assert item.readings[0]["answer"] == marking(BROKEN, "Cystic fibrosis", "Gout")


def test_a_line_break_in_an_abstract_is_shown_as_one(serve, new_page):
    site, page = serve("citation-screening", [BROKEN]), new_page()
    page.goto(site.qualified("ada")[1])
    assert_breaks_are_lines(page)
