"""Merging readings that started from a program's suggestions. All crowds here are simulated."""

from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from crowdtally import notices
from crowdtally.data.documents import Corpus, Reading
from crowdtally.data.suggestions import Suggestion
from crowdtally.errors import InputError
from crowdtally.formats.corpus import write_corpus
from crowdtally.maths.chain import Bioes
from crowdtally.spans.acceptance import acceptance_summary
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.models import SpanVote
from crowdtally.spans.models.anchored_confusion import AnchoredConfusion
from crowdtally.spans.policy import reading_values
from crowdtally.spans.reliance import Reliance
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.simulate import SpanCrowd, simulate_spans
from crowdtally.spans.simulate_correcting import corrected
from crowdtally.spans.table import SpanTable
from tests.spans.crowds import by_doc, crowd, parse

TEXT = "[Asthma] and gout trouble old men"
SUGGESTED = "[Asthma] and gout trouble [old men]"


def aided(corpus, suggested, unaided=()):
    """Every reading had its document's suggestion, and all but some workers were shown it."""
    drawn = {
        (doc, worker): Suggestion(parse(suggested[doc])[1], worker not in unaided)
        for doc, worker, _ in corpus.readings
    }
    return replace(corpus, suggestions=drawn)


def anchored(people, tagged, reliance):
    readings, drawn = [], {}
    for doc, worker, own in people.readings:
        random = Random(f"{worker}/{doc}")
        drawn[doc, worker] = Suggestion(tagged[doc], shown := random.random() > 0.2)
        chance = reliance(worker) * shown
        readings.append(Reading(doc, worker, corrected(own, tagged[doc], chance, chance, random)))
    return Corpus(people.documents, tuple(readings), suggestions=drawn)


def is_idle(worker):
    return int(worker[-1]) % 2


@pytest.fixture(scope="module")
def tagged(truth):
    program = SpanCrowd(truth, mean_f=0.6, seed=7)
    return {doc: program.mark("program", doc) for doc in truth.documents}


@pytest.fixture(scope="module")
def people(truth):
    return simulate_spans(truth, n_workers=8, readers=6, mean_f=0.8)


@pytest.fixture(scope="module")
def half_idle(people, tagged):
    return anchored(people, tagged, is_idle)


@pytest.fixture(scope="module")
def result(half_idle, truth):
    return aggregate_spans(half_idle, truth=truth)


@pytest.mark.parametrize("model", ["auto", "vote"])
def test_knowing_what_was_shown_beats_the_naive_merge(half_idle, truth, model):
    naive, told = (
        count_spans(by_doc(aggregate_spans(given, model=model).corpus), by_doc(truth)).f
        for given in (replace(half_idle, suggestions={}), half_idle)
    )
    assert told > naive + 0.05


def test_workers_who_accept_everything_add_nothing(people, tagged):
    careful = anchored(people, tagged, lambda worker: 0)
    idle = [Reading(doc, f"idle{n}", tagged[doc]) for doc in tagged for n in range(10)]
    drawn = {reading[:2]: Suggestion(reading.spans, True) for reading in idle}
    crowded = Corpus(
        careful.documents, (*careful.readings, *idle), (), {}, careful.suggestions | drawn
    )
    before, after, naive = (
        by_doc(aggregate_spans(given).corpus)
        for given in (careful, crowded, replace(crowded, suggestions={}))
    )
    assert count_spans(after, before).f > 0.98
    assert count_spans(naive, tagged).f > 0.95


def test_they_are_flagged_and_not_rated_above_the_careful(result, half_idle):
    workers = result.workers.with_columns(idle=pl.col("worker").str.contains("[13579]$"))
    idle, careful = workers.filter("idle"), workers.filter(~pl.col("idle"))
    assert set(idle["flag"]) == {"just accepts suggestions"} and set(careful["flag"]) == {None}
    assert set(idle["accepted"]) == {1} and careful["reliance"].max() < 0.4
    assert idle["worst_rank"].max() < careful["worst_rank"].min()


def test_a_good_taggers_marks_earn_a_worker_nothing(people, truth):
    perfect = by_doc(truth)
    copied = anchored(people, perfect, lambda worker: worker == "worker-001")
    unaided, naive, told = (
        aggregate_spans(given).workers.filter(worker="worker-001")["f"].item()
        for given in (people, replace(copied, suggestions={}), copied)
    )
    assert naive > 0.9 and told == pytest.approx(unaided, abs=0.06)


def test_the_evidence_is_that_of_a_worker_who_checks_only_some_tokens():
    """Each token's likelihood is worked out from the marks, one reading at a time."""
    copies = [SUGGESTED, TEXT, "[Asthma] and [gout] trouble old [men]", SUGGESTED]
    table = SpanTable.from_corpus(aided(crowd(a=copies), {"a": SUGGESTED}, unaided=["w3"]))
    confusion = AnchoredConfusion(table, table.marks, scheme := Bioes(1))
    confusion.learn(np.random.default_rng(0).dirichlet(np.ones(scheme.n_states), 6))
    opening, closing = (
        expit(confusion._logits[:, at]) for at in (confusion._opening, confusion._closing)
    )
    expected, suggested = np.zeros((6, scheme.n_states)), {(0, 1), (4, 6)}
    for w, (keeping, skipping) in enumerate(zip(*Reliance.of_readings(table), strict=True)):
        marks = table.marks.take(table.marks.owner == w)
        for token in range(6):
            own = [(a, b) for a, b in zip(marks.first, marks.after, strict=True) if a <= token < b]
            if own:
                a = keeping * (own[0] in suggested)
                events = [closing[w] if token == own[0][1] - 1 else 1 - closing[w]]
                events += [opening[w]] * int(token == own[0][0])
            else:
                a, events = skipping * (token not in (0, 4)), [1 - opening[w]]
            expected[token] += sum(np.log(a + (1 - a) * p) for p in events)
    np.testing.assert_allclose(confusion.evidence(), expected, rtol=1e-6)


