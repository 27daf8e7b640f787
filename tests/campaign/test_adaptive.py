"""The adaptive policy in a live campaign, and the refits behind it."""

import time
from collections import Counter
from decimal import Decimal

import pytest

from crowdtally.campaign.fitting import findings
from crowdtally.campaign.fitting.fitter import refitting
from crowdtally.campaign.fitting.following import following
from crowdtally.campaign.fitting.held import Held
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.results import table
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.path import next_step
from crowdtally.data.items import Item
from crowdtally.store import picks, snapshot
from tests.campaign.helpers import (
    NOTHING,
    RIGHT,
    arrive,
    assert_counters_match_evidence,
    documents,
    on_both,
    stored,
    work,
)

QUESTION = [{"name": "q", "text": "Q?", "choices": ["Yes", "No"]}]
SPLIT = {"0", "1", "2"}


@pytest.fixture
def adaptive(make):
    def build(items=40, adaptive=None, **settings):
        campaign = make(
            [Item(str(n), text=str(n)) for n in range(items)],
            questions=QUESTION,
            work={"policy": "adaptive", "readings": 8},
            adaptive={"audit_share": 0, "error_cost": 1} | (adaptive or {}),
            **settings,
        )
        refit(campaign)
        return campaign

    return build


def reader(campaign, invitation=None, **options):
    """A worker who is always right, except that workers take turns on the split items."""
    worker = arrive(campaign, invitation=invitation)

    def answer(step):
        is_yes = (worker.id if step.text in SPLIT else int(step.text)) % 2
        return {"answers": {"q": "Yes" if is_yes else "No"}}

    work(campaign, worker, answer, **options)
    return worker


def counts(campaign):
    return Counter(reading.item for reading in stored(campaign))


@on_both
def test_only_doubtful_items_get_more_than_the_minimum(adaptive):
    campaign = adaptive()
    first = reader(campaign)
    reader(campaign)
    assert next_step(campaign, arrive(campaign)).reason == "refit"
    refit(campaign)
    assert {item.name for item in table.queued_items(campaign).rows[:3]} == SPLIT
    assert Overview(campaign).finished_items == 37
    reader(campaign)
    extra = [reading for reading in stored(campaign) if reading.reason != "minimum"]
    assert {(r.item, r.reason) for r in extra} == {(item, "doubt") for item in SPLIT}
    assert all("price of 0.06" in reading.detail for reading in extra)
    detail = review.item_detail(campaign, 10)
    assert detail.consensus == {"q": "Yes"} and detail.probabilities[0] > 0.9
    assert roster.worker_detail(campaign, first.id)[0].estimates[0]["accuracy"] > 0.8
    assert_counters_match_evidence(campaign)


def test_the_maximum_and_the_audit_sample_hold(adaptive):
    campaign = adaptive(adaptive={"audit_share": 0.2, "max_readings": 4})
    for _ in range(6):
        reader(campaign)
        refit(campaign)
    audited = {reading.item for reading in stored(campaign) if reading.reason == "audit"}
    tally = counts(campaign)
    assert 2 <= len(audited) <= 16 and {tally[item] for item in audited} == {4}
    assert (min(tally.values()), max(tally.values())) == (2, 4)


def test_a_costly_group_goes_to_the_doubts_before_routine_work(adaptive):
    campaign = adaptive(
        adaptive={"error_cost": 3, "audit_share": 0.3}, groups={"expert": {"reading": 0.2}}
    )
    for _ in range(2):
        reader(campaign, limit=40)
    refit(campaign)
    expert = reader(campaign, roster.invite(campaign, "expert").token, limit=1)
    novice = reader(campaign, limit=1)
    last = {reading.worker: reading for reading in stored(campaign)}
    assert last[expert.name].item in SPLIT and "price of 0.20" in last[expert.name].detail
    assert last[novice.name].reason == "audit"


def test_the_budget_goes_to_the_minimum_first(adaptive):
    campaign = adaptive(pay={"budget": 3.0})
    for _ in range(5):
        reader(campaign, limit=15)
        refit(campaign)
    assert Overview(campaign).spent == Decimal("3.00")
    assert len(counts(campaign)) >= 38 and max(counts(campaign).values()) == 2


def test_work_goes_on_when_a_refit_fails_and_the_organiser_is_told(adaptive, monkeypatch):
    campaign = adaptive(items=5)
    for _ in range(2):
        reader(campaign)
    with monkeypatch.context() as patch:
        patch.setattr(findings, "conclude", lambda *evidence: 1 / 0)
        refit(campaign)
    assert any("ZeroDivisionError" in notice for notice in Overview(campaign).notices)
    for _ in range(8):
        reader(campaign)
    assert Counter(reading.reason for reading in stored(campaign)) == {
        "minimum": 10,
        "fallback": 30,
    }
    refit(campaign)
    assert not any("failed" in notice for notice in Overview(campaign).notices)


def test_work_goes_on_when_a_refit_hangs(adaptive):
    campaign = adaptive(items=5)
    for _ in range(2):
        reader(campaign)
    waiting = arrive(campaign)
    assert next_step(campaign, waiting).stage == "wait"
    campaign.clock.now += 3600
    assert next_step(campaign, waiting).stage == "reading"


def test_a_fit_makes_no_offer_on_an_item_that_was_read_meanwhile(adaptive):
    campaign = adaptive()
    for _ in range(2):
        reader(campaign)
    refit(campaign)
    with campaign.database.read() as db:
        held = Held(db, campaign.settings)
    stale = findings.conclude(campaign.settings, held, campaign.settings.task.fit(held.evidence))
    reader(campaign, limit=1)
    next_step(campaign, arrive(campaign))
    with campaign.database.write() as db:
        since = picks.offered(db, 0, 10, "", 8)
        snapshot.publish_items(db, stale.verdicts, quota(campaign.settings))
        assert picks.offered(db, 0, 10, "", 8) == pytest.approx(since)
        assert [place.taken for place in since].count(2) == len(SPLIT) - 2


def test_a_lapsed_lease_on_a_doubt_is_offered_again(adaptive):
    campaign = adaptive()
    for _ in range(2):
        reader(campaign)
    refit(campaign)
    for _ in SPLIT:
        next_step(campaign, arrive(campaign))
    campaign.clock.now += 3600
    next_step(campaign, late := arrive(campaign))
    refit(campaign)
    assert len(work(campaign, late, {"answers": {"q": "No"}})) == len(SPLIT)


@on_both
def test_one_server_refits_spans_in_the_background_and_the_others_follow(make):
    folder = make(documents(6), work={"policy": "adaptive"}, adaptive={"refit_seconds": 0.1}).folder
    with open_campaign(folder) as one, open_campaign(folder) as other:
        work(one, arrive(one))
        work(one, arrive(one), lambda step: NOTHING if step.text.endswith("0") else RIGHT)
        with refitting(one, "one"), refitting(other, "other"), following(one), following(other):
            deadline = time.monotonic() + 300
            while not (one.matcher and other.matcher) and time.monotonic() < deadline:
                assert not any("failed" in notice for notice in Overview(one).notices)
                time.sleep(0.05)
        assert one.matcher.revision == other.matcher.revision
        assert table.queued_items(other).total >= 1
        assert review.item_detail(other, 2).consensus == RIGHT["spans"]
        assert 0 < roster.list_workers(other).rows[0].estimates[0]["f"] <= 1
