"""The questions' controls, in each engine."""

import pytest

from tests.web.editors.engines import eventually

ABSTRACT = "A long abstract. " * 400


@pytest.fixture
def screening(work):
    return lambda: work("citation-screening", [ABSTRACT])


def choose(window, choice, **how):
    window.click(window.centre(".question.current .option", choice), **how)


def submitted(window, site, item):
    eventually(lambda: window.boxes("#summary"))
    return site.item(item).readings[0]["answer"]


def test_branching_questions_by_their_shortcuts(work, window):
    site = work("galaxy-questions")
    assert window.each(".picture", "node.naturalWidth > 0") == [True]
    assert len(window.boxes("fieldset")) == 1
    window.press(*"dny")
    assert len(window.boxes("fieldset")) == 4
    assert not window.enabled("Submit")

    window.open(f"{site.url}/work")
    assert window.answers == ["Disk", "No", "Yes"]
    window.click(window.centre(".option", "Smooth"))
    assert len(window.boxes("fieldset")) == 1
    assert window.enabled("Submit")

    window.press(*"dnyy", "Backspace", "n", "Enter")
    stored = submitted(window, site, "sample-01")
    assert stored == {"shape": "Disk", "edge_on": "No", "bar": "Yes", "spiral": "No"}
    assert len(window.boxes(".badge.bad")) == 2
    window.press("Enter")
    eventually(lambda: window.texts("h1") == ["Training 2 of 4"])


@pytest.mark.parametrize(
    "include",
    [
        lambda window: window.press("i"),
        lambda window: choose(window, "Include"),
        lambda window: window.press("Tab", "Space"),
    ],
    ids=["shortcut", "click", "tab"],
)
def test_up_and_down_scroll_and_leave_the_answer_alone(screening, window, include):
    screening()
    include(window)
    window.press("Down")
    eventually(lambda: window.value("scrollY") > 0 or window.answers != ["Include"])
    assert window.answers == ["Include"]
    window.press("Up", "Up")
    eventually(lambda: window.value("scrollY") == 0)
    assert window.answers == ["Include"]


def test_tab_and_the_side_arrows_reach_every_choice(work, window):
    work("galaxy-questions")
    window.press("Tab", "Space")
    assert window.answers == ["Smooth"]
    window.press("Right", "Tab", "Right")
    assert window.answers == ["Disk", "No"]
    window.press("Left")
    assert window.answers == ["Disk", "Yes"]


@pytest.mark.parametrize("afterwards", ["input:checked", ".text", "legend"])
def test_enter_submits_wherever_a_click_has_left_the_focus(work, window, afterwards):
    site = work("citation-screening", ["A short abstract."])
    window.press("Enter")
    choose(window, "Include")
    window.click(window.centre(afterwards))
    window.press("Enter")
    assert submitted(window, site, "doc-00") == {"include": "Include"}


def test_a_click_that_slips_over_a_choices_words_still_chooses_it(screening, window):
    site = screening()
    x, y = window.centre(".option input")
    window.drag((x + 20, y), (x + 50, y))
    assert window.answers == ["Include"]
    window.press("Enter")
    assert submitted(window, site, "doc-00") == {"include": "Include"}


def test_enter_on_a_link_follows_it(screening, window):
    site = screening()
    window.press("i")
    window.each("a[href='/account']", "node.focus()")
    window.press("Enter")
    eventually(lambda: window.value("location.pathname") == "/account")
    assert not site.item("doc-00").readings


def open_question_is_clear(window):
    (question,) = window.boxes(".question.current")
    (bar,) = window.boxes(".actions")
    floor = min(bar["top"], window.value("innerHeight"))
    return 0 <= question["top"] < question["bottom"] <= floor


def test_the_next_question_comes_into_view_above_the_bar(work, window):
    work("galaxy-questions", narrow=True)
    window.each(".question.current", "node.scrollIntoView(false)")
    choose(window, "Disk")
    assert open_question_is_clear(window)
    window.press("n")
    assert open_question_is_clear(window)
    choose(window, "Yes")
    assert open_question_is_clear(window)
    assert window.answers == ["Disk", "No", "Yes"]


def test_a_double_click_does_not_answer_the_question_that_scrolls_under_it(work, window):
    work("galaxy-questions", narrow=True)
    window.each(".question.current", "node.scrollIntoView(false)")
    choose(window, "Disk", times=2)
    assert open_question_is_clear(window)
    assert window.answers == ["Disk"]


def ticked(window):
    return window.each(":checked", "node.value")


def test_a_reason_is_given_and_taken_back_by_key_and_by_click(screening, window):
    screening()
    window.press("e", "2")
    assert ticked(window) == ["Exclude", "Not exercise"]
    window.click(window.centre(".reasons :checked"))
    assert ticked(window) == ["Exclude"]
    window.click(window.centre(".reasons .option", "Wrong people"))
    assert ticked(window) == ["Exclude", "Wrong people"]
    window.press("m")
    assert ticked(window) == ["Maybe"]
