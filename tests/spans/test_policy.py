from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from crowdtally.adaptive.choosing import choose
from crowdtally.adaptive.policy import Policy
from crowdtally.data.documents import Corpus
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.policy import SpanOutlook
from crowdtally.spans.replay import next_spans, replay_spans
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


def value(outlook, doc, worker=None, group=None, miss_cost=1.0):
    row = np.array([outlook.worker_row(worker, group)])
    return outlook.values(outlook.item_rows([doc]), row, np.array([5]), miss_cost)[0]


def test_next_asks_for_unread_and_disputed_documents_but_not_agreed_ones(mixed):
    advice = next_spans(mixed, policy=POLICY)
    reasons = dict(advice.select("item", "reason").rows())
    assert [reasons[doc] for doc in ("unread", "disputed", "agreed")] == [
        "minimum",
        "doubt",
        "settled",
    ]


def test_a_reading_is_worth_more_from_a_better_worker_or_group(mixed):
    groups = {name: name.split("-")[0] for name in mixed.workers}
    outlook = aggregate_spans(mixed, groups=groups).outlook()
    good, guesser = mixed.workers[-1], mixed.workers[0]
    assert value(outlook, "disputed", good) > 10 * value(outlook, "disputed", guesser)
    assert value(outlook, "disputed", group="worker") > 5 * value(
        outlook, "disputed", group="guesser"
    )
    assert value(outlook, "disputed", miss_cost=5) > value(outlook, "disputed")
    assert choose(outlook, POLICY, good, "worker", {"agreed": 4, "disputed": 2}).item == "disputed"
    assert value(SpanOutlook.from_bytes(outlook.to_bytes()), "disputed") == value(
        outlook, "disputed"
    )


def test_gold_needs_no_reading(mixed):
    gold = crowd(disputed=["Seen: [zor], plim, quax, vrel, dunt, fesk."])
    assert value(aggregate_spans(mixed, gold=gold).outlook(), "disputed") == pytest.approx(0)


def test_replay_sees_only_what_it_drew_and_keeps_to_its_budget(simulated, truth, tmp_path):
    few = part(simulated, sorted(truth.documents)[:20])
    settings = {
        "budget": 0.6,
        "policy": replace(POLICY, error_cost=1000),
        "truth": part(truth, sorted(truth.documents)[:20]),
    }
    replay = replay_spans(few, **settings)
    used = replay.tables["used"]
    drawn = set(used.select("doc", "worker").rows())
    assert len(drawn) == replay.summary["used"] == 60
    blanked = tuple(r if r[:2] in drawn else r._replace(spans=()) for r in few.readings)
    again = replay_spans(replace(few, readings=blanked), **settings)
    assert again.tables["used"].equals(used)
    assert again.tables["spans"].equals(replay.tables["spans"])
    votes = replay.curves.filter(pl.col("method").str.contains("vote"))
    assert replay.summary["quality"] > votes["quality"].max() - 0.02


def test_the_commands_take_span_files(cli, saved, tmp_path):
    marks = saved / "annotations.csv"
    assert "of 60" in cli("next", marks).out
    run = cli("replay", marks, "--budget", 0.4, "--policy", "even", "--out", tmp_path)
    assert "drew 120 of 300 readings" in run.out
    assert pl.read_csv(tmp_path / "used.csv").group_by("doc").n_unique()[
        "worker"
    ].unique().to_list() == [2]
