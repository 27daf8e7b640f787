"""Steps and sliders in a real browser, for a worker and for the organiser."""

from playwright.sync_api import expect

from crowdtally.campaign.audits import checks
from crowdtally.campaign.fitting.refit import refit
from crowdtally.store import collected
from tests.campaign.helpers import work
from tests.web.forms import OpenForm
from tests.web.hands import Mouse, centre, leaving
from tests.web.sites import organiser
from tests.web.test_organiser import signed_in


def press(page, *keys):
    expect(page.locator(".question.current")).to_be_visible()
    for key in keys:
        page.keyboard.press(key)


def said(site):
    with site.campaign.database.read() as db:
        return [answer for _, _, answer, *_ in collected.Counted(db).said()]


def test_by_keyboard_a_slider_has_no_answer_until_it_is_moved(serve, new_page):
    site, page = serve("ratings"), new_page()
    page.goto(site.qualified("ana")[1])
    slider = page.get_by_role("slider", name="How much would this review help")
    press(page, "4", "Enter")
    expect(slider).to_be_focused()
    expect(slider).to_have_attribute("aria-valuetext", "Not answered")
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    press(page, "Home", "Backspace")
    expect(slider).to_have_attribute("aria-valuetext", "Not answered")
    press(page, "Home")
    page.reload()
    expect(slider).to_have_attribute("aria-valuetext", "0")
    press(page, "End", "ArrowLeft", "Enter")
    expect(page.locator("#summary .badge")).to_have_text(["≈ close", "✓ very close"])
    assert said(site) == [{"feeling": "Positive", "helpful": 99}]


def test_by_touch_a_tap_on_the_middle_answers_and_scrolling_past_does_not(serve, new_page):
    site, page = serve("ratings"), new_page(phone=True)
    page.goto(site.qualified("ana")[1])
    slider, touch = page.get_by_role("slider"), page.context.new_cdp_session(page)
    page.get_by_label("Neutral").tap()
    slider.scroll_into_view_if_needed()
    x, y = centre(slider)
    for kind, down in ("Start", 0), ("Move", 30), ("Move", 60), ("End", None):
        points = [] if down is None else [{"x": x - 90, "y": y + down}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(slider).to_have_attribute("aria-valuetext", "Not answered")
    slider.tap()
    page.get_by_role("button", name="Submit").tap()
    expect(page.locator("#summary")).to_contain_text("too low")
    assert said(site) == [{"feeling": "Neutral", "helpful": 50}]


def test_the_organiser_sees_intervals_and_audits_them(serve, new_page):
    site = serve("ratings", gold={"block_below": 0})
    for name in "ana", "bo":
        rate = lambda step: {"ratings": {"feeling": "Positive", "helpful": len(step.text) % 100}}  # noqa: E731
        work(site.campaign, site.qualified(name)[0], rate)
    refit(site.campaign)
    page = signed_in(site, new_page())
    page.goto(f"{site.url}/organiser/items/{site.item('sample-09').id}")
    expect(page.get_by_text("with a 90% interval from")).to_have_count(2)
    page.goto(f"{site.url}/organiser/audit")
    page.get_by_label("Number of checks").fill("16")
    Mouse(page).button("Draw the sample")
    for _ in range(8):
        press(page, "2", "Space")
        with leaving(page):
            page.keyboard.press("Enter")
    measures = checks.standing(site.campaign, "sample").progress["looks"][-1]["measures"]
    assert {row["question"] for row in measures} == {"feeling", "helpful"}
    expect(page.get_by_role("heading", name="How does the writer feel")).to_be_visible()


def test_a_scale_is_added_in_the_settings_form(serve):
    site = serve("ratings")
    form = OpenForm(organiser(site), "task").send(action="add scales")
    typed = {"scales.2.name": "size", "scales.2.text": "How big?", "scales.2.low": "-5"}
    assert form.send(typed | {"scales.2.high": "5", "scales.2.precision": "0.5"}).is_saved
    assert "precision = 0.5" in (site.campaign.folder / "campaign.toml").read_text()
