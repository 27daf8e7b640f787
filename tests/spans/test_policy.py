from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import replay
from crowdtally.data.documents import Corpus
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.commands import next_readings
from crowdtally.spans.policy import SpanValues
from crowdtally.spans.replay import SpanRecording
from crowdtally.spans.task.fit import SpanFit
from tests.adaptive.offering import best_for
from tests.spans.crowds import crowd, part

POLICY = Policy(error_cost=10, audit_share=0)


@pytest.fixture(scope="module")
def mixed(simulated):
    """The simulated crowd, with one document agreed, one disputed and one unread."""
    text = "Seen: [zor], [plim], [quax], [vrel], [dunt], [fesk]."
    extra = crowd(
        agreed=[text] * 4,
        disputed=[text, "Seen: zor, plim, quax, vrel, dunt, fesk."],
        unread=[text],
    )
    readings = [
        r._replace(worker=simulated.workers[-1 - int(r.worker[1])]) for r in extra.readings[:-1]
    ]
    return Corpus({**simulated.documents, **extra.documents}, (*simulated.readings, *readings))


def value(fitted, doc, worker=None, group=None, miss_cost=1.0):
    row = np.array([fitted.worker_row(worker, group)])
    return fitted.gains(fitted.item_rows([doc]), row, np.array([5]), miss_cost)[0]


def test_next_asks_for_unread_and_disputed_documents_but_not_agreed_ones(mixed):
    advice = next_readings(mixed, policy=POLICY)
    reasons = dict(advice.select("item", "reason").rows())
    assert [reasons[doc] for doc in ("unread", "disputed", "agreed")] == [
        "minimum",
        "doubt",
        "settled",
    ]


def test_a_reading_is_worth_more_from_a_better_worker_or_group(mixed):
    groups = {name: name.split("-")[0] for name in mixed.workers}
    fitted = SpanFit(aggregate_spans(mixed, groups=groups)).reading_values()
    good, guesser = mixed.workers[-1], mixed.workers[0]
    assert value(fitted, "disputed", good) > 10 * value(fitted, "disputed", guesser)
    assert value(fitted, "disputed", group="worker") > 5 * value(
        fitted, "disputed", group="guesser"
    )
    assert value(fitted, "disputed", miss_cost=5) > value(fitted, "disputed")
    assert best_for(fitted, POLICY, good, "worker", {"agreed": 4, "disputed": 2}) == "disputed"
    assert value(SpanValues.from_bytes(fitted.to_bytes()), "disputed") == value(fitted, "disputed")


def test_gold_needs_no_reading(mixed):
    gold = crowd(disputed=["Seen: [zor], plim, quax, vrel, dunt, fesk."])
    assert value(
        SpanFit(aggregate_spans(mixed, gold=gold)).reading_values(), "disputed"
    ) == pytest.approx(0)


def test_replay_sees_only_what_it_drew_and_keeps_to_its_budget(simulated, truth, tmp_path):
    few = part(simulated, sorted(truth.documents)[:20])
    settings = {
        "budget": 0.6,
        "policy": replace(POLICY, error_cost=1000),
        "truth": part(truth, sorted(truth.documents)[:20]),
    }
    first = replay(SpanRecording, few, **settings)
    used = first.tables["used"]
    drawn = set(used.select("doc", "worker").rows())
    assert len(drawn) == first.summary["used"] == 60
    blanked = tuple(r if r[:2] in drawn else r._replace(spans=()) for r in few.readings)
    again = replay(SpanRecording, replace(few, readings=blanked), **settings)
    assert again.tables["used"].equals(used)
    assert again.tables["spans"].equals(first.tables["spans"])
    votes = first.curves.filter(pl.col("method").str.contains("vote"))
    assert first.summary["quality"] > votes["quality"].max() - 0.02


def test_the_commands_take_span_files(cli, saved, tmp_path):
    marks = saved / "annotations.csv"
    assert "of 60" in cli("next", marks).out
    run = cli("replay", marks, "--budget", 0.4, "--policy", "even", "--out", tmp_path)
    assert "drew 120 of 300 readings" in run.out
    assert pl.read_csv(tmp_path / "used.csv").group_by("doc").n_unique()[
        "worker"
    ].unique().to_list() == [2]
