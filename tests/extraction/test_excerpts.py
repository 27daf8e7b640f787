"""Sentences, and the marks that are written in them."""

from hypothesis import given
from hypothesis import strategies as st

from crowdtally import Document, Span
from crowdtally.data.inline_marks import with_marks, without_marks
from crowdtally.extraction.excerpts import LONGEST_EXCERPT, Sentences
from crowdtally.formats.base import titled


def split(document, spans=()):
    sentences = Sentences(document, spans)
    return [sentences.excerpt([number], []) for number in range(len(sentences))]


def test_sentences_end_at_full_stops_and_passages_but_not_after_abbreviations():
    parts = ["E. coli vs. Placebo (Li et al. 2016) gave 0.5 mg.", "Did it?", "“Yes.”", "5 died."]
    assert split(titled("d", "A title", " ".join(parts))) == ["A title", *parts]
    assert split(Document("d", "甲。乙。")) == ["甲。", "乙。"]


def test_no_sentence_ends_inside_a_mention():
    document = Document("d", "It was S. Typhi again. Yes.")
    assert split(document, [Span(7, 15, "X")]) == ["It was S. Typhi again.", "Yes."]


def test_a_gap_is_shown_and_endless_text_is_bounded():
    assert Sentences(Document("d", "A b. C d. E f."), []).excerpt([2, 0], []) == "A b. […] E f."
    endless = Sentences(Document("d", "word " * 100_000), [])
    assert LONGEST_EXCERPT / 2 < len(endless.excerpt(range(len(endless)), [])) <= LONGEST_EXCERPT


@given(st.text("ab: ⟦⟧", max_size=12), st.data())
def test_marks_come_back_where_they_were_whatever_the_text(text, data):
    edges = data.draw(st.lists(st.integers(0, len(text)), unique=True).map(sorted))
    spans = [Span(*pair, "a") for pair in zip(edges[::2], edges[1::2], strict=False)]
    plain, found = without_marks(with_marks(text, spans), ["a", "b"])
    assert found == spans and plain == text.replace("⟦", "〚").replace("⟧", "〛")


def test_marks_nest_and_other_brackets_are_text():
    spans = [Span(0, 7, "Drug"), Span(0, 16, "Ill")]
    marked = with_marks("lithium toxicity", spans)
    assert marked == "⟦Ill: ⟦Drug: lithium⟧ toxicity⟧"
    assert without_marks(marked, ["Drug", "Ill"]) == ("lithium toxicity", spans)
    assert without_marks("⟧ ⟦dog⟧ ⟦Drug: a", ["Drug"]) == ("⟧ ⟦dog⟧ ⟦Drug: a", [])
