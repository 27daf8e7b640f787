import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from crowdtally.data.documents import Corpus, Span
from crowdtally.errors import CrowdtallyWarning, InputError
from crowdtally.spans.scoring import match_spans, score_corpus, score_spans
from tests.spans.crowds import crowd, parse

FOUND = parse("early [breast cancer] and [gout|Sign] in [men] with [flu]; mumps")[1]
TRUE = parse("[early breast cancer] and [gout] in men with [flu]; [mumps]")[1]
spans = st.sets(
    st.builds(
        lambda start, length, label: Span(start, start + length, label),
        st.integers(0, 12),
        st.integers(1, 5),
        st.sampled_from("ab"),
    ),
    max_size=8,
).map(list)


@pytest.mark.parametrize(
    ("matching", "ignore_labels", "right"),
    [("strict", False, 1), ("strict", True, 2), ("overlap", False, 2), ("overlap", True, 3)],
)
def test_kinds_of_matching(matching, ignore_labels, right):
    match = match_spans(FOUND, TRUE, matching=matching, ignore_labels=ignore_labels)
    assert match.counts == (right, 4 - right, 4 - right)


def test_nothing_in_nothing_is_perfect_and_nothing_in_something_is_not():
    assert match_spans([], []).counts.f == 1
    assert match_spans([], TRUE).counts.f == match_spans(FOUND, []).counts.f == 0


@given(spans, spans)
def test_overlap_matching_pairs_as_many_as_can_be(found, true):
    fits = np.array(
        [[a.label == b.label and a.start < b.end and b.start < a.end for b in true] for a in found]
    ).reshape(len(found), len(true))
    most = fits[linear_sum_assignment(fits, maximize=True)].sum()
    counts = match_spans(found, true, matching="overlap").counts
    assert counts == (most, len(found) - most, len(true) - most)


def test_the_bootstrap_matches_the_binomial_interval():
    true = {str(doc): [Span(0, 1, "a")] for doc in range(400)}
    found = {doc: true[doc] for doc in list(true)[:300]} | {"elsewhere": FOUND}
    scores = score_spans(found, true)
    reach = 1.96 * np.sqrt(0.75 * 0.25 / 400)
    assert scores.overall.counts == scores.by_label["a"].counts == (300, 0, 100)
    assert scores.overall.intervals["recall"] == pytest.approx(
        (0.75 - reach, 0.75 + reach), abs=0.01
    )


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (crowd(a=["[gout] hurts", "gout hurts"]), "2 workers"),
        (crowd(b=["[gout] hurts"]), "None of the truth's documents"),
        (crowd(a=["so [gout] hurts"]), "does not fit the text"),
    ],
)
def test_corpora_that_cannot_be_compared_are_refused(found, message):
    with pytest.raises(InputError, match=message):
        score_corpus(found, crowd(a=["[gout] hurts"]))


def test_labels_that_never_match_are_pointed_out():
    with pytest.warns(CrowdtallyWarning, match="ignore-labels"):
        score_corpus(crowd(a=["[gout|Sign]"]), crowd(a=["[gout]"]))


def test_a_document_with_no_spans_found_counts_as_missed():
    truth = crowd(a=["[gout]"], b=["[flu]"])
    assert score_corpus(Corpus(truth.documents, truth.readings[:1]), truth).overall.counts == (
        1,
        0,
        1,
    )


def test_a_result_with_no_spans_scores_zero(cli, saved, tmp_path):
    cli(
        "aggregate",
        "spans",
        saved / "annotations.csv",
        "--model",
        "vote",
        "--k",
        99,
        "--out",
        tmp_path,
    )
    run = cli("score", tmp_path / "spans.csv", saved / "truth.csv", "--json")
    assert json.loads(run.out)["f"] == 0


def test_scores_show_themselves_as_a_table():
    scores = score_spans({"a": FOUND}, {"a": TRUE})
    assert [line.split()[0] for line in repr(scores).splitlines()[2:]] == ["All", "Disease", "Sign"]
    assert "0.250 (0.250–0.250)" in scores._repr_html_()
