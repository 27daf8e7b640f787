import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.errors import CrowdtallyWarning, InputError, NotFittedError
from crowdtally.maths.chain import Bioes
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.evaluation import JudgedMarks
from crowdtally.spans.models import SequenceModel, SpanVote
from crowdtally.spans.models.text_prior import TextPrior
from crowdtally.spans.models.worker_confusion import WorkerConfusion
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.simulate import simulate_spans
from crowdtally.spans.table import SpanTable
from tests.spans.crowds import by_doc, crowd, part


def merge(corpus, **settings):
    with notices.collecting(quiet=True):
        return aggregate_spans(corpus, **settings)


def counts(result, truth):
    return count_spans(by_doc(result.corpus), by_doc(truth))


def test_the_vote_keeps_exact_spans_untouched():
    marked = crowd(a=["[breast canc]er"] * 2 + ["breast[ cancer]"] * 2 + ["[breast cancer]"])
    spans = merge(marked, model="vote", k=2).spans
    assert spans.select("text", "votes", "readers", "probability").rows() == [
        ("breast canc", 2, 5, 0.4),
        (" cancer", 2, 5, 0.4),
    ]


def test_the_vote_on_conll_gives_the_known_figures(real_data):
    folder = real_data / "spans" / "conll"
    result = merge(folder / "annotations.csv", truth=folder / "truth.csv", model="vote", k=2)
    scores = result.summary["scores"]
    assert [round(scores[rate], 3) for rate in ("precision", "recall", "f")] == [
        0.749,
        0.652,
        0.697,
    ]


def test_the_model_on_conll_is_far_ahead_of_the_vote(real_data):
    folder = real_data / "spans" / "conll"
    assert (
        merge(folder / "annotations.csv", truth=folder / "truth.csv").summary["scores"]["f"] > 0.79
    )


@pytest.mark.parametrize("readers", [2, 3, 15])
def test_the_model_beats_the_best_k(truth, readers):
    scores = merge(simulate_spans(truth, readers=readers), truth=truth).summary["scores"]
    assert scores["f"] > scores["best_vote"]["f"]


def test_evidence_is_the_likelihood_of_each_reading_walked_token_by_token():
    marked = crowd(
        a=["[a b] c [d|Gene] e", "a [b c d] [e]", "a b c d e"], b=["[x|Gene] [y z]", "x y z"]
    )
    table, scheme = SpanTable.from_corpus(marked), Bioes(2)
    confusion = WorkerConfusion(table, table.marks, scheme)
    confusion.learn(np.random.default_rng(0).dirichlet(np.ones(9), size=8))
    expected = np.zeros((8, 9))
    for reading, (doc, worker) in enumerate(
        zip(table.reading_doc, table.reading_worker, strict=True)
    ):
        own = table.marks.take(table.marks.owner == reading)
        opening, closing = (
            expit(confusion._logits[worker, r]) for r in (confusion._opening, confusion._closing)
        )
        for t in range(*table.text.bounds[doc : doc + 2]):
            chance = 1 - opening
            for first, after, label in zip(own.first, own.after, own.label, strict=True):
                if first <= t < after:
                    named = opening * confusion._naming[worker, label, scheme.label + 1]
                    chance = (named if t == first else 1) * (
                        closing if t == after - 1 else 1 - closing
                    )
            expected[t] += np.log(chance)
    np.testing.assert_allclose(confusion.evidence(), expected)


def test_the_text_prior_never_sees_the_document_that_it_judges():
    text = TokenizedTexts.read([f"gout and flu {n}" for n in range(8)])
    targets, known, shares = np.tile([[0.9, 0.1]], (32, 1)), np.ones(32, bool), np.ones(2) / 2
    before = TextPrior(text, 0).predict(targets, known, shares)
    targets[:4] = [0, 1]
    after = TextPrior(text, 0).predict(targets, known, shares)
    np.testing.assert_array_equal(after[:4], before[:4])
    assert after[4:, 1].sum() > before[4:, 1].sum()


@pytest.mark.parametrize("model", ["auto", "vote"])
def test_row_order_and_ids_change_nothing(simulated, model):
    readings = [Reading(r.doc[::-1], r.worker[::-1], r.spans[::-1]) for r in simulated.readings]
    random.Random(0).shuffle(readings)
    documents = {doc[::-1]: Document(doc[::-1], d.text) for doc, d in simulated.documents.items()}
    renamed = merge(Corpus(documents, tuple(readings)), model=model).spans
    restored = renamed.with_columns(pl.col("doc").str.reverse()).sort("doc", "start", "end")
    assert_frame_equal(restored, merge(simulated, model=model).spans, abs_tol=1e-4)


def test_probabilities_are_near_the_share_that_is_right(merged, truth):
    true = {(doc, *span[:3]) for doc, spans in by_doc(truth).items() for span in spans}
    right = np.array([row[:4] in true for row in merged.candidates.rows()])
    p = merged.candidates["probability"].to_numpy()
    for band in (p < 0.3, p > 0.7):
        assert p[band].mean() == pytest.approx(right[band].mean(), abs=0.1)


