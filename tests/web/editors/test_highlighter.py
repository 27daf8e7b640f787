"""The highlighter's controls and looks, in each engine."""

from itertools import combinations

import pytest

from crowdtally.web import prose
from tests.web.editors.engines import eventually
from tests.web.sites import AWKWARD, marking

TEXT = AWKWARD.format(1)
PLAIN = "Mild hay fever, then a bad cold."
LONG = PLAIN + " Some plain words." * 150
VOICE = "[data-part=voice]"
TWO_LABELS = ["Disease", "Gene"]
EXAMPLE = "```example\n[[HIV]][[/AIDS]] is treatable.\n```"

with_touch = pytest.mark.parametrize("window", ["chromium", "firefox"], indirect=True)
"""WebKitGTK's driver turns a touch into a click of the mouse, so no finger is tried in WebKit."""


@pytest.fixture
def read(work):
    return lambda text=TEXT, **changes: work("disease-mentions", [text], **changes)


def sweep(window, first, last, **how):
    window.drag(window.word(first), window.word(last), **how)


def submitted(window, site):
    eventually(lambda: window.boxes("#summary"))
    return site.item("doc-00").readings[0]["answer"]


def test_drags_snap_to_words_and_offsets_count_code_points(read, window):
    read()
    for first, last, marked in [
        ("fibrosis", "cystic", "cystic fibrosis"),
        (":", "(", "cystic fibrosis"),
        ("cystic", ",", "cystic fibrosis (CF)"),
        ("CF", ")", "CF"),
        ("👩‍👩‍👧", "𝛼", "👩‍👩‍👧 𝛼"),
        ("cafe\u0301", "Case", "cafe\u0301  糖尿\r\nCase"),
    ]:
        sweep(window, first, last)
        assert window.marks == [marked]
        window.click(window.centre(".marked"))
        assert window.marks == []
    sweep(window, "gout", ".", held="Alt")
    assert window.marks == ["gout."]


def test_replacing_extending_undoing_and_redoing(read, window):
    read()
    window.click(window.word("cystic"))
    window.click(window.word("fibrosis"), held="Shift")
    sweep(window, ")", "fibrosis")
    assert window.marks == ["fibrosis (CF)"]
    window.press("Control+z")
    assert window.marks == ["cystic fibrosis"]
    window.click(window.centre("[aria-label='Remove cystic fibrosis']"))
    assert not window.enabled("Submit")
    window.click(window.centre("button", "Undo"))
    window.click(window.centre("button", "Undo"))
    assert window.marks == ["cystic"]
    window.press("Control+Shift+z")
    assert window.marks == ["cystic fibrosis"]
    assert not window.enabled("Nothing to mark")


def test_labels_are_named_in_the_text_and_announced(read, window):
    site = read(PLAIN + " And more." * 20 + " The end.", labels=["Disease", '<Gene> "x"'])
    window.press("Shift+Tab", "Enter", "Tab")  # Enter on a label sends nothing.
    window.press("Right", "Shift+Right", "Space")
    assert window.texts(VOICE) == ["Marked hay fever as Disease"]
    window.press("2", *["Right"] * 5, "Space", "[")
    assert window.texts(VOICE) == ["hay, marked Disease"]
    window.press("End", "s")
    assert window.texts(VOICE) == ["The end."]
    window.press("Shift+Left", "Escape")
    assert window.texts(".choosing") == []
    window.press("Up")
    assert window.centre(".cursor")[1] < window.word("end")[1]
    assert window.each(".marked.first", "node.dataset.label") == ["Disease", '<Gene> "x"']
    assert all(name["right"] - name["left"] > 20 for name in names(window))

    window.each("[aria-label='Label of hay fever']", "node.focus()")
    window.press("Down", "Control+Enter")
    assert submitted(window, site) == marking(PLAIN, "hay fever", "cold", label='<Gene> "x"')


def test_a_double_click_leaves_a_word_marked(read, window):
    read(PLAIN)
    window.click(window.word("cold"), times=2)
    window.click(window.word("Mild"), times=3)
    sweep(window, "hay", "fever")
    window.click(window.word("hay"), times=2)
    assert window.marks == ["Mild", "hay fever", "cold"]


