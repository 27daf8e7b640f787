"""The organiser's audit in a real browser, and its doors."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.audits import checks
from crowdtally.campaign.items import review
from crowdtally.campaign.settings_changes import quota
from crowdtally.store import items
from crowdtally.web.organiser.audit_charts import axis
from tests.campaign.audit_helpers import read_by
from tests.campaign.helpers import studies, truth_of
from tests.web.hands import Mouse, leaving
from tests.web.sites import Visitor, marking, organiser
from tests.web.test_organiser import DOCUMENTS, read_all, signed_in


def team_site(serve, count=16):
    site = serve("team-screening", recruiting={"invitation_only": False})
    campaign = site.campaign
    titled = [item._replace(title="<b>Bold</b> claims") for item in studies(count)]
    with campaign.database.write() as db:
        items.remove_all(db)
        items.add(db, titled, quota(campaign.settings), campaign.random)
    read_by(campaign, "ada", "bo")
    return site


def answer(page, truly=True):
    """Answer the item on the page by keyboard, and return its name."""
    expect(page.locator("fieldset.current")).to_be_visible()
    name = page.locator(".text p").last.inner_text()
    page.keyboard.press("i" if (truth_of(name)["include"] == "Include") == truly else "e")
    with leaving(page):
        page.keyboard.press("Enter")
    return name


def test_a_sample_is_checked_and_corrected_and_recall_is_certified(serve, new_page):
    site = team_site(serve)
    page = signed_in(site, new_page())
    main, mouse = page.get_by_role("main"), Mouse(page)
    page.goto(f"{site.url}/organiser/audit")
    page.get_by_label("Number of checks").fill("10")
    mouse.button("Draw the sample")
    expect(main).to_contain_text("<b>Bold</b> claims")
    expect(main).not_to_contain_text(re.compile("ada|Maybe|onsensus"))
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    asked = [answer(page, truly=False)]
    with leaving(page):
        page.get_by_role("link", name="Previous").click()
    assert answer(page) == asked[0]
    expect(page.get_by_role("heading", level=1)).to_have_text("Check 2 of 10")
    asked += [answer(page) for _ in range(9)]
    for row in checks.standing(site.campaign, "sample").progress["looks"][-1]["measures"]:
        form = "{:.0f} to {:.0f}" if row["measure"] == "missed" else "{:.1%} to {:.1%}"
        expect(main).to_contain_text(form.format(row["low"], row["high"]))
    expect(main).to_contain_text("We changed 1 answer")
    expect(main).not_to_contain_text("model expected")

    page.goto(f"{site.url}/organiser/audit")
    page.get_by_role("checkbox").uncheck()
    mouse.button("Start screening")
    expect(main).to_contain_text("not certified yet")
    with leaving(page):
        page.get_by_role("link", name="Read the first 6").click()
    asked += [answer(page) for _ in range(6)]
    assert len(set(asked)) == 16
    expect(main).to_contain_text("You can stop. Recall is at least 95%")

    last, *_ = checks.answered(site.campaign, checks.standing(site.campaign, "recall"))
    review.clear_gold(site.campaign, last.item_id)
    page.reload()
    expect(main).to_contain_text("not certified yet")
    mouse.button("End this screening")
    expect(main).to_contain_text("You have ended 1 screening before")


def test_a_second_tab_is_told_of_the_first_ones_answer(serve, new_page):
    site = team_site(serve)
    page = signed_in(site, new_page())
    page.goto(f"{site.url}/organiser/audit")
    Mouse(page).button("Draw the sample")
    other = page.context.new_page()
    other.goto(page.url)
    name = answer(page)
    other.keyboard.press("e" if truth_of(name)["include"] == "Include" else "i")
    other.keyboard.press("Enter")
    expect(other.get_by_role("alert")).to_contain_text("nothing was saved")
    with leaving(other):
        other.get_by_role("link", name="Reload").click()
    saved = other.locator("section", has_text="The saved answer")
    expect(saved).to_contain_text(truth_of(name)["include"], use_inner_text=True)


def test_spans_are_checked_in_the_highlighter(serve, new_page):
    site = serve("disease-mentions", DOCUMENTS, training={"items": 0}, gold={"share": 0})
    read_all(site, "ada", lambda step: {"spans": marking(step.text, "gout")})
    page = signed_in(site, new_page(phone=True))
    page.goto(f"{site.url}/organiser/audit")
    expect(page.get_by_role("main")).not_to_contain_text("Certify recall")
    Mouse(page).button("Draw the sample")
    for _ in DOCUMENTS:
        expect(page.locator(".text.live")).to_be_visible()
        expect(page.locator(".marked")).to_have_count(0)
        page.locator(".text.live").get_by_text("gout", exact=True).tap()
        with leaving(page):
            page.locator("[data-part=submit]").tap()
    expect(page.get_by_role("main")).to_contain_text(
        "Precision 100.0% to 100.0%", use_inner_text=True
    )


def test_every_door_needs_the_organiser_and_bad_forms_are_explained(serve):
    site = team_site(serve, 4)
    with closing(organiser(site)) as lead, closing(Visitor(site.url)) as stranger:
        assert "whole number from 10" in lead.send_form("/organiser/audit/sample", size="²").text
        assert "Choose one of the" in lead.send_form("/organiser/audit/recall", target="nan").text
        assert lead.post("/organiser/audit/sample", data={"size": 10}).status_code == 403
        here = lead.send_form("/organiser/audit/sample", size="10").url.path
        assert "settles nothing" in lead.send_form(here, **{"answer-0": "Maybe"}).text
        for path in ("", "/sample", "/sample/next", "/sample/1/1"):
            assert "Password" in stranger.get(f"/organiser/audit{path}").text
        for path in ("/recall", "/sample/1/1", "/sample/1/end", "/sample/1/enlarge"):
            stranger.send_form(f"/organiser/audit{path}", target=0.95, **{"answer-0": "Include"})
        assert checks.standing(site.campaign, "sample").passed == 0
        assert checks.standing(site.campaign, "recall") is None
        for path in ("/sample/1/2", f"/sample/{10**30}/{10**30}", f"/sample?before={10**30}"):
            assert lead.get(f"/organiser/audit{path}").url.path == "/organiser/audit/sample"


@pytest.mark.parametrize(
    ("ends", "ticks"),
    [
        ((0.845, 0.996, 0.01), [0.8, 0.85, 0.9, 0.95, 1]),
        ((1, 1, 0.01), [0.99, 1]),
        ((0, 0), [0, 1]),
        ((0, 2000), [0, 500, 1000, 1500, 2000]),
    ],
)
def test_an_axis_has_round_ticks_and_some_length(ends, ticks):
    assert axis(*ends).ticks == ticks