def test_beta_trades_precision_for_recall(simulated, truth):
    careful, eager = (counts(merge(simulated, beta=beta), truth) for beta in (0.3, 3))
    assert careful.precision > eager.precision
    assert careful.recall < eager.recall


def test_the_tagger_is_heard_and_does_no_harm(truth):
    sparse = simulate_spans(truth, readers=2)
    plain, heard = merge(sparse), merge(sparse, tagger=True)
    assert not heard.candidates.equals(plain.candidates)
    assert counts(heard, truth).f > counts(plain, truth).f - 0.005


def test_gold_is_kept_and_helps_the_other_documents(truth):
    docs, weak = sorted(truth.documents), simulate_spans(truth, readers=3, mean_f=0.55)
    gold, rest = part(truth, docs[:20]), part(truth, docs[20:])
    helped = merge(weak, gold=gold)
    assert counts(helped, gold).f == 1
    assert counts(helped, rest).f > counts(merge(weak), rest).f + 0.01


def test_worker_estimates_follow_their_true_f_and_single_out_guessers(merged):
    true_scores = JudgedMarks(merged.table, merged.truth).worker_scores()
    workers = merged.workers.join(true_scores, "worker").sort("f")
    assert all(name.startswith("guesser") for name in workers["worker"][:2])
    assert (workers["f"] - workers["true_f"]).abs().mean() < 0.06
    assert workers.select(pl.col("f").is_between("f_low", "f_high").all()).item()


def test_a_newcomer_starts_from_their_group(simulated):
    documents = {**simulated.documents, "new": Document("new", "Nothing to mark.")}
    joined = Corpus(
        documents, (*simulated.readings, Reading("new", "x", ()), Reading("new", "y", ()))
    )
    groups = {name: name.split("-")[0] for name in simulated.workers} | {
        "x": "worker",
        "y": "guesser",
    }
    f = dict(merge(joined, groups=groups).workers.select("worker", "f").rows())
    assert f["x"] > 0.65 > 0.4 > f["y"]


@pytest.mark.parametrize(
    ("copies", "expected"),
    [
        (["He has [gout] and [hay fever]."], ["gout", "hay fever"]),
        (["He has [gout]."] * 3, ["gout"]),
        (["He has [gout]."] * 2 + ["He has gout."], ["gout"]),
        (["He has [gout]."] * 200 + ["[He] has gout."], ["gout"]),
        (["He has gout."] * 3, []),
        (["He[ ]has gout."] * 3, []),
        ([""] * 2, []),
        (["[gout]"] * 2, ["gout"]),
        (["He has[ gout\r\n]now"] * 3, ["gout"]),
        (["[gout][,|Gene] [flu] [mumps]"] * 3, ["gout", ",", "flu", "mumps"]),
        (["😷 e\u0301  [肺炎]和[流感]"] * 2 + ["😷 e\u0301  肺[炎]和[流感]"], ["肺炎", "流感"]),
        (["[서울]은 [한국]의 수도"] * 3, ["서울", "한국"]),
    ],
)
def test_small_and_odd_crowds_give_the_obvious_answer(copies, expected, tmp_path):
    result = merge(crowd(a=copies))
    assert result.spans["text"].to_list() == expected
    assert result.workers["f"].is_between(0, 1).all()


def test_one_reader_of_each_document_keeps_nearly_all_their_marks(truth):
    alone = simulate_spans(truth, readers=1)
    assert counts(merge(alone), alone).f > 0.95


def test_parts_of_words_that_a_tool_repeated_are_not_taken_for_marks():
    others = " and [gout]" * 8
    spans = merge(crowd(a=[f"[Syria] and the [Syria]ns{others}"] * 3)).spans
    assert spans["text"].to_list() == ["Syria", *["gout"] * 8]


def test_spans_that_most_readers_nest_are_both_kept():
    marked = crowd(a=["in [adults with gout|People] today"] * 3)
    inner = Span(15, 19, "Disease")
    nested = replace(
        marked, readings=tuple(r._replace(spans=(*r.spans, inner)) for r in marked.readings)
    )
    assert merge(nested).spans["text"].to_list() == ["adults with gout", "gout"]


def test_offsets_without_text_are_merged_with_a_warning(simulated, truth):
    with pytest.warns(CrowdtallyWarning, match="--documents"):
        result = aggregate_spans(replace(simulated, documents={}), truth=truth)
    scores = result.summary["scores"]
    assert scores["f"] > scores["best_vote"]["f"] - 0.02
    assert "The text was not given" in result.report()


def test_a_fit_that_runs_out_of_steps_says_so(simulated):
    with pytest.warns(CrowdtallyWarning, match="had not settled"):
        assert not SequenceModel(max_iterations=2).fit(SpanTable.from_corpus(simulated)).converged_


def test_free_text_taken_for_labels_is_refused():
    with pytest.raises(InputError, match="60 different labels"):
        merge(crowd(a=[f"[gout|note {n}]" for n in range(60)]))


@pytest.mark.parametrize("model", [SequenceModel, SpanVote])
def test_a_model_says_when_it_has_not_been_fitted(model):
    for use in model().candidates, model().settings:
        with pytest.raises(NotFittedError, match=f"This {model.__name__} has not been fitted"):
            use()
