"""An open link cannot be drained, and honest newcomers still get through."""

from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from fastapi.testclient import TestClient

from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.campaign.work import path, readings
from crowdtally.errors import Refusal
from crowdtally.store.listings import Selection
from crowdtally.web.app import create_api
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    on_both,
    refusal,
    stored,
    studies,
    truthfully,
    work,
)

BOUNDS = {"joins_per_hour": 60, "budget_share": 0.4, "item_share": 0.5}
HERE, THERE = "192.0.2.1", "198.51.100.7"


@pytest.fixture
def screening(make):
    def build(items=None, **settings):
        usual = {"questions": SCREENING, "newcomers": BOUNDS, "work": {"readings": 5}}
        return make(items or studies(40, gold=12, training=2), **usual | settings)

    return build


def crowd(campaign, size, address=None):
    """Many workers, each from an address of their own unless one is given."""
    return [arrive(campaign, address=address or f"10.0.{n // 250}.{n % 250}") for n in range(size)]


def take_turn(campaign, worker, answer):
    step = path.next_step(campaign, worker)
    if step.stage == "survey":
        path.answer_survey(campaign, worker, {})
    elif step.stage == "reading":
        readings.submit(campaign, worker, step.lease, answer(step) if callable(answer) else answer)
    return step


def in_turns(campaign, workers, answer):
    """Give each a step in turn, until none of them can do anything."""
    while {take_turn(campaign, w, answer).stage for w in workers} & {"survey", "reading"}:
        pass


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_limits_joins_from_one_address(tmp_path, template):
    with create_campaign(tmp_path / "new", template) as campaign:
        assert campaign.settings.newcomers.model_dump() == BOUNDS
    settings = campaign.folder / "campaign.toml"  # A team's link is shut, until somebody opens it.
    settings.write_text(settings.read_text().replace("\ninvitation_only = true", ""))
    with open_campaign(campaign.folder) as campaign:
        client = TestClient(create_api(campaign), client=(HERE, 1))
        replies = [client.post("/api/v1/workers") for _ in range(61)]
    assert [reply.status_code for reply in replies] == [201] * 60 + [429]
    refused = replies[-1]
    assert refused.json()["error"] == "too_many_joins"
    assert "60 an hour" in refused.json()["message"]
    assert 3500 < int(refused.headers["Retry-After"]) <= 3600
    assert not any(HERE.encode() in file.read_bytes() for file in tmp_path.rglob("campaign.db*"))


@on_both
def test_the_limit_is_for_one_network_and_one_hour_and_spares_invitations(screening):
    campaign = screening(newcomers={"joins_per_hour": 2})

    def join(address, invitation=None):
        return joining.join(campaign, {}, invitation, address=address)

    for first, second, third in [
        (HERE, f"::ffff:{HERE}", HERE),
        ("2001:db8::1", "2001:db8::2", "2001:db8::ffff:3"),
    ]:
        join(first), join(second)
        assert refusal(join, third) == "too_many_joins"
    join(THERE), join("2001:db8:0:1::1")
    invitation = roster.invite(campaign, "").token
    for _ in range(5):
        join(HERE, invitation)
    campaign.clock.now += 3601
    join(HERE)
    assert roster.list_workers(campaign).total == 12


def test_prolific_is_not_limited_by_address(screening):
    campaign = screening(newcomers={"joins_per_hour": 1}, recruiting={"service": "prolific"})
    for name in "abc":
        joining.join(campaign, {"PROLIFIC_PID": name}, address=HERE)
    assert roster.list_workers(campaign).total == 3


@on_both
@pytest.mark.parametrize("gold", [0, 12])
def test_empty_surveys_cannot_take_the_budget(screening, gold):
    """Nor can they when each allowance is left to lapse, and the survey is sent unasked."""
    campaign = screening(studies(40, gold=gold), survey={}, pay={"budget": 3})
    for _ in range(4):
        for worker in crowd(campaign, 15, HERE):
            try:
                path.answer_survey(campaign, worker, {})
            except Refusal as refused:
                assert refused.code == "wrong_stage"
        campaign.clock.now += 3601
    assert Decimal("0.80") < Overview(campaign).spent <= Decimal("0.90")  # 30% of the budget.
    honest = arrive(campaign, address=THERE)
    in_turns(campaign, [honest], truthfully)
    assert path.progress_of(campaign, honest).readings > 30


