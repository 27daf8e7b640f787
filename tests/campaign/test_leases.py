"""Leases, the budget, and races between threads that stand for separate servers."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from decimal import Decimal

import pytest

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.people.joining import stop_sitting
from crowdtally.campaign.work.path import answer_survey, next_step
from crowdtally.campaign.work.readings import submit
from crowdtally.errors import InputError, Refusal
from tests.campaign.helpers import (
    RIGHT,
    arrive,
    assert_counters_match_evidence,
    documents,
    name_of,
    on_both,
    refusal,
    reopened,
    stored,
    work,
)

HOUR = 3600


@on_both
def test_a_drop_out_strands_nothing_and_cannot_overfill(make):
    campaign = make(documents(1), work={"readings": 1})
    slow, other = arrive(campaign), arrive(campaign)
    lease = next_step(campaign, slow).lease
    assert work(campaign, other) == []
    campaign.clock.now += HOUR
    assert len(work(campaign, other)) == 1
    assert refusal(submit, campaign, slow, lease, RIGHT) == "lease_expired"
    assert len(stored(campaign)) == 1
    assert_counters_match_evidence(campaign)


@on_both
def test_late_work_is_taken_while_there_is_room(make):
    campaign = make(documents(1), work={"readings": 3})
    late, returning = arrive(campaign), arrive(campaign)
    leases = [next_step(campaign, worker).lease for worker in (late, returning)]
    campaign.clock.now += HOUR
    work(campaign, arrive(campaign))
    submit(campaign, late, leases[0], RIGHT)
    assert next_step(campaign, returning).lease == leases[1]
    assert_counters_match_evidence(campaign)


def test_blocking_frees_the_item_in_hand(make):
    campaign = make(documents(1), work={"readings": 1})
    worker = arrive(campaign)
    lease = next_step(campaign, worker).lease
    roster.block(campaign, worker.id)
    assert refusal(submit, campaign, worker, lease, RIGHT) == "wrong_stage"
    assert len(work(campaign, arrive(campaign))) == 1


@on_both
def test_open_leases_and_surveys_count_against_the_budget(make):
    campaign = make(documents(9), survey={}, pay={"budget": 0.25})
    first, second, third = (arrive(campaign) for _ in range(3))
    for worker in (first, second):
        answer_survey(campaign, worker, {})
        assert next_step(campaign, worker).stage == "reading"
    assert next_step(campaign, third).reason == "budget"
    assert refusal(answer_survey, campaign, third, {}) == "wrong_stage"
    campaign.clock.now += HOUR
    assert len(work(campaign, first)) == 2
    assert work(campaign, second) == []
    assert Overview(campaign).spent == Decimal("0.24")
    assert_counters_match_evidence(campaign)


def test_each_worker_gets_their_own_random_order(make):
    campaign = make(documents(4), work={"readings": 1000})
    firsts = Counter(name_of(next_step(campaign, arrive(campaign))) for _ in range(160))
    assert len(firsts) == 4 and min(firsts.values()) > 25


@on_both
@pytest.mark.parametrize("budget", [{}, {"budget": 2.0}])
def test_racing_servers_overfill_and_overspend_nothing(make, budget):
    campaign = make(documents(12, gold=2, training=1), work={"readings": 5}, pay=budget)
    workers = [arrive(campaign) for _ in range(8)]
    with ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        servers = [stack.enter_context(open_campaign(campaign.folder)) for _ in range(4)]
        # Each worker is in two tabs at once, on different servers.
        list(pool.map(work, servers * 4, [worker for worker in workers for _ in range(2)]))
    readings = stored(campaign)
    assert len({(r.worker, r.item) for r in readings}) == len(readings)
    assert Overview(campaign).spent == len(readings) * Decimal("0.06")
    counts = Counter(r.item for r in readings if r.role == "regular")
    if budget:
        assert len(readings) == 33 and max(counts.values()) <= 5
    else:
        assert list(counts.values()) == [5] * 12
    assert_counters_match_evidence(campaign)


@on_both
def test_a_change_of_redundancy_applies_to_stored_items(make):
    campaign = make(documents(2), work={"readings": 1})
    assert [len(work(campaign, arrive(campaign))) for _ in range(2)] == [2, 0]
    with reopened(campaign, work={"readings": 2}) as campaign:
        assert [len(work(campaign, arrive(campaign))) for _ in range(2)] == [2, 0]


def test_a_command_that_only_reads_does_not_apply_edited_settings(make, cli, tmp_path):
    campaign = make(documents(2), work={"readings": 1})
    work(campaign, arrive(campaign))
    settings = campaign.folder / "campaign.toml"
    settings.write_text(settings.read_text().replace("readings = 1", "readings = 9"))
    assert cli("export", campaign.folder, "--out", tmp_path / "out").status == 0
    assert work(campaign, arrive(campaign)) == []


def test_a_label_in_use_cannot_be_renamed(make):
    campaign = make(documents(gold=1))
    reopened(campaign, labels=["Disease", "Gene"]).close()
    reopened(campaign, labels=["Disease"]).close()
    with pytest.raises(InputError, match="the label 'Disease'"):
        reopened(campaign, labels=["Illness"])


def test_an_answer_after_finishing_elsewhere_is_refused_for_that_reason(make):
    campaign = make()
    worker = arrive(campaign)
    step = next_step(campaign, worker)
    stop_sitting(campaign, worker)
    with pytest.raises(Refusal, match="Finish for now"):
        submit(campaign, worker, step.lease, RIGHT)