def test_a_vote_hears_the_program_once_and_counts_only_people():
    docs = {f"d{n}": [SUGGESTED] * 5 + [TEXT] * 2 for n in range(40)}
    given = aided(crowd(**docs), dict.fromkeys(docs, SUGGESTED), unaided=["w5", "w6"])
    spans = aggregate_spans(given, model="vote", k=2).spans
    assert spans.select("text", "votes", "readers").unique().rows() == [("Asthma", 7, 7)]
    naive = aggregate_spans(replace(given, suggestions={}), model="vote", k=2).spans
    assert set(naive["text"]) == {"Asthma", "old men"}


def test_acceptance_is_measured_against_the_unaided_readings():
    copies = [SUGGESTED, TEXT, "[Asthma] and [gout] trouble old men"]
    docs = {f"d{n}": copies if n < 12 else [TEXT, *copies[1:]] for n in range(20)}
    table = SpanTable.from_corpus(
        aided(crowd(**docs), dict.fromkeys(docs, SUGGESTED), ["w1", "w2"])
    )
    trusted = dict.fromkeys(docs, parse(copies[2])[1])
    measures = acceptance_summary(table, SpanVote().fit(table).consensus_, trusted)["measures"]
    values = {name: (m["with"]["value"], m["without"]["value"]) for name, m in measures.items()}
    assert values["marked"] == (32 / 40, 0.5) and values["unchanged"] == (0.6, 0)
    assert values["missing_found_trusted"] == values["added"] == (0, 0.5)
    assert "seconds" not in values
    wrong, wilson = (
        measures["wrong_marked_trusted"],
        binomtest(12, 20).proportion_ci(method="wilson"),
    )
    assert (wrong["with"]["low"], wrong["with"]["high"]) == pytest.approx(wilson, abs=0.006)
    assert 0 < wrong["difference"]["low"] < wrong["difference"]["value"] == 0.6


def test_agreement_is_between_unaided_readings(result, half_idle):
    unaided = tuple(r for r in half_idle.readings if not half_idle.suggestions[r[:2]].shown)
    alone = aggregate_spans(Corpus(half_idle.documents, unaided), model="vote").summary
    assert result.summary["agreement"]["pairwise_f"] == alone["agreement"]["pairwise_f"]


def test_a_reading_by_somebody_who_only_accepts_is_worth_little(result):
    values = reading_values(result.table, result.model.consensus_)
    docs = np.arange(60)
    gains = [values.gains(docs, docs * 0 + worker, docs * 0 + 5, 1).sum() for worker in range(8)]
    idle, careful = gains[0::2], gains[1::2]  # The idle still read a fifth unaided.
    assert max(idle) < min(careful) and sum(idle) < sum(careful) / 5


@pytest.mark.parametrize("unaided", [(), ("w0", "w1")])
@pytest.mark.parametrize("suggested", [SUGGESTED, parse(TEXT)[0]])
def test_a_report_needs_neither_both_arms_nor_any_suggested_span(unaided, suggested):
    given = aided(
        crowd(a=[TEXT, SUGGESTED], b=[TEXT, TEXT]), dict.fromkeys("ab", suggested), unaided
    )
    result = aggregate_spans(given)
    assert result.summary["suggestions"]["withheld"] == 2 * len(unaided)
    assert "Asthma" in result.spans["text"] and 'id="suggestions"' in result.report()


def test_a_taggers_file_stands_for_what_every_reader_was_shown(tmp_path, cli):
    people = crowd(a=[TEXT, SUGGESTED], b=[TEXT, TEXT])
    write_corpus(people, tmp_path / "annotations.csv")
    (tmp_path / "found.csv").write_text("doc,start,end,label\na,0,6,disease\n")
    given = tmp_path / "annotations.csv"
    summary = aggregate_spans(given, suggestions=tmp_path / "found.csv", model="vote").summary
    assert (summary["suggestions"]["shown"], summary["labels"]) == (2, ["Disease"])
    (tmp_path / "found.csv").rename(tmp_path / "shown.csv")
    assert "suggestions" not in aggregate_spans(given, model="vote").summary


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,w0,0,6,Disease,maybe,", "line 2.*`shown` cannot be 'maybe'"),
        ("a,w0,0,6,Disease,1,\na,w0,11,15,Disease,0,", "line 3.*both shown"),
        ("a,w0,0,6,Disease,1,slow", "line 2.*not a number of seconds"),
        ("a,w0,0,600,Disease,1,", "line 2"),
        ("a,w9,0,6,Disease,1,", "none of the readings"),
    ],
)
def test_a_faulty_record_of_what_was_shown_is_refused(tmp_path, rows, message):
    write_corpus(crowd(a=[TEXT, SUGGESTED]), tmp_path / "annotations.csv")
    (tmp_path / "shown.csv").write_text(f"doc,worker,start,end,label,shown,seconds\n{rows}\n")
    with pytest.raises(InputError, match=message), notices.collecting(quiet=True):
        aggregate_spans(tmp_path / "annotations.csv", model="vote")
