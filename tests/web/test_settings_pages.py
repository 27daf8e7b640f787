"""The forms of the settings in a browser, and for a kind that the source does not know."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Literal

from playwright.sync_api import expect
from pydantic import Field

from crowdtally.campaign.setup.forms import Form
from crowdtally.campaign.setup.sections import sections_of
from tests.web.forms import SETTINGS
from tests.web.sites import PASSWORD


def signed_in(site, page, section):
    page.goto(site.set_up_link())
    for name in "password", "again":
        page.fill(f"[name={name}]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("**/organiser")
    page.goto(f"{site.url}{SETTINGS}/{section}")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_a_question_is_added_with_controls_that_follow_its_choices(serve, new_page):
    site = serve("citation-screening")
    page = signed_in(site, new_page(), "task")
    page.get_by_role("button", name="Add a question").dblclick()
    added = page.get_by_role("region", name="Question 2")
    expect(added.get_by_label("Short name")).to_be_focused()
    added.get_by_label("Short name").fill("design")
    added.get_by_label("Choices", exact=True).fill("Trial\nOther")
    added.get_by_label("must not be missed").select_option("Trial")
    added.get_by_label("Include", exact=True).check()
    press(page, "Move question 2 up")
    expect(page.get_by_role("button", name="Move question 1 down")).to_be_focused()
    page.keyboard.press("Enter")
    expect(added.get_by_label("Short name")).to_have_value("design")
    added.get_by_label("Short name").press("Enter")
    expect(page.get_by_text("Fill this in.")).to_be_in_viewport()
    added.get_by_label("Question", exact=True).fill("Which design?")
    press(page, "Save")
    expect(page.get_by_text("Saved, and in use.")).to_be_visible()
    _, saved = tomllib.loads((site.campaign.folder / "campaign.toml").read_text())["questions"]
    assert (saved["positive"], saved["when"]) == ("Trial", {"include": "Include"})


def test_typing_is_previewed_and_outlives_a_lost_network_and_a_sign_out(serve, new_page):
    site = serve()
    page = signed_in(site, new_page(phone=True), "instructions")
    text = "```example\nShe has [[gout]].\n```"
    page.get_by_label("Text").fill(text)
    expect(page.get_by_role("region", name="Preview").locator("mark")).to_have_text(["gout"])
    page.context.set_offline(True)
    press(page, "Save")
    expect(page.get_by_text("No connection to the server.")).to_be_visible()
    page.context.set_offline(False)
    session = [cookie for cookie in page.context.cookies() if "organiser" in cookie["name"]]
    page.context.clear_cookies(name=session[0]["name"])
    press(page, "Save")
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    page.context.add_cookies(session)
    press(page, "Save")
    expect(page.get_by_text("Saved, and in use.")).to_be_visible()
    assert (site.campaign.folder / "instructions.md").read_text() == f"{text}\n"


@dataclass(frozen=True)
class RatingTask:
    steps: Annotated[Literal[5, 7], Field(title="Scale", description="How fine it is.")]
    ends: tuple[str, ...] = ()
    weights: tuple[int, ...] = (1, 2)
    allow_ties: bool = True


def test_a_new_kinds_settings_get_a_form_from_its_fields():
    section = sections_of(RatingTask)["task"]
    assert [field.title for field in section.parts] == ["Scale", "Ends", "Weights", "Allow Ties"]
    shown = Form.showing(section, {"steps": 5})
    assert shown.typed == {"steps": "5", "ends": "", "weights": "[1, 2]", "allow_ties": "true"}
    sent = {"steps": "7", "ends": "Poor\r\nGood", "weights": "[3]", "allow_ties": "false"}
    form = Form.receiving(section, lambda name: [sent.get(name, "")])
    wanted = {"steps": 7, "ends": ["Poor", "Good"], "weights": [3], "allow_ties": False}
    assert form.applied(shown, {"steps": 5}) == wanted
