"""The manual's simulated case reports, and a few written for one point."""

from pathlib import Path

import pytest

from crowdtally import Corpus, Document, Span, notices
from crowdtally.data.brackets import without_marks

SAMPLES = Path(__file__).parents[2] / "docs" / "samples" / "drugs"
REPORTS, VOCABULARY = SAMPLES / "reports.txt", SAMPLES / "vocabulary.csv"
NONE = "None of these"


def corpus_of(*marked):
    """Documents d0, d1 and so on, from text with `[[words|Label=id]]`."""
    documents, spans = {}, {}
    for number, each in enumerate(marked):
        text, marks = without_marks(each)
        documents[f"d{number}"] = Document(f"d{number}", text)
        spans[f"d{number}"] = [Span(*mark[:2], *mark.label.split("=")) for mark in marks]
    return Corpus.annotated(documents, spans)


@pytest.fixture
def warnings():
    with notices.collecting(quiet=True) as heard:
        yield heard
