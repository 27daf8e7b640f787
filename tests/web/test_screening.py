"""A team's screening in the browser: personal links, keys, remarks and keywords."""

import re
from contextlib import closing

from playwright.sync_api import expect

from crowdtally.campaign.people import joining, team
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work import path
from crowdtally.data.items import Item
from crowdtally.store import collected, items
from tests.campaign.screening import give_records
from tests.web.sites import Visitor, organiser

MONEY = re.compile(r"\$|USD|\b(earn|earned|pay|paid|price)\b")


def link_for(site, name):
    member, _ = team.add_member(site.campaign, name)
    path.consent(site.campaign, joining.worker_for(site.campaign, member.token))
    return f"{site.url}/resume/{member.token}"


def replace_items(site, *new):
    with site.campaign.database.write() as db:
        items.remove_all(db)
        items.add(db, new, quota(site.campaign.settings), site.campaign.random)


def said(site):
    with site.campaign.database.read() as db:
        return [row[2:] for row in collected.Counted(db).said()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def at_item(page, number):
    expect(page.locator("h1")).to_have_text(f"Item {number}")
    expect(page.locator(".question.current")).to_be_visible()


def test_two_keys_screen_a_study_and_a_reason_or_a_note_only_adds_to_them(serve, new_page):
    site, page = serve("team-screening"), new_page()
    page.goto(link_for(site, "Ana"))
    runs = ("e", "m", "e2", "e2i", "e22", "1e3", ["e", "3", "Backspace"])
    for number, keys in enumerate(runs, 1):
        at_item(page, number)
        press(page, *keys, "Enter")
    at_item(page, 8)
    press(page, "e", "4", "n", *"mie 1", "Backspace", "Enter", "n")
    page.reload()
    expect(page.get_by_role("textbox", name="Note")).to_have_value("mie \nn")
    expect(page.locator(":checked")).to_have_count(2)
    press(page, "n", "Escape", "5", "Enter")
    at_item(page, 9)
    expect(page.locator("textarea")).to_have_value("")

    found = [(answer["include"], reason, note) for answer, reason, note in said(site)]
    assert sorted(found, key=str) == sorted(
        [
            *[("Exclude", None, None)] * 3,
            ("Maybe", None, None),
            ("Include", None, None),
            ("Exclude", "Wrong intervention", None),
            ("Exclude", "Wrong comparator", None),
            ("Exclude", "Wrong study design", "mie \nn"),
        ],
        key=str,
    )


def test_a_second_click_takes_a_reason_back_but_a_double_click_does_not(serve, new_page):
    site, page = serve("team-screening"), new_page()
    page.goto(link_for(site, "Ana"))
    label, radio = page.get_by_text("Wrong outcome"), page.get_by_label("Wrong outcome")
    expect(label).to_be_hidden()
    page.get_by_label("Exclude").click()
    for target in (label, radio):
        target.dblclick()
        expect(radio).to_be_checked()
        target.click()
        expect(radio).not_to_be_checked()


def test_a_note_beside_spans_is_typed_kept_and_sent(serve, new_page):
    site, page = serve(work={"notes": True}), new_page()
    page.goto(site.qualified("ana")[1])
    page.locator("[data-token]").first.click()
    press(page, *"ns 1")
    page.reload()
    expect(page.locator(".marks li")).to_have_count(1)
    page.get_by_role("textbox", name="Note").press("Control+Enter")
    expect(page.locator("#summary")).to_be_visible()
    ((spans, _, note),) = said(site)
    assert (len(spans), note) == (1, "s 1")


def test_keywords_and_citations_are_shown_as_text(serve, new_page):
    keywords = {"include": ["sjogren*", "<b>"], "exclude": ["dry mouth"]}
    site, page = serve("team-screening", keywords=keywords), new_page()
    title, text = "SJÖGRENS <b>syndrome</b>", "A dry-mouth &amp; <script>alert(1)</script>"
    replace_items(site, Item("a", title, text))
    give_records(site.campaign, {"a": {"authors": "<i>Ng</i>", "doi": '10.1/a#b"<c>'}})
    page.goto(link_for(site, "Ana"))
    expect(page.locator(".text p")).to_have_text([title, text])
    expect(page.locator(".text mark.include")).to_have_text(["SJÖGRENS", "<b>"])
    expect(page.locator(".text mark.exclude")).to_have_text(["dry-mouth"])
    lines = "marks => marks.map(mark => getComputedStyle(mark).textDecorationStyle)"
    assert page.locator(".text mark").evaluate_all(lines) == ["solid", "solid", "wavy"]
    expect(page.locator(".citation")).to_contain_text("<i>Ng</i>")
    address = "https://doi.org/10.1/a%23b%22%3Cc%3E"
    expect(page.locator(".citation a")).to_have_attribute("href", address)


def test_a_colleague_runs_out_and_comes_back_on_another_device_and_never_sees_money(serve):
    site = serve("team-screening")
    replace_items(site)
    with closing(organiser(site)) as lead:
        for _ in range(2):
            links = lead.send_form("/organiser/links/team", name="<Ana>")
    (link,) = re.findall(r'value="(http\S+/resume/\w+)"', links.text)
    assert "<Ana>" not in links.text

    with closing(Visitor(site.url, link)) as ana:
        early = ana.first
        replace_items(site, Item("a", "A title alone"))
        welcome = ana.get("/work")
        start = ana.send_form("/work/consent", agree="on")
        reading = ana.get("/work")
        end = ana.submit(reading, **{"answer-0": "Maybe"})
        account = ana.get("/account")
    assert "nothing to read yet" in early.text and "You have finished" not in early.text
    assert "has no abstract" in reading.text
    assert "done your part" in end.text and "<strong>1 item</strong>" in end.text
    assert not any(MONEY.search(p.text) for p in (early, welcome, start, reading, end, account))

    with site.campaign.database.write() as db:
        items.add(
            db, [Item("b", "Later", "Text")], quota(site.campaign.settings), site.campaign.random
        )
    with closing(Visitor(site.url, link)) as elsewhere:
        assert "Item 2" in elsewhere.first.text and "no abstract" not in elsewhere.first.text


def test_the_organiser_screens_as_one_reader_and_nobody_else_can_ask_to(serve):
    site = serve("team-screening")
    with closing(Visitor(site.url)) as stranger:
        assert stranger.first.status_code == 403
        for address in ("work", "team"):
            stranger.send_form(f"/organiser/links/{address}", name="Eve")
    assert team.members(site.campaign) == []
    for _ in range(2):
        with closing(organiser(site)) as lead:
            lead.send_form("/organiser/links/work")
            lead.send_form("/work/consent", agree="on")
            after = lead.submit(lead.get("/work"), **{"answer-0": "Include"})
    assert "Item 3" in after.text and 'href="/organiser"' in after.text
    assert [(m.name, m.readings) for m in team.members(site.campaign)] == [("Organiser", 2)]
