"""What the organiser is told, and what they can do about it, in a real browser."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.people import joining, roster
from tests.web.hands import Mouse, leaving, marks
from tests.web.sites import PASSWORD, Visitor, marking, organiser
from tests.web.test_organiser import DOCUMENTS, read_all, read_site, signed_in, tab


def test_a_burst_is_reviewed_and_blocked_but_not_one_who_joins_meanwhile(serve, new_page):
    site = serve()
    site.qualified("ada")
    for _ in range(12):
        joining.join(site.campaign, {}, address="192.0.2.1")
    page = signed_in(site, new_page(phone=True))
    expect(page.get_by_role("main")).to_contain_text("12 workers joined from one network")
    Mouse(page).button("Review or block them")
    joining.join(site.campaign, {}, address="192.0.2.1")
    Mouse(page).button("Block all 12 workers")
    expect(page.get_by_role("status")).to_have_text("Blocked 12 workers.")
    statuses = [worker.status for worker in roster.list_workers(site.campaign).rows]
    assert statuses == ["active", *["blocked"] * 12, "started"]


def test_a_cut_list_of_bursts_says_so(serve, new_page):
    site = serve()
    for join in range(60):
        joining.join(site.campaign, {}, address=f"192.0.2.{join // 10}")
    page = signed_in(site, new_page(phone=True))
    expect(page.get_by_role("main")).to_contain_text("the 5 largest of 6 bursts")


def test_workers_are_sorted_and_one_is_set_aside(serve, new_page):
    site = read_site(serve)
    page = signed_in(site, new_page())
    heading, mouse = page.get_by_role("heading", level=1), Mouse(page)
    expect(heading).to_contain_text("finished")
    tab(page, "Workers")
    for names in (["<b>ada</b>", "bo", "cy", "di"], ["di", "cy", "bo", "<b>ada</b>"]):
        with leaving(page):
            page.get_by_role("link", name="Worker", exact=True).click()
        expect(page.get_by_role("rowheader")).to_have_text(names)
    with leaving(page):
        page.get_by_role("link", name="cy", exact=True).click()
    mouse.button("Set readings aside")
    tab(page, "Items")
    expect(page.get_by_role("row", name="doc-01")).to_contain_text("needs readings")
    tab(page, "Overview")
    expect(heading).to_contain_text("running")
    expect(page.get_by_role("main")).to_contain_text("9 of 12 readings")


def test_between_refits_the_overview_does_not_claim_to_be_done(serve):
    site = serve(
        "disease-mentions", DOCUMENTS, work={"policy": "adaptive"}, adaptive={"audit_share": 0}
    )
    refit(site.campaign)
    for name in "ada", "bo":
        read_all(site, name, lambda step: {"spans": marking(step.text, "CF")})
    text = organiser(site).get("/organiser").text
    assert "awaiting the model" in text
    assert not re.search(r'"figure">(100%|0 s)', text)


def test_a_cancelled_draft_is_gone_and_a_kept_one_is_called_a_draft(serve, new_page):
    site = read_site(serve)
    page = signed_in(site, new_page())
    mouse, address = Mouse(page), f"{site.url}/organiser/items/{site.item('doc-01').id}/mark"
    page.goto(address)
    consensus = marks(page)
    mouse.toggle("Nothing")
    page.reload()
    assert "Nothing" in marks(page)
    expect(page.get_by_text("This is a draft of yours")).to_be_visible()
    expect(page.get_by_text("the crowd's consensus")).to_be_hidden()
    mouse.button("Cancel")
    page.goto(address)
    assert marks(page) == consensus
    expect(page.get_by_text("the crowd's consensus")).to_be_visible()


def test_the_second_of_two_organisers_is_told_and_keeps_their_marks(serve, new_page):
    site = serve("disease-mentions", DOCUMENTS)
    page = signed_in(site, new_page())
    page.goto(f"{site.url}/organiser/items/{site.item('doc-01').id}/mark")
    Mouse(page).toggle("gout")
    site.set_gold("doc-01", ["CF"])
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Somebody changed this item")).to_be_visible()
    text = site.item("doc-01").text
    assert site.item("doc-01").gold == marking(text, "CF")
    Mouse(page).button("Reload")
    expect(page.locator(".card", has_text="The saved answer")).to_contain_text("CF")
    Mouse(page).button("Save")
    assert site.item("doc-01").gold == marking(text, "gout")


@pytest.mark.parametrize("recruiting", [{"require_id": True}, {"service": "prolific"}, {}])
def test_every_link_that_is_shown_admits_a_worker(serve, recruiting):
    site = serve(recruiting=recruiting)
    lead = organiser(site)
    lead.send_form("/organiser/links")
    pages = lead.get("/organiser").text + lead.get("/organiser/links").text
    *links, for_models = re.findall(r'<input readonly value="(.+?)"', pages)
    model = {"invitation": for_models.partition("invitation=")[2], "model": {"name": "m"}}
    assert httpx.post(f"{site.url}/api/v1/workers", json=model).json()["group"] == "model"
    assert len(links) == (3 if recruiting else 4)
    for number, link in enumerate(links):
        filled = re.sub(r"THEIR_ID|\{\{%\w+%\}\}", f"id{number}", link.replace("&amp;", "&"))
        joined = Visitor(site.url, filled).send_form(
            f"/join?{filled.partition('?')[2]}", agree="on"
        )
        assert joined.url.path == "/start"


def test_signing_in_leads_to_the_page_that_was_asked_for(serve):
    site = serve()
    organiser(site)
    visitor = Visitor(site.url)
    assert visitor.get("/organiser/items?search=a+b").url.path == "/organiser/sign-in"
    visitor.send_form("/organiser/sign-in", password="a slip of the hand")
    arrived = visitor.send_form("/organiser/sign-in", password=PASSWORD)
    assert arrived.url.raw_path == b"/organiser/items?search=a+b"
    visitor.send_form("/organiser/sign-out")
    assert visitor.send_form("/organiser/sign-in", password=PASSWORD).url.path == "/organiser"


def test_a_notice_shows_a_command_as_code(serve, new_page):
    notice = signed_in(serve(), new_page()).locator(".notice", has_text="samples")
    expect(notice.locator("code")).to_have_text("crowdtally add")
    expect(notice).not_to_contain_text("<code>")