@on_both
def test_hoarded_leases_leave_work_for_an_honest_worker(screening):
    campaign = screening(studies(10, gold=8))
    steps = [path.next_step(campaign, worker) for worker in crowd(campaign, 70)]
    held = Counter(step.text for step in steps if step.text.startswith("regular"))
    assert set(held.values()) == {2}
    done = work(campaign, arrive(campaign, address=THERE), truthfully)
    assert sum(feedback.role == "regular" for feedback in done) == 10
    assert_counters_match_evidence(campaign)


@pytest.mark.parametrize("answer", [INCLUDE, EXCLUDE])
@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_one_answer_from_many_ids_neither_fills_an_item_nor_takes_the_budget(
    screening, answer, policy
):
    policies = {"work": {"readings": 5, "policy": policy}, "adaptive": {"audit_share": 0}}
    campaign = screening(pay={"budget": 30}, **policies)
    for worker in crowd(campaign, 60):
        work(campaign, worker, answer)
    filled = Counter(reading.item for reading in stored(campaign) if reading.role == "regular")
    assert max(filled.values()) == (2 if policy == "fixed" else 1)
    assert 11 < Overview(campaign).spent <= 12
    assert_counters_match_evidence(campaign)


def test_guessers_who_pass_by_luck_and_are_later_blocked_use_up_their_origins_share(screening):
    campaign, random = screening(studies(200, gold=40), pay={"budget": 50}), Random(0)
    for worker in crowd(campaign, 60, HERE):
        work(campaign, worker, lambda step: random.choice([INCLUDE, EXCLUDE]))
    assert 14 < Overview(campaign).spent < 35
    assert work(campaign, arrive(campaign, address=THERE), truthfully, limit=1)


def test_late_answers_stay_within_the_bounds(screening):
    campaign = screening(studies(1, gold=8), gold={"share": 0.001})
    held = []
    for worker in crowd(campaign, 5):
        held.append((worker, path.next_step(campaign, worker).lease))
        campaign.clock.now += 3600
    for worker, lease in held[-2:]:
        readings.submit(campaign, worker, lease, INCLUDE)
    for worker, lease in held[:-2]:
        assert refusal(readings.submit, campaign, worker, lease, INCLUDE) == "lease_expired"


@pytest.mark.parametrize("gold", [0, 12])
def test_a_class_that_starts_together_finishes_the_work(screening, gold):
    """Their surveys and training alone cost more than one address may hold."""
    items = studies(30, gold=gold, training=4)
    campaign = screening(items, survey={}, pay={"budget": 24})
    workers = crowd(campaign, 30, HERE)
    first = [path.next_step(campaign, worker) for worker in workers]
    assert {getattr(step, "reason", step.stage) for step in first} == {"survey", "newcomers"}
    in_turns(campaign, workers, truthfully)
    assert Overview(campaign).status == "finished"


def test_honest_workers_with_short_sittings_do_not_use_up_the_share(screening):
    recruiting = {"sitting_readings": 6}
    items = studies(200, gold=20, training=4)
    campaign = screening(items, survey={}, pay={"budget": 40}, recruiting=recruiting)
    for number in range(90):
        worker = arrive(campaign, address=f"10.0.0.{number}")
        in_turns(campaign, [worker], truthfully)
        assert path.next_step(campaign, worker).reason == "sitting_over"
        campaign.clock.now += 600


def test_an_invitation_has_a_share_of_its_own_and_the_organiser_hears_of_a_full_one(screening):
    campaign = screening(survey={}, pay={"budget": 5})
    for worker in crowd(campaign, 40):
        take_turn(campaign, worker, None)
        campaign.clock.now += 3600
    campaign.clock.now += 7 * 24 * 3600
    assert any("Nobody new can start" in notice for notice in Overview(campaign).notices)
    invited = arrive(campaign, invitation=roster.invite(campaign, "").token)
    in_turns(campaign, [invited], truthfully)
    assert path.progress_of(campaign, invited).readings > 40


def test_an_invited_worker_who_fails_the_only_gold_goes_on(screening):
    campaign = screening(studies(3, gold=1), work={"readings": 1})
    invited = arrive(campaign, invitation=roster.invite(campaign, "").token)
    assert len(work(campaign, invited, EXCLUDE)) == 4


def test_asking_again_and_again_does_not_keep_the_share(screening):
    campaign = screening(survey={}, pay={"budget": 3})
    idlers = crowd(campaign, 20)
    for _ in range(9):
        campaign.clock.now += 28 * 60
        for worker in idlers:
            path.next_step(campaign, worker)
    assert path.next_step(campaign, arrive(campaign, address=THERE)).stage == "survey"