def test_a_drag_from_a_mark_moves_one_end_and_keeps_the_label(read, window):
    read(PLAIN, labels=TWO_LABELS)
    sweep(window, "hay", "fever")
    window.press("2")
    for first, last, marked in [
        ("fever", "bad", "hay fever, then a bad"),
        ("bad", "then", "hay fever, then"),
        ("hay", "Mild", "Mild hay fever, then"),
    ]:
        sweep(window, first, last)
        assert window.spans == marking(PLAIN, marked)
    x, y = window.word("then")
    window.drag((x - 6, y), (x + 6, y))
    assert window.spans == marking(PLAIN, "Mild hay fever, then")
    sweep(window, "Mild", "hay")
    assert window.spans == marking(PLAIN, "Mild hay", label="Gene")


def test_shift_and_the_arrows_grow_a_mark(read, window):
    read(PLAIN)
    window.press("Shift+Right", "Space", "Shift+Right", "Space")
    assert window.marks == ["Mild hay fever"]


def test_control_enter_marks_the_selection_first(read, window):
    site = read(PLAIN)
    window.press("Space", "Right", "Shift+Right", "Control+Enter")
    assert submitted(window, site) == marking(PLAIN, "Mild", "hay fever")


def test_submit_marks_the_selection_first_though_nothing_else_is_marked(read, window):
    site = read(PLAIN)
    window.press("Shift+Right", "Escape")
    assert not window.enabled("Submit")
    window.press("Shift+Left")
    assert not window.enabled("Nothing to mark")
    window.click(window.centre("button", "Submit"))
    assert submitted(window, site) == marking(PLAIN, "Mild hay")


@with_touch
def test_a_finger_taps_slides_and_grows_a_mark(read, window):
    read(LONG, narrow=True)
    window.click(window.word("cold"), times=2, by="touch")
    sweep(window, "Mild", "hay", by="touch")
    sweep(window, "hay", "fever", by="touch")
    assert window.marks == ["Mild hay fever", "cold"]
    window.click(window.word("cold"), by="touch")
    assert window.marks == ["Mild hay fever"]


@with_touch
def test_a_resting_thumb_changes_nothing(read, window):
    read(LONG, narrow=True)
    window.click(window.word("cold"), by="touch")
    for word, across, down in ("fever", 0, 0), ("cold", 0, 0), ("fever", 10, 2), ("hay", 4, 90):
        x, y = window.word(word)
        window.drag((x, y), (x + across, y + down), rest=700, by="touch")
        assert window.marks == ["cold"]


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_a_finger_scrolls_up_and_down(read, window):
    """Only Chromium's driver makes touches that scroll a page."""
    read(LONG, narrow=True)
    window.drag((150, 500), (152, 420), (155, 250), by="touch")
    eventually(lambda: window.value("scrollY") > 100)
    assert window.marks == []


def names(window):
    """The box of the label's name above each mark."""
    box = """{
        const word = node.getClientRects()[0];
        const name = getComputedStyle(node, "::before");
        const left = word.left + parseFloat(name.left);
        return { left, right: left + parseFloat(name.width), line: Math.round(word.top / 10) };
    }"""
    return window.each(".marked.first", box)


@pytest.mark.parametrize(("letter", "back"), [("x", "Left"), ("א", "Right")])
def test_names_keep_clear_of_each_other_and_of_the_edges(read, window, letter, back):
    read(f"{letter} " * 40, labels=["Sign or symptom", "Disease"], narrow=True)
    window.press("End", *["Space", back] * 12)
    (column,) = window.boxes(".text.live")
    boxes = names(window)
    assert len(boxes) == 12
    for box in boxes:
        assert column["left"] - 1 <= box["left"] < box["right"] <= column["right"] + 1
    for one, other in combinations(boxes, 2):
        apart = one["right"] < other["left"] or other["right"] < one["left"]
        assert apart or one["line"] != other["line"]


def test_a_mark_makes_room_for_a_name_on_its_own_line(read, window):
    read("CF/TB is rare.", labels=TWO_LABELS)
    window.press("Space", "Right", "Space")
    one, other = names(window)
    assert one["line"] == other["line"]
    assert one["right"] < other["left"]


def assert_apart(boxes):
    one, other = boxes
    assert other["left"] - one["right"] >= 2


def test_marks_that_touch_are_drawn_apart(read, window):
    site = read("HIV/AIDS is treatable.")
    window.press("Space", "Right", "Space")
    assert_apart(window.boxes(".marked"))
    window.press("Control+Enter")
    assert len(submitted(window, site)) == 2
    assert_apart(window.boxes(".text mark"))


def test_marks_that_touch_in_a_worked_example_are_drawn_apart(serve, window):
    site = serve()
    window.open(f"{site.url}/instructions")
    window.run("document.querySelector('main').innerHTML = arguments[0]", prose.render(EXAMPLE))
    assert_apart(window.boxes("mark"))
