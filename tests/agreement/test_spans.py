"""Agreement on spans, against matching each two readings and listing every token."""

import json
from collections import defaultdict
from itertools import combinations

import polars as pl
import pytest

from crowdtally.agreement.summary import agreement_summary
from crowdtally.data.documents import Corpus
from crowdtally.spans.agreement import reader_pairs, span_agreement_summary
from crowdtally.spans.inputs import map_spans
from crowdtally.spans.samples import sample_corpus
from crowdtally.spans.simulate import simulate_spans
from crowdtally.spans.table import SpanTable
from tests.spans.crowds import crowd

FIGURES = ("alpha", "low", "high", "pairwise_f", "items")


@pytest.fixture(scope="module")
def corpus():
    simulated = simulate_spans(sample_corpus(24), n_workers=6, readers=4)
    return map_spans(simulated, lambda span: span._replace(label="AB"[span.end % 2]))


def test_each_pairs_f_is_over_the_documents_that_both_read(corpus):
    counts = defaultdict(list)
    for readings in corpus.readings_by_doc().values():
        for a, b in combinations(sorted(readings, key=lambda reading: reading.worker), 2):
            ours, theirs = ({span[:3] for span in own.spans} for own in (a, b))
            counts[a.worker, b.worker].append((2 * len(ours & theirs), len(ours) + len(theirs)))
    found = reader_pairs(SpanTable.from_corpus(corpus)).table
    assert 0 < found.height == sum(len(docs) >= 10 for docs in counts.values()) < len(counts)
    for first, second, shared, f in found.rows():
        both, marks = zip(*counts[first, second], strict=True)
        assert (shared, f) == (len(both), pytest.approx(sum(both) / sum(marks)))


def test_alpha_is_that_of_a_question_for_each_token(corpus):
    table = SpanTable.from_corpus(corpus)
    marked = set(zip(*table.marked_tokens(), strict=True))
    rows = [
        (token, reading, int((reading, token) in marked))
        for reading, doc in enumerate(table.reading_doc)
        for token in (table.text.doc == doc).nonzero()[0]
    ]
    by_token = agreement_summary(
        pl.DataFrame(rows, ["item", "worker", "label"], orient="row"), "nominal"
    )
    found = span_agreement_summary(table, 0)
    assert found["alpha"] == found["token_alpha"] == pytest.approx(by_token["alpha"])
    assert found["low"] < found["alpha"] < found["high"]
    assert found["f_low"] < found["pairwise_f"] < found["f_high"]


def test_a_group_or_a_label_is_measured_as_if_it_were_alone(corpus):
    groups = dict.fromkeys(corpus.workers[:4], "some")
    found = span_agreement_summary(SpanTable.from_corpus(corpus, groups=groups), 0)
    own = [reading for reading in corpus.readings if reading.worker in groups]
    only_b = [
        r._replace(spans=tuple(s for s in r.spans if s.label == "B")) for r in corpus.readings
    ]
    for row, readings in (
        *zip(found["groups"], [own], strict=True),
        (found["span_labels"][1], only_b),
    ):
        alone = span_agreement_summary(
            SpanTable.from_corpus(Corpus(corpus.documents, tuple(readings))), 0
        )
        assert [row[name] for name in FIGURES] == pytest.approx([alone[name] for name in FIGURES])


@pytest.mark.parametrize(
    ("readings", "reason"), [(["[a] b"], "no document has two"), (["a b", "a b"], "no token")]
)
def test_what_is_undefined_says_why(readings, reason):
    table = SpanTable.from_corpus(crowd(a=readings))
    found = json.loads(json.dumps(span_agreement_summary(table, 0), allow_nan=False))
    assert found["alpha"] is found["pairwise_f"] is None
    assert reason in found["undefined"]
    assert reader_pairs(table).record()["mean_f"] is None
