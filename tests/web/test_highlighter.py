"""An answer on its way from the highlighter, in Chromium. Its controls are tested in `editors`."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.people import roster
from tests.web.hands import Mouse, centre, marks
from tests.web.sites import AWKWARD, marking

TEXT = AWKWARD.format(1)


@pytest.fixture
def reading(serve, new_page):
    """Open a worker's page on one document."""

    def start():
        site, page = serve("disease-mentions", [TEXT]), new_page()
        page.goto(site.qualified("ada")[1])
        return site, page

    return start


def test_marks_outlive_a_reload_and_a_dropped_connection(reading):
    site, page = reading()
    Mouse(page).sweep("cystic", "fibrosis")
    page.reload()
    assert marks(page) == ["cystic fibrosis"]
    page.context.set_offline(True)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.get_by_text("You are the first")).to_be_visible()
    assert site.item("doc-00").readings[0]["answer"] == marking(TEXT, "cystic fibrosis")
    assert page.evaluate("localStorage.length") == 0


def test_an_answer_whose_reply_was_lost_is_stored_and_paid_once(reading):
    site, page = reading()
    page.route("**/work/readings/*", lambda route: route.fetch() and route.abort(), times=1)
    Mouse(page).toggle("gout")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("You are the first")).to_be_visible()
    (ada,) = roster.list_workers(site.campaign).rows
    assert (ada.readings, float(ada.earned)) == (1, 0.12)


def test_a_second_tab_cannot_change_the_answer(reading):
    site, page = reading()
    other = page.context.new_page()
    other.goto(page.url)
    Mouse(other).button("Nothing to mark")
    Mouse(page).toggle("gout")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be changed")
    assert site.item("doc-00").readings[0]["answer"] == []
    Mouse(page).button("Reload")
    expect(page.get_by_text("You are the first")).to_be_visible()


def test_a_double_click_on_submit_does_not_skip_the_feedback(reading):
    _, page = reading()
    Mouse(page).toggle("gout")
    Mouse(page).button("Submit")
    page.mouse.move(*centre(page.get_by_role("link", name="Continue")))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    Mouse(page).button("Finish for now")
    expect(page.get_by_role("heading", level=1)).to_have_text("Thank you for your work")
