"""Many workers at once, on several pools of connections, beside a fitter and an organiser."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from decimal import Decimal
from random import Random

import pytest
from sqlalchemy.exc import IntegrityError

from crowdtally.campaign.fitting.following import follow
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview, set_paused
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.errors import Refusal
from crowdtally.store import leases, purses, state, workers
from crowdtally.store.access import Contended
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    on_both,
    reopened,
    stored,
    studies,
    truthfully,
    work,
)

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
PRICE = Decimal("0.06")


def rows(campaign, query):
    with campaign.database.read() as db:
        return db.exec_driver_sql(query).all()


def crowd(campaign, seed, size=12):
    """Two threads play each worker, as two tabs would. Returns the leases that were answered."""
    people, answered, over = [arrive(campaign) for _ in range(size)], set(), threading.Event()

    def play(server, worker, random):
        while (step := path.next_step(server, worker)).stage != "end":
            if step.stage == "survey":
                with suppress(Refusal):
                    path.answer_survey(server, worker, {})
            elif step.stage == "wait":
                over.wait(0.02)
            elif random.random() < 0.03:  # They dawdle, so every open lease lapses.
                campaign.clock.now += step.seconds_left + 1
            else:
                is_careless = Random(f"{seed}/{step.lease}").random() < 0.2
                answer = INCLUDE if is_careless else truthfully(step)
                with suppress(Refusal):
                    answered.add(readings.submit(server, worker, step.lease, answer).lease)

    def meddle():
        while not over.wait(0.05):
            set_paused(campaign, False)
            refit(campaign)
            for server in servers:
                follow(server)

    with ExitStack() as stack, ThreadPoolExecutor(2 * size + 1) as pool:
        servers = [stack.enter_context(open_campaign(campaign.folder)) for _ in range(3)]
        for number, server in enumerate(servers):
            server.clock, server.random = campaign.clock, Random(f"{seed}/{number}")
        meddling = pool.submit(meddle)
        tabs = [
            pool.submit(play, servers[n % 3], worker, Random(f"{seed}/{n}"))
            for n, worker in enumerate(people * 2)
        ]
        try:
            assert [tab.exception(120) for tab in tabs] == [None] * len(tabs)
        finally:
            over.set()
        meddling.result()
    return answered


@on_both
@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (0, {"work": {"readings": 3}}),
        (1, {"work": {"readings": 3}, "pay": {"budget": 7.0}, "newcomers": {"budget_share": 0.6}}),
        (2, {"work": {"policy": "adaptive", "readings": 3}, "survey": {"enabled": True}}),
    ],
    ids=["to the last item", "to the last cent", "adaptive"],
)
def test_nothing_is_overfilled_overspent_or_paid_twice(make, seed, settings):
    gold = {"share": 0.2, "block_after": 1000}
    campaign = make(studies(40, gold=8, training=1), questions=SCREENING, gold=gold, **settings)
    answered = crowd(campaign, seed)

    assert_counters_match_evidence(campaign)
    assert {lease for (lease,) in rows(campaign, "SELECT assignment_id FROM readings")} == answered
    paid = dict(rows(campaign, "SELECT reason, count(*) FROM ledger GROUP BY reason"))
    assert paid.pop("survey", 0) == (12 if "survey" in settings else 0)
    assert sum(paid.values()) == len(answered)
    counts = Counter(reading.item for reading in stored(campaign) if reading.role == "regular")
    assert max(counts.values()) == 3
    overview = Overview(campaign)
    assert overview.readings == len(answered) and not any("failed" in n for n in overview.notices)
    if "pay" in settings:
        assert 7 - PRICE * 12 < overview.spent <= 7
    else:
        assert len(counts) == 40 and min(counts.values()) >= (2 if seed else 3)


@on_postgresql
def test_a_request_that_is_under_way_holds_up_nobody_else(make, monkeypatch):
    campaign = make(studies(2), questions=SCREENING, work={"readings": 1}, pay={"budget": 100.0})
    slow, quick = arrive(campaign), arrive(campaign)
    path.next_step(campaign, quick)  # The first promise makes the purses.
    joining.stop_sitting(campaign, quick)
    joining.start_sitting(campaign, quick)
    has_leased, go_on, show = threading.Event(), threading.Event(), path.reading_step

    def show_slowly(campaign, db, standing, lease):
        if standing.id == slow.id:
            has_leased.set()
            assert go_on.wait(60)
        return show(campaign, db, standing, lease)

    monkeypatch.setattr(path, "reading_step", show_slowly)
    with ThreadPoolExecutor(1) as pool:
        held_up = pool.submit(path.next_step, campaign, slow)
        assert has_leased.wait(60)
        (done,) = work(campaign, quick, EXCLUDE, limit=1)
        arrive(campaign)
        refit(campaign)
        go_on.set()
    assert {done.text, held_up.result().text} == {"regular-0", "regular-1"}


@on_both
def test_a_poll_only_reads(make):
    campaign = make(studies(1), questions=SCREENING, work={"readings": 1})
    reading, turned_away, waiting = (arrive(campaign) for _ in range(3))
    steps = [path.next_step(campaign, worker) for worker in (reading, turned_away)]
    with campaign.database.write(), ThreadPoolExecutor(1) as pool:
        for worker, step in zip((reading, turned_away), steps, strict=True):
            assert pool.submit(path.next_step, campaign, worker).result(60) == step
    set_paused(campaign, True)
    with campaign.database.write(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(path.next_step, campaign, waiting).result(60).reason == "paused"


@on_both
def test_the_database_itself_refuses_an_overfill_and_a_second_pay_for_the_survey(make):
    campaign = make(studies(1), questions=SCREENING, work={"readings": 1})
    first, second = arrive(campaign), arrive(campaign)
    step = path.next_step(campaign, first)
    refused = IntegrityError, campaign.database._engine.dialect.loaded_dbapi.IntegrityError
    with pytest.raises(refused, match="no_overfill"), campaign.database.write() as db:
        lease = leases.get(db, step.lease)._replace(worker_id=second.id)
        leases.renew(db, leases.Limits(1, None), lease, 0.0, 1.0)
    with pytest.raises(refused, match=r"(?i)unique"), campaign.database.write() as db:
        for _ in range(2):
            workers.pay(db, first.id, "survey", PRICE, 0.0)


@on_postgresql
def test_purses_never_promise_more_than_the_budget_even_after_it_is_lowered(make):
    database = make().database

    def promise(amount, budget):
        with suppress(Contended), database.write_beside("joining") as db:
            purses.promise(db, Decimal(amount), Decimal(budget))
            return True
        return False

    with database.write() as db:
        purses.promise(db, Decimal(10), None)
    assert sum(promise(1, 10 + 1.5 * purses.PURSES) for _ in range(70)) == purses.PURSES
    with database.write_beside("joining") as db:
        purses.note_change(db, freed=Decimal(1))
    assert not promise("0.5", 10 + 0.5 * purses.PURSES)
    with database.read() as db:
        assert state.get(db).committed == 10 + purses.PURSES - 1


def test_a_batch_is_committed_at_its_end_without_the_parts_that_failed(make):
    campaign = make(studies(3), questions=SCREENING)
    first, second = arrive(campaign), arrive(campaign)
    with open_campaign(campaign.folder) as other:
        with campaign.database.batch():
            work(campaign, first, EXCLUDE, limit=1)
            with pytest.raises(KeyError), campaign.database.write() as db:
                workers.pay(db, first.id, "regular", PRICE, 0.0)
                raise KeyError
            work(campaign, second, EXCLUDE, limit=1)
            assert not stored(other)
        assert len(stored(other)) == 2
        with pytest.raises(KeyError), campaign.database.batch():
            work(campaign, first, EXCLUDE, limit=1)
            raise KeyError
        assert len(stored(other)) == len(stored(campaign)) == 2
    assert_counters_match_evidence(campaign)


@on_both
def test_a_request_that_began_before_the_readings_were_raised_is_served(make):
    campaign = make(studies(1), questions=SCREENING, work={"readings": 1})
    work(campaign, arrive(campaign), EXCLUDE)
    reopened(campaign, work={"readings": 2}).close()
    assert path.next_step(campaign, arrive(campaign)).stage == "reading"
