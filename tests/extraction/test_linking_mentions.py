"""Which spans of a document are asked about together. The texts are made up."""

import re

import pytest

from crowdtally.data.documents import Document, Span
from crowdtally.extraction.linking.mentions import distinct_mentions


def grouped(marked):
    """The document that has a span in each pair of braces, and its distinct mentions."""
    spans = [
        Span(found.start() - 2 * n, found.end() - 2 * n - 2, "Thing")
        for n, found in enumerate(re.finditer(r"\{[^}]*\}", marked))
    ]
    document = Document("d", re.sub("[{}]", "", marked))
    mentions = distinct_mentions(document, spans)
    assert mentions == distinct_mentions(document, spans[::-1])
    assert sorted(span for mention in mentions for span in mention.spans) == spans
    return document, mentions


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{Back pain}, {gout}, {back\n PAIN}", {"Back pain": 2, "gout": 1}),
        ("{Flu} or {flu}", {"Flu": 2}),
        ("{CO} {Co} {BRCA1} {Brca1}", {"CO": 1, "Co": 1, "BRCA1": 1, "Brca1": 1}),
        ("{RF} is {renal failure} ({RF}). {RFs}", {"renal failure": 4}),
        ("{Renal failure (RF)} and {RF}", {"Renal failure": 2}),
        ("Acid maltase (AM). {AM deficiency}", {"Acid maltase deficiency": 1}),
        ("{Acid maltase (AM) deficiency}, {AM deficiency}", {"Acid maltase deficiency": 2}),
        ("Renal failure (RF). Acute RF ({ARF})", {"Acute Renal failure": 1}),
        ("{5-fluorouracil} ({5-FU})", {"5-fluorouracil": 2}),
        ("{Type II diabetes} ({T2D})", {"Type II diabetes": 2}),
        ("Hypertension ({HT}) and {5-HT}", {"Hypertension": 1, "5-HT": 1}),
        ("A part of complement (C9). {C9 lack}", {"C9 lack": 1}),
        ("Dry or wet cough ({DC}, {WC})", {"DC": 1, "WC": 1}),
        ("Aortic stenosis ({AS}), {as}, {ASD}", {"Aortic stenosis": 1, "as": 1, "ASD": 1}),
        (
            "Mitral stenosis ({MS}). {MS}. Multiple sclerosis ({MS}). {MS}",
            {"Mitral stenosis": 2, "Multiple sclerosis": 2},
        ),
    ],
)
def test_spans_that_say_the_same_go_together(marked, expected):
    assert [(m.name, len(m.spans)) for m in grouped(marked)[1]] == list(expected.items())


def test_the_definition_is_the_long_form():
    document, (gout, failure) = grouped("{Gout} with renal failure (RF). {Late RF}")
    assert gout.definition is None
    assert document.text[slice(*failure.definition)] == "renal failure"


def test_labels_keep_spans_apart_and_concepts_do_not():
    spans = [Span(0, 4, "Metal", "1"), Span(5, 9, "Verb"), Span(10, 14, "Metal", "2")]
    mentions = distinct_mentions(Document("d", "lead lead lead"), spans)
    assert [mention.spans for mention in mentions] == [(spans[0], spans[2]), (spans[1],)]
