"""Links, tabs and shared computers: a person stays one worker, and two people stay two."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.people import roster
from tests.web.hands import Mouse
from tests.web.sites import Visitor, make_campaign, serving

LINKS = ["", "?worker=ada", "?invitation={}", "?invitation={}&worker=ada"]


def invitation(site):
    return roster.invite(site.campaign, "expert").token


def agree(page):
    page.get_by_role("checkbox").check()
    Mouse(page).button("Start")


def test_an_invitation_and_an_id_survive_the_instructions(serve, new_page):
    site, page = serve("citation-screening"), new_page()
    page.goto(f"{site.url}/?invitation={invitation(site)}&worker=a%26b+c")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Instructions").click()
    Mouse(opened.value).button("Go to the work")
    agree(opened.value)
    assert [(worker.name, worker.group) for worker in site.workers()] == [("a&b c", "expert")]


def test_every_link_before_joining_hands_the_query_on(tmp_path):
    make_campaign(tmp_path, recruiting={"service": "prolific"}, description="[Start](/#main)")
    (tmp_path / "consent.md").write_text("Read the [rules](/instructions).", encoding="utf-8")
    query = "PROLIFIC_PID=p%221&STUDY_ID=s1&SESSION_ID=a"
    with serving(tmp_path) as site:
        visitor = Visitor(site.url, f"/?{query}")
        pages = visitor.first, visitor.get(f"/instructions?{query}")
        for page in *pages, visitor.send_form(f"/join?{query}"):
            links = re.findall(r'<a [^>]*href="(/.*?)"', page.text.replace("&amp;", "&"))
            assert len(links) >= 2
            assert all(parse_qs(urlsplit(link).query) == parse_qs(query) for link in links)


@pytest.mark.parametrize("link", LINKS)
def test_consent_in_a_second_tab_gives_the_same_worker(serve, link):
    site = serve("citation-screening")
    query = link.format(invitation(site))
    visitor = Visitor(site.url, f"/{query}")
    visitor.send_form(f"/join{query}", agree="on")
    for again in query, "":
        assert visitor.send_form(f"/join{again}", agree="on").url.path == "/work"
    assert len(site.workers()) == 1


@pytest.mark.parametrize("link", LINKS)
def test_tabs_that_post_before_either_has_a_reply_get_one_worker(serve, link):
    site = serve("citation-screening")
    query = link.format(invitation(site))
    tabs = [Visitor(site.url) for _ in range(3)]
    for tab in tabs[1:]:
        tab.cookies, tab.token = tabs[0].cookies, tabs[0].token  # Each gets a copy.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda tab: tab.send_form(f"/join{query}", agree="on"), tabs))
    (worker,) = site.workers()
    assert all(worker.name in tab.get("/account").text for tab in tabs)


@pytest.mark.parametrize("link", ["?worker=bo", "?invitation={}"])
def test_somebody_else_can_join_once_they_have_been_warned(serve, new_page, link):
    site, page = serve("citation-screening"), new_page()
    page.goto(f"{site.url}/{link.format(invitation(site))}")
    first = page.context.new_page()
    first.goto(f"{site.url}/?worker=ada")
    agree(first)
    agree(page)
    expect(page.get_by_text("ada is signed in on this browser")).to_be_visible()
    assert len(site.workers()) == 1
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Get their resume link").click()
    resume_link = opened.value.get_by_label("Your resume link").input_value()
    agree(page)
    assert len(site.workers()) == 2
    assert "<bdi>ada</bdi>" in Visitor(site.url, resume_link).get("/account").text


def test_a_page_that_was_left_open_does_nothing_as_the_next_worker(serve, new_page):
    site, page = serve(), new_page()
    page.goto(site.qualified("ada")[1])
    other = page.context.new_page()
    other.goto(site.qualified("bo")[1])
    Mouse(page).button("Finish for now")
    expect(page.get_by_role("main")).to_contain_text("Somebody else has signed in")
    Mouse(other).button("Nothing to mark")
    assert {worker.name: worker.readings for worker in site.workers()} == {"ada": 0, "bo": 1}


def test_after_signing_out_the_same_link_makes_a_new_worker(serve, new_page):
    site, page = serve(), new_page()
    page.goto(site.url)
    agree(page)
    page.goto(f"{site.url}/account")
    Mouse(page).button("Sign out on this device")
    Mouse(page).button("Go to the work")
    agree(page)
    assert len(site.workers()) == 2
