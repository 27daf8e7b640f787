"""Both editors' shortcuts, on keyboards with other layouts.

Keys are named by what they type on an American keyboard.
"""

import pytest

LABELS = ["Disease", *"BCDE"]


@pytest.mark.filterwarnings("ignore:.*The samples used")
def test_a_choice_goes_by_the_letter_typed_or_else_by_the_place_of_its_key(work, window):
    question = {"name": "pick", "text": "Which?", "choices": [*"AQI1Д"], "keys": [*"aqi1д"]}
    work("citation-screening", ["An abstract."], questions=[question])
    for layout, key, choice in [
        ("ru", "i", "I"),
        ("ru", "l", "Д"),
        ("gr", "q", "Q"),
        ("fr", "q", "A"),
        ("fr", "1", "1"),
        ("tr", "i", "I"),
        ("ara", "q", "Q"),
    ]:
        window.strike(layout, key)
        assert window.answers == [choice], layout


def test_the_highlighter_hears_its_keys_on_any_layout(work, window):
    work("disease-mentions", ["Gout hurts. So do colds."], labels=LABELS)
    for layout, back, undo in [
        ("ru", ["["], "z"),
        ("gr", ["["], "z"),
        ("de", ["["], "y"),
        ("fr", ["AltGr", "5"], "w"),
    ]:
        window.strike(layout, "2")
        window.press("Space", "End")
        assert [span["label"] for span in window.spans] == ["B"], layout
        window.strike(layout, *back)
        assert window.texts("[data-part=voice]") == ["Gout, marked B"], layout
        window.strike(layout, "s")
        assert window.texts("[data-part=voice]") == ["Gout hurts."], layout
        window.strike(layout, "Control", undo)
        assert window.marks == [], layout
        window.press("1")