def test_a_batch_whose_members_have_changed_is_not_blocked(screening):
    campaign = screening()
    first, _, _ = crowd(campaign, 3)
    batch = roster.batch_of(campaign, Selection(only="newcomers"))
    roster.trust(campaign, first.id)
    assert refusal(roster.block_all, campaign, batch) == "already_answered"
    assert {worker.status for worker in roster.list_workers(campaign).rows} == {"started"}


def test_a_pass_lifts_the_bounds_where_all_gold_has_one_answer(screening):
    items = [item for item in studies(8, gold=8) if item.name.split("-")[1] not in "04"]
    campaign = screening(items, work={"readings": 1})
    done = work(campaign, arrive(campaign), EXCLUDE)
    assert [feedback.role for feedback in done][:2] == ["gold", "regular"]
    assert Overview(campaign).status == "finished"


@on_both
def test_the_organiser_is_told_of_a_burst_and_can_block_it(screening):
    campaign = screening(pay={"budget": 10})
    early = arrive(campaign, address=HERE)
    campaign.clock.now += 900
    intruders = crowd(campaign, 12, HERE)
    bystander = arrive(campaign, address=THERE)
    intruders += crowd(campaign, 12, HERE)
    in_turns(campaign, intruders, INCLUDE)
    campaign.clock.now += 3601
    late = arrive(campaign, address=HERE)
    assert path.next_step(campaign, late).reason == "full"
    seen = Overview(campaign)
    assert any("found no room" in notice for notice in seen.notices)
    (burst,) = seen.bursts
    assert (burst.workers, burst.newcomers) == (24, 24)

    assert (
        roster.block_all(campaign, roster.batch_of(campaign, burst.selection), set_aside=True) == 24
    )
    assert (Overview(campaign).bursts, Overview(campaign).readings_done) == ([], 0)
    assert {path.next_step(campaign, w).blocked_by for w in intruders} == {"organiser"}
    assert {path.next_step(campaign, w).stage for w in (early, bystander, late)} == {"reading"}
    assert_counters_match_evidence(campaign)


def test_a_burst_from_many_addresses_is_noticed_too(screening):
    campaign = screening()
    crowd(campaign, 49)
    assert Overview(campaign).bursts == []
    arrive(campaign, invitation=roster.invite(campaign, "").token)
    arrive(campaign, address=THERE)
    (burst,) = Overview(campaign).bursts
    assert burst.workers == roster.list_workers(campaign, burst.selection).total == 50
    campaign.clock.now += 4 * 24 * 3600
    assert Overview(campaign).bursts == []


def test_the_organiser_can_trust_a_newcomer_who_has_no_gold_left(screening):
    campaign = screening(studies(3, gold=1), work={"readings": 1})
    worker = arrive(campaign)
    assert len(work(campaign, worker, EXCLUDE)) == 1
    assert path.next_step(campaign, worker).reason == "full"
    roster.trust(campaign, worker.id)
    assert len(work(campaign, worker, EXCLUDE)) == 3


def test_a_campaign_with_a_budget_and_no_bounds_is_warned(screening):
    def is_warned(**settings):
        notices = Overview(screening(pay={"budget": 99}, **settings)).notices
        return any("whole budget" in notice for notice in notices)

    assert is_warned(newcomers={})
    assert not is_warned()
    assert not is_warned(newcomers={}, recruiting={"invitation_only": True})


@on_both
def test_counters_hold_through_any_mix_of_events(screening):
    campaign, random = screening(pay={"budget": 40}, gold={"share": 0.3}), Random(1)
    workers = crowd(campaign, 12)

    def wait(worker):
        campaign.clock.now += 700

    events = {
        lambda w: take_turn(campaign, w, truthfully): 12,
        lambda w: take_turn(campaign, w, INCLUDE): 6,
        lambda w: path.next_step(campaign, w): 6,
        lambda w: roster.block(campaign, w.id, set_aside=True): 1,
        lambda w: roster.unblock(campaign, w.id): 4,
        lambda w: roster.restore_readings(campaign, w.id): 1,
        lambda w: roster.trust(campaign, w.id): 0.2,
        wait: 1,
    }
    for event in random.choices(list(events), list(events.values()), k=300):
        event(random.choice(workers))
        assert_counters_match_evidence(campaign)
    assert len(stored(campaign)) > 100
