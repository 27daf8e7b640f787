from itertools import combinations, permutations

import numpy as np
import pytest

from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.agreement import agreement
from crowdtally.spans.evaluation import JudgedMarks
from crowdtally.spans.report.excerpts import disagreements, quoted_disputes
from crowdtally.spans.scoring import count_spans, match_spans, total
from crowdtally.spans.table import SpanTable
from tests.spans.crowds import by_doc, crowd, part


def test_the_k_curve_is_the_score_of_each_vote(merged, simulated, truth):
    curve = merged.summary["scores"]["k_curve"]
    assert [row["k"] for row in curve] == [1, 2, 3, 4, 5]
    for k, *rates in (row.values() for row in curve):
        vote = aggregate_spans(simulated, model="vote", k=k)
        counts = count_spans(by_doc(vote.corpus), by_doc(truth))
        assert rates == [counts.precision, counts.recall, counts.f]


def test_the_n_curve_runs_from_one_worker_to_the_whole_vote(merged, simulated, truth):
    scores, true = merged.summary["scores"], by_doc(truth)
    first, *_, last = scores["n_curve"]
    alone = total(match_spans(r.spans, true[r.doc]).counts for r in simulated.readings)
    assert first["f"] == pytest.approx(alone.f, abs=0.03)
    assert first["spread"] > 0
    expected = {"n": 5, "f": scores["best_vote"]["f"], "spread": 0, "k": scores["best_vote"]["k"]}
    assert last == pytest.approx(expected | {"cost": 0.30})


def test_worker_scores_are_each_workers_own_f(simulated, truth):
    true = by_doc(truth)
    scores = JudgedMarks(SpanTable.from_corpus(simulated), true).worker_scores()
    for worker, judged, f in scores.rows():
        own = [
            match_spans(r.spans, true[r.doc]).counts
            for r in simulated.readings
            if r.worker == worker
        ]
        assert (judged, f) == (len(own), pytest.approx(total(own).f))


def test_agreement_is_the_f_over_every_pair_of_readers(simulated):
    found, documents = (
        agreement(SpanTable.from_corpus(simulated)),
        simulated.readings_by_doc().values(),
    )
    pairs = [(a, b) for readings in documents for a, b in combinations(readings, 2)]
    assert found.pairwise_f == pytest.approx(
        total(match_spans(a.spans, b.spans).counts for a, b in pairs).f
    )
    worker = simulated.workers[-1]
    own = [
        (a, b) for readings in documents for a, b in permutations(readings, 2) if a.worker == worker
    ]
    assert found.by_worker[-1] == pytest.approx(
        total(match_spans(a.spans, b.spans).counts for a, b in own).f
    )


def test_token_accuracy_and_alpha_on_a_worked_example():
    result = aggregate_spans(crowd(a=["[a b] c d", "[a b] c d", "[a] b [c] d"]), model="vote", k=2)
    assert result.workers["accuracy"].to_list() == [1, 1, 0.5]
    # Marked 3, 2, 1 and 0 times of 3: disagreement 4/12 observed, and 6/11 expected.
    assert result.summary["agreement"]["token_alpha"] == pytest.approx(1 - (4 / 12) / (6 / 11))


def test_disagreements_are_sorted_into_kinds_with_their_votes():
    marked = crowd(
        a=["early [cancer] and [fever] or [gout|Sign] with flu"] * 2
        + ["[early cancer] and fever or [gout] with [flu]"]
    )
    true = crowd(a=["[early cancer] and fever or [gout] with [flu]"])
    found = by_doc(aggregate_spans(marked, model="vote", k=2).corpus)
    rows = disagreements(SpanTable.from_corpus(marked), found, by_doc(true))
    assert set(rows.select("kind", "crowd_votes", "true_votes").rows()) == {
        ("boundary", 2, 1),
        ("extra", 2, None),
        ("label", 2, 1),
        ("missed", None, 1),
    }


def test_the_first_dispute_is_the_one_that_split_its_readers_most_evenly():
    copies = ["[flu], [early cancer], [gout]"] * 3 + ["[flu], early [cancer], [gout]"] * 2
    result = aggregate_spans(crowd(a=[*copies, "[flu], early cancer, gout"]), model="vote")
    mentions = quoted_disputes(result.table, result.marked, result.table.has_gold)
    assert mentions.select("context", "votes", "rivals").rows() == [
        ("flu, ⟦early cancer⟧, gout", 3, "cancer (2)"),
        ("flu, early ⟦cancer⟧, gout", 2, "early cancer (3)"),
        ("flu, early cancer, ⟦gout⟧", 5, ""),
    ]


def test_scores_on_gold_are_cross_validated(simulated, truth):
    """Gold that is nonsense is kept in the output, but cannot be scored as right."""
    gold = part(truth, sorted(truth.documents)[:6])
    shifted = {
        doc: [s._replace(end=s.end - 1) for s in spans] for doc, spans in by_doc(gold).items()
    }
    result = aggregate_spans(simulated, gold=gold.annotated(gold.documents, shifted))
    assert count_spans(by_doc(result.corpus), shifted).f == 1
    assert result.summary["scores"]["cross_validated"]
    assert result.summary["scores"]["f"] < 0.1


def test_training_documents_that_everyone_read_stay_out_of_the_curves():
    marked = crowd(a=["[flu]"] * 2, b=["[gout]"] * 2, training=["[mumps]"] * 40)
    truth = crowd(a=["[flu]"], b=["[gout]"], training=["[mumps]"])
    scores = aggregate_spans(marked, truth=truth, model="vote").summary["scores"]
    assert scores["documents"] == 3
    np.testing.assert_array_equal([row["f"] for row in scores["k_curve"]], [1, 1])
