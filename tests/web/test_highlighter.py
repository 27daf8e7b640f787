"""The highlighter's controls, in a real browser."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.people import roster
from tests.web.hands import Finger, Keyboard, Mouse, centre, leaving, marks, word
from tests.web.sites import AWKWARD, marking

TEXT = AWKWARD.format(1)


@pytest.fixture
def reading(serve, new_page):
    """Open a worker's page on one document."""

    def start(text=TEXT, phone=False, **changes):
        site, page = serve("disease-mentions", [text], **changes), new_page(phone)
        page.goto(site.qualified("ada")[1])
        return site, page

    return start


def test_drags_snap_to_words_and_offsets_count_code_points(reading):
    _, page = reading()
    mouse = Mouse(page)
    for first, last, marked in [
        ("fibrosis", "cystic", "cystic fibrosis"),
        (":", "(", "cystic fibrosis"),
        ("cystic", ",", "cystic fibrosis (CF)"),
        ("CF", ")", "CF"),
        ("👩‍👩‍👧", "𝛼", "👩‍👩‍👧 𝛼"),
        ("cafe\u0301", "Case", "cafe\u0301  糖尿\r\nCase"),
    ]:
        mouse.sweep(first, last)
        assert marks(page) == [marked]
        mouse.toggle(last if last in marked else "fibrosis" if "fib" in marked else first)
        assert marks(page) == []
    page.keyboard.down("Alt")
    mouse.sweep("gout", ".")
    assert marks(page) == ["gout."]


def test_replacing_extending_undoing_and_redoing(reading):
    _, page = reading()
    mouse = Mouse(page)
    mouse.toggle("cystic")
    word(page, "fibrosis").click(modifiers=["Shift"])
    mouse.sweep("fibrosis", ")")
    assert marks(page) == ["fibrosis (CF)"]
    page.keyboard.press("Control+z")
    assert marks(page) == ["cystic fibrosis"]
    page.get_by_role("button", name="Remove cystic fibrosis").click()
    expect(page.get_by_role("button", name="Submit")).to_be_disabled()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Undo").click()
    assert marks(page) == ["cystic"]
    page.keyboard.press("Control+Shift+z")
    assert marks(page) == ["cystic fibrosis"]
    expect(page.get_by_role("button", name="Nothing to mark")).to_be_disabled()


def test_labels_are_named_in_the_text_and_announced(reading):
    site, page = reading(labels=["Disease", '<Gene> "x"'])
    keyboard, voice = Keyboard(page), page.locator("[data-part=voice]")
    page.get_by_role("radio").first.press("Enter")
    keyboard.reach(page.get_by_role("application"))
    keyboard.sweep("cystic", "fibrosis")
    expect(voice).to_have_text("Marked cystic fibrosis as Disease")
    page.keyboard.press("2")
    keyboard.toggle("CF")
    page.keyboard.press("[")
    expect(voice).to_have_text("cystic, marked Disease")
    page.keyboard.press("End")
    page.keyboard.press("s")
    expect(voice).to_have_text("Nothing more &amp; no less.")
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("Escape")
    expect(page.locator(".choosing")).to_have_count(0)
    page.keyboard.press("ArrowUp")
    assert centre(page.locator(".cursor"))[1] < centre(word(page, "less"))[1]
    tag = word(page, "cystic").evaluate("word => getComputedStyle(word, '::before').content")
    assert tag == '"Disease"'

    page.get_by_label("Label of cystic fibrosis").select_option(index=1)
    with leaving(page):
        page.keyboard.press("Control+Enter")
    stored = site.item("doc-00").readings[0]["answer"]
    assert stored == marking(TEXT, "cystic fibrosis", "CF", label='<Gene> "x"')


def test_a_finger_marks_sideways_and_scrolls_up_and_down(reading):
    _, page = reading("Mild hay fever. " + "Some plain words. " * 150, phone=True)
    finger = Finger(page)
    finger.slide(centre(word(page, "Mild")), centre(word(page, "fever")))
    expect(page.locator(".marks li > span")).to_have_text(["Mild hay fever"])
    finger.slide((150, 550), (155, 250))
    page.wait_for_function("() => scrollY > 100")
    assert marks(page) == ["Mild hay fever"]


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
