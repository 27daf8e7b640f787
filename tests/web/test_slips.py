"""Doubled presses and stray keys, in a real browser."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign import overview
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path
from tests.web.hands import Keyboard, Mouse, centre, leaving, marks

LONG = "Some plain words. " * 150
"""Enough text to keep every step's buttons in the same place, at the foot of the screen."""


@pytest.fixture
def double_press(serve, new_page):
    """Open a page whose clock stands still, so that a second press is always a quick one."""

    def start(phone, **changes):
        site, page = serve("disease-mentions", [LONG] * 3, **changes), new_page(phone)
        page.clock.install(time=0)
        page.clock.pause_at(60)
        page.goto(site.qualified("ada")[1])
        press = page.touchscreen.tap if phone else page.mouse.click

        def twice(name):
            spot = centre(page.locator(".actions").get_by_text(name))
            with leaving(page):
                press(*spot)
            page.evaluate("addEventListener('click', (event) => (window.pressed = event.target))")
            press(*spot)
            page.wait_for_function("() => window.pressed")
            assert not page.evaluate("pressed.closest('main')")
            page.clock.run_for(1000)

        return site, page, twice

    return start


@pytest.mark.parametrize("phone", [True, False])
def test_a_doubled_press_takes_one_step(double_press, phone):
    site, page, twice = double_press(phone)
    heading = page.get_by_role("heading", level=1)
    twice("Nothing to mark")
    expect(heading).to_have_text("Thank you")
    twice("Continue")
    expect(heading).to_have_text("Item 2")
    assert (marks(page), site.workers()[0].readings) == ([], 1)


def test_a_double_tap_does_not_submit_the_next_document_unread(double_press):
    site, page, twice = double_press(phone=True, work={"show_others": False})
    twice("Nothing to mark")
    expect(page.get_by_role("heading", level=1)).to_have_text("Item 2")
    assert site.workers()[0].readings == 1


def test_enter_in_a_field_sends_neither_the_quiz_nor_the_survey(serve, new_page):
    site, page = serve(), new_page()
    worker, token = joining.join(site.campaign, {})
    path.consent(site.campaign, worker)
    page.goto(f"{site.url}/resume/{token}")
    for number, right in enumerate(site.quiz_key):
        page.get_by_role("group").nth(number).get_by_label(str(right), exact=True).check()
    page.keyboard.press("ArrowDown")  # It scrolls, and leaves the last answer alone.
    expect(page.get_by_role("group").last.get_by_label(str(right), exact=True)).to_be_checked()
    page.evaluate("addEventListener('submit', () => (window.sent = true))")
    page.keyboard.press("Enter")
    assert page.evaluate("!window.sent && document.title.startsWith('Quiz')")
    Mouse(page).button("Check my answers")
    Mouse(page).button("Continue")

    occupation = page.get_by_role("textbox")
    occupation.press("Enter")
    occupation.fill("x" * (path.MAX_SURVEY_TEXT + 1))
    Mouse(page).button("Continue")
    stored, _ = overview.survey_summary(site.campaign)["occupation"]
    assert list(dict(stored)) == ["x" * path.MAX_SURVEY_TEXT]


def test_each_step_takes_the_focus(serve, new_page):
    site, page = serve(), new_page()
    keyboard, focused = Keyboard(page), page.locator("main :focus")
    page.goto(site.url)
    keyboard.choose(page.get_by_role("checkbox"))
    keyboard.button("Start")
    expect(focused).to_have_text("Keep your resume link")
    keyboard.button("Go to the quiz")
    expect(focused).to_have_text("True or false?")
    for number, right in enumerate(site.quiz_key):
        page.get_by_role("group").nth(number).get_by_label(str(right), exact=True).check()
    keyboard.button("Check my answers")
    expect(focused).to_have_text("Continue")
    keyboard.button("Continue")
    expect(focused).to_have_text("A little about you")
    keyboard.button("Continue")
    expect(focused).to_have_role("application")
    keyboard.button("Nothing to mark")
    expect(focused).to_contain_text("Continue")
    keyboard.button("Finish for now")
    expect(focused).to_have_text("Thank you for your work")
