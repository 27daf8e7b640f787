"""Ticking all that apply, in the browser."""

import pytest
from playwright.sync_api import expect

from crowdtally.errors import CrowdtallyWarning
from tests.ticks.test_campaign import NONE, PETS, SIZE, WHY


def ticks(page):
    return page.locator(":checked").evaluate_all("inputs => inputs.map(input => input.value)")


def test_keys_tick_and_untick_and_feedback_says_right_wrong_and_missed(serve, new_page):
    site, page = serve("several-ticks"), new_page()
    page.goto(site.qualified("ada")[1])
    submit = page.get_by_role("button", name="Submit")
    expect(page.get_by_role("group", name="Tick all that apply")).to_be_focused()
    expect(submit).to_be_disabled()
    page.keyboard.type("125")
    expect(page.get_by_role("checkbox", name="Price")).to_be_focused()
    page.keyboard.press("0")
    assert ticks(page) == [NONE]
    page.keyboard.press("Backspace")
    expect(submit).to_be_disabled()
    page.keyboard.type("01422")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    page.keyboard.press("3")
    page.reload()
    expect(submit).to_be_enabled()
    assert ticks(page) == ["Room", "Location"]
    page.keyboard.press("Enter")
    expect(page.locator(".verdicts")).to_have_text("✓ right Room + missed Food ✗ wrong Location")
    assert site.item("sample-01").readings[0]["answer"] == {"topics": ["Room", "Location"]}


def test_ticks_keep_the_keys_until_enter_and_lead_to_follow_ups(serve, new_page):
    with pytest.warns(CrowdtallyWarning, match="samples used"):
        site = serve("several-ticks", ["A picture."], questions=[PETS, SIZE, WHY])
    page = new_page(phone=True)
    page.goto(site.qualified("ada")[1])
    page.locator(".option", has_text=NONE).tap()
    page.get_by_role("radio", name="Dark").tap()
    page.locator(".option", has_text="owl").dblclick()
    assert ticks(page) == ["owl"]
    expect(page.get_by_role("radio")).to_have_count(0)
    page.keyboard.type("12")
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    for key in "Enter", "2", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#summary")).to_contain_text("You ticked cat, dog, owl.")
    assert site.item("doc-00").readings[0]["answer"] == {
        "pets": ["cat", "dog", "owl"],
        "size": "No",
    }
