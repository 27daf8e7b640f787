"""Reading a model's replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.data.documents import Span
from crowdtally.machines.forms import form_for
from crowdtally.machines.forms.form import Unfit
from crowdtally.machines.forms.quotes import Quote, QuotedText
from crowdtally.machines.replies import answer_in, without_thoughts

VIEW = {"title": "", "text": "Gout, and the VHL gene.", "payload": {}}
SCREEN = {"name": "keep", "text": "Keep?", "choices": ["Yes", "No"], "positive": "Yes"}
TICKS = {"name": "about", "text": "?", "choices": ["Food", "Bed"], "multiple": True}
QUESTIONS = {
    "questions": [
        SCREEN | {"maybe": "Maybe", "reasons": ["Mice"], "added_later": 1},
        TICKS | {"when": {"keep": "Yes"}},
        {"name": "stars", "text": "?", "choices": ["1", "2"], "when": {"about": "Food"}},
    ]
}
SCALES = {
    "scales": [
        {"name": "step", "text": "?", "steps": ["1", "2", "3"]},
        {"name": "slider", "text": "?", "low": 0, "high": 1, "precision": 0.1},
    ]
}
LABELS = {"labels": ["Disease", "Gene"]}


def marked(text, *quotes):
    for span in reversed(QuotedText(text).find(Quote(*quote) for quote in quotes)):
        text = f"{text[: span.start]}[{text[span.start : span.end]}|{span.label}]{text[span.end :]}"
    return text


@pytest.mark.parametrize(
    ("text", "quotes", "expected"),
    [
        ("gout or gout", [("gout", "D")], "[gout|D] or [gout|D]"),
        ("gout or gout", [("gout", "D"), ("gout", "D")], "[gout|D] or [gout|D]"),
        ("ALLERGY, all, ALL.", [("ALL", "D")], "ALLERGY, all, [ALL|D]."),
        ("flu, bird flu", [("flu", "D"), ("bird flu", "D")], "[flu|D], [bird flu|D]"),
        ("VHL gene in VHL", [("VHL", "D", "in")], "VHL gene in [VHL|D]"),
        ("VHL gene in VHL", [("VHL", "D"), ("VHL", "G", "", "gene")], "[VHL|G] gene in [VHL|D]"),
        ("Crohn’s\r\ndisease", [(" Crohn's disease", "D")], "[Crohn’s\r\ndisease|D]"),
        ("😀 cystic ﬁbrosis", [("cystic fibrosis", "D")], "😀 [cystic ﬁbrosis|D]"),
        ("他有糖尿病吗", [("糖尿病", "D")], "他有[糖尿病|D]吗"),
    ],
)
def test_quotes_are_found(text, quotes, expected):
    assert marked(text, *quotes) == expected


@pytest.mark.parametrize(
    ("quotes", "fault"),
    [
        ([("gout", "D"), ("flu", "D")], '"flu" is not in the text'),
        ([("Gout", "D")], "not in the text"),
        ([(" ", "D")], "not in the text"),
        ([("arthr", "D")], "part of a longer word"),
        ([("gout", "D", "severe")], 'does not stand between "severe" and ""'),
        ([("gout", "D"), ("gout", "G")], "two labels"),
    ],
)
def test_quotes_are_never_guessed(quotes, fault):
    with pytest.raises(Unfit, match=fault):
        marked("Mild gout is an arthritis.", *quotes)


@given(st.lists(st.sampled_from("aab,"), min_size=1, max_size=9), st.data())
def test_any_marks_can_be_quoted_and_found_again(words, data):
    place = st.integers(0, len(words) - 1)
    drawn = data.draw(st.lists(st.tuples(place, st.integers(0, 2), st.sampled_from("XY"))))
    spans = {
        Span(2 * at, 2 * min(at + more, len(words) - 1) + 1, label) for at, more, label in drawn
    }
    text = QuotedText(" ".join([*words, "."]))
    found = text.find(text.quote(spans))
    assert sorted(found) == sorted(spans)


@pytest.mark.parametrize(
    "said",
    [
        '{"better": "A"}',
        'Sure {here}:\n```json\n{"better": "A"}\n```\nI hope that helps.',
        '<think>Perhaps {"better": "B"}?</think>\n{"better": "A"}',
        'Perhaps {"better": "B"}?\n</think>{"better": "A"}',
        '[THINK]{"better": "B"}[/THINK]{"better": "A"} So: {"better": "A"}',
        '{"why": "It says </think>.", "better": "A"}',
    ],
)
def test_the_answer_is_found_among_thoughts_and_fences(said):
    assert answer_in(without_thoughts(said), "better")["better"] == "A"


@pytest.mark.parametrize(
    "said",
    [
        "",
        "A",
        '{"better": "A"',
        '<think>Perhaps {"better": "B"}',
        'The item says {"better": "B"}, but {"better": "A"}',
        '{"better": "B", "better": "A"}',
        pytest.param('{"better": ' + "[" * 5000, id="deep"),
    ],
)
def test_an_unclear_reply_is_no_answer(said):
    with pytest.raises(Unfit):
        answer_in(without_thoughts(said), "better")


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        ({"keep": "no ", "about": ["Bed"], "stars": "1"}, {"keep": "No"}),
        ({"keep": "Maybe", "about": []}, {"keep": "Maybe", "about": ["None of these"]}),
        (
            {"keep": "Yes", "about": "food", "stars": 2},
            {"keep": "Yes", "about": ["Food"], "stars": "2"},
        ),
    ],
)
def test_branches_are_followed(reply, body):
    assert form_for(QUESTIONS).read({"answers": reply}, VIEW) == {"answers": body}


def test_a_reason_goes_only_with_an_exclusion():
    form = form_for(QUESTIONS)
    assert form.read({"answers": {"keep": "No"}, "reason": "mice"}, VIEW)["reason"] == "Mice"
    assert "reason" not in form.read(
        {"answers": {"keep": "Yes", "about": []}, "reason": "Mice"}, VIEW
    )


def test_a_numbered_step_may_be_a_number():
    body = form_for(SCALES).read({"ratings": {"step": 2.0, "slider": 0.3}}, VIEW)
    assert body == {"ratings": {"step": "2", "slider": 0.3}}


@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        (QUESTIONS, {"answers": "Yes"}),
        (QUESTIONS, {"answers": {"keep": "Yes, I think"}}),
        (QUESTIONS, {"answers": {"keep": ["No"]}}),
        (QUESTIONS, {"answers": {"keep": "Yes", "about": None}}),
        (QUESTIONS, {"answers": {"keep": "Yes", "about": ["Food"], "stars": None}}),
        (QUESTIONS, {"answers": {"keep": "Yes", "about": ["Bed", "None of these"]}}),
        (QUESTIONS, {"answers": {"keep": "No"}, "reason": "Rats"}),
        (SCALES, {"ratings": {"step": 2.5, "slider": 0.3}}),
        *((SCALES, {"ratings": {"step": 2, "slider": x}}) for x in (1.1, 0.25, True, float("nan"))),
        (LABELS, {"spans": None}),
        (LABELS, {"spans": ["Gout"]}),
        (LABELS, {"spans": [{"quote": "Gout", "label": "Drug"}]}),
        (LABELS, {"spans": [{"start": 0, "end": 4, "label": "Disease"}]}),
        (LABELS, {"spans": [{"quote": "\ud800", "label": "Disease"}]}),
    ],
)
def test_what_does_not_fit_is_refused_in_words_that_can_be_sent(settings, reply):
    with pytest.raises(Unfit) as refusal:
        form_for(settings).read(reply, VIEW)
    assert str(refusal.value).encode()


def test_a_pairs_images_are_shown_in_the_order_of_its_entries():
    entries = [
        {"key": key, "title": "", "text": "", "image": image}
        for key, image in (("second", 1), ("first", 0))
    ]
    form, view = form_for({"comparison": "?", "ties": False}), {"payload": {"entries": entries}}
    assert form.image_numbers(view) == [1, 0]
    assert form.data(view)["A"] == {"image": "the first image"}
    assert form.read({"better": "a"}, view) == {"better": "second"}
    with pytest.raises(Unfit):
        form.read({"better": "tie"}, view)
