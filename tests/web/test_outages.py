"""A network, a server or a picture that fails, in a real browser."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign import overview
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from tests.web.hands import Mouse, marks
from tests.web.sites import marking

TEXT = "A case of gout."
GOUT = marking(TEXT, "gout")
ANSWERS = "**/work/readings/*"
LAPSING = {"lease_minutes": 1e-6}
HOOKS = """
<p data-unless-draft>Afresh</p>
<p data-if-draft hidden><a href="/work" data-discard-draft>Discard</a></p>
"""


@pytest.fixture
def unsent(serve, new_page):
    """Have Ada submit an answer while the network is down, and leave the page."""

    def start(documents=(TEXT,), **changes):
        site, page = serve("disease-mentions", documents, **changes), new_page()
        ada, link = site.qualified("ada")
        page.goto(link)
        Mouse(page).toggle("gout")
        page.context.set_offline(True)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_role("alert")).to_contain_text("No connection")
        # Chromium can drop its offline mode while it leaves a page, and so let a retry through.
        page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
        page.goto("about:blank")
        page.context.set_offline(False)
        return site, page, ada, link

    return start


def answers(site):
    return [reading["answer"] for reading in site.item("doc-00").readings]


@pytest.mark.parametrize(("work", "paused"), [({}, False), (LAPSING, False), (LAPSING, True)])
def test_an_unsent_answer_is_sent_after_a_reload(unsent, work, paused):
    site, page, _, _ = unsent(work=work)
    overview.set_paused(site.campaign, paused)
    page.goto(f"{site.url}/work")
    expect(page.get_by_text("You are the first")).to_be_visible()
    assert answers(site) == [GOUT]
    assert page.evaluate("localStorage.length") == 0


def test_an_answer_that_had_arrived_does_not_go_to_the_next_item(unsent):
    site, page, ada, _ = unsent([TEXT, TEXT], work={"show_others": False})
    readings.submit(site.campaign, ada, path.next_step(site.campaign, ada).lease, {"spans": GOUT})
    with page.expect_response(ANSWERS), page.expect_event("load"):
        page.goto(f"{site.url}/work")
    expect(page.locator("[data-part=count]")).to_have_text("No marks")
    expect(page.get_by_role("heading", level=1)).to_have_text("Item 2")
    assert [(worker.readings, float(worker.earned)) for worker in site.workers()] == [(1, 0.12)]


def test_an_unsent_answer_waits_for_its_own_worker(unsent):
    site, page, _, link = unsent()
    page.goto(site.qualified("bo")[1])
    expect(page.get_by_text("Somebody else was signed in here")).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert (marks(page), answers(site)) == ([], [])
    page.goto(link)
    expect(page.get_by_text("You are the first")).to_be_visible()
    assert {worker.name: worker.readings for worker in site.workers()} == {"ada": 1, "bo": 0}


def test_a_worker_is_told_when_an_unsent_answer_comes_too_late(unsent):
    site, page, _, _ = unsent(work=LAPSING | {"readings": 1})
    bo, _ = site.qualified("bo")
    readings.submit(site.campaign, bo, path.next_step(site.campaign, bo).lease, {"spans": []})
    page.goto(f"{site.url}/work")
    expect(page.get_by_role("dialog")).to_contain_text("The time for this item ran out")
    page.get_by_role("button", name="Carry on").click()
    page.reload()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert answers(site) == [[]]


def test_an_unsent_answer_can_be_taken_back_and_changed(unsent):
    site, page, _, _ = unsent()
    page.route(ANSWERS, lambda route: route.abort())
    page.goto(f"{site.url}/work")
    expect(page.get_by_role("dialog")).to_contain_text("No connection")
    page.get_by_role("button", name="Do not send it").click()
    expect(page.get_by_role("application")).to_be_focused()
    page.unroute(ANSWERS)
    Mouse(page).toggle("case")
    Mouse(page).button("Submit")
    assert answers(site) == [marking(TEXT, "case", "gout")]


def test_a_page_can_tell_of_a_restored_draft_and_discard_it(serve, new_page):
    def with_hooks(route):
        response = route.fetch()
        route.fulfill(response=response, body=response.text().replace("</main>", HOOKS + "</main>"))

    site, page = serve("disease-mentions", [TEXT]), new_page()
    page.goto(site.qualified("ada")[1])
    page.route("**/work", with_hooks)
    Mouse(page).toggle("gout")
    page.reload()
    expect(page.get_by_text("Afresh")).to_be_hidden()
    Mouse(page).button("Discard")
    assert marks(page) == []
    expect(page.get_by_text("Afresh")).to_be_visible()
    expect(page.get_by_text("Discard")).to_be_hidden()


def test_a_fault_in_the_server_is_told_as_that(serve, new_page, monkeypatch):
    site, page = serve("disease-mentions", [TEXT]), new_page()
    page.goto(site.qualified("ada")[1])
    with monkeypatch.context() as broken:
        broken.setattr(readings, "submit", lambda *_: 1 / 0)
        page.get_by_role("button", name="Nothing to mark").click()
        expect(page.get_by_role("alert")).to_contain_text("The server has a fault")
    expect(page.get_by_text("You are the first")).to_be_visible()
    with monkeypatch.context() as broken:
        broken.setattr(readings, "pending_feedback", lambda *_: 1 / 0)
        page.reload()
    Mouse(page).button("Try again")
    expect(page.get_by_text("You are the first")).to_be_visible()


def test_a_refusal_keeps_the_marks_and_the_focus(serve, new_page):
    site, page = serve("disease-mentions", [TEXT]), new_page()
    ada, link = site.qualified("ada")
    page.goto(link)
    Mouse(page).toggle("gout")
    joining.stop_sitting(site.campaign, ada)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("on another device")
    expect(page.get_by_role("application")).to_be_focused()
    Mouse(page).button("Reload")
    Mouse(page).button("Do some more")
    assert marks(page) == ["gout"]


def test_the_wait_page_outlives_an_outage(serve, new_page):
    site, page = serve(), new_page()
    link = site.qualified("ada")[1]
    overview.set_paused(site.campaign, True)
    page.clock.install()
    page.goto(link)
    page.context.set_offline(True)
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("status")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.get_by_text("No connection")).to_have_count(0)
    expect(page.get_by_role("heading", name="The work is paused")).to_be_focused()
    overview.set_paused(site.campaign, False)
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("heading", level=1)).to_have_text("Training 1 of 4")


def test_a_picture_that_fails_is_not_answered_unseen_and_can_be_tried_again(serve, new_page):
    site, page = serve("galaxy-questions"), new_page()
    page.route("**/image", lambda route: route.abort(), times=1)
    page.goto(site.qualified("ada")[1])
    expect(page.get_by_text("The picture did not load")).to_be_visible()
    page.get_by_role("radio", name="Smooth").click()
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Nothing was sent")).to_be_visible()
    assert site.item("sample-01").readings == []
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".picture")).to_be_visible()
    Mouse(page).button("Submit")
    assert len(site.item("sample-01").readings) == 1
