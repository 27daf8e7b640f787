"""Models as workers: joining, usage, skips, and several leases at once."""

from decimal import Decimal

import pytest
from starlette.testclient import TestClient

from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Model, Usage
from crowdtally.store import payments
from crowdtally.web.app import create_api
from tests.campaign.helpers import (
    NOTHING,
    QUIZ,
    RIGHT,
    arrive,
    arrive_as_model,
    assert_counters_match_evidence,
    documents,
    name_of,
    on_both,
    refusal,
    work,
)

BOUNDS = {"item_share": 0.5, "budget_share": 0.4}


def hold(campaign, model, count):
    """Take so many leases at once, and return their steps."""
    steps = []
    for _ in range(count):
        steps.append(path.next_step(campaign, model, [step.lease for step in steps]))
    return steps


def test_an_invited_model_goes_straight_to_training_and_a_stranger_takes_the_quiz(make):
    campaign = make(documents(training=1), quiz={"questions": QUIZ}, survey={"enabled": True})
    invited = arrive_as_model(campaign, "org/small")
    assert (invited.name, invited.group) == ("org/small", "model")
    assert path.next_step(campaign, invited).training == (1, 1)
    stranger, _ = joining.join(campaign, {}, model=Model(name="org/small"))
    assert (stranger.name, stranger.group) == ("org/small-2", "model")
    assert path.next_step(campaign, stranger).stage == "quiz"
    path.answer_quiz(campaign, stranger, [True] * 5)
    assert path.next_step(campaign, stranger).training == (1, 1)


def test_links_for_models_refuse_people_and_can_be_replaced(make):
    campaign = make(groups={"large": {"models": True}, "expert": {"reading": 1}})
    old = roster.models_token(campaign)
    for token in (old, roster.invite(campaign, "large").token):
        assert refusal(arrive, campaign, "ann", token) == "not_invited"
    assert arrive_as_model(campaign, group="large").group == "large"
    assert arrive_as_model(campaign, group="expert").group == "model"
    assert roster.models_token(campaign) == old
    roster.revoke(campaign, old)
    assert roster.models_token(campaign) != old


def test_a_group_of_people_called_model_stays_one(make):
    campaign = make(groups={"model": {}})
    person = arrive(campaign, "ann", roster.invite(campaign, "model").token)
    model = arrive_as_model(campaign)
    assert (person.group, model.group) == ("model", "model-2")
    rewards = [path.next_step(campaign, worker).reward for worker in (person, model)]
    assert rewards == [Decimal("0.06"), 0]


@on_both
def test_one_model_holds_several_leases_with_training_in_order_and_gold_in_its_share(make):
    campaign = make(documents(regular=16, gold=9, training=2), gold={"share": 0.2})
    model = arrive_as_model(campaign)
    for number in (1, 2):
        step, beside = hold(campaign, model, 2)
        assert (step.training, beside.reason) == ((number, 2), "training")
        readings.submit(campaign, model, step.lease, RIGHT)
    steps = hold(campaign, model, 15)
    names = [name_of(step) for step in steps]
    assert len(set(names)) == 15
    assert [sum("gold" in name for name in names[n : n + 5]) for n in (0, 5, 10)] == [1, 1, 1]
    assert path.next_step(campaign, model, [steps[0].lease]).lease == steps[1].lease  # A rerun.
    assert_counters_match_evidence(campaign)
    for step in reversed(steps):
        readings.submit(campaign, model, step.lease, RIGHT)
    assert path.progress_of(campaign, model).readings == 17
    assert_counters_match_evidence(campaign)


def test_the_end_waits_for_the_leases_in_hand_and_a_stop_frees_them(make):
    campaign = make(documents(regular=2), recruiting={"sitting_readings": 1})
    model = arrive_as_model(campaign)
    first, second, third = hold(campaign, model, 3)
    assert (third.stage, third.reason) == ("wait", "holding")
    readings.submit(campaign, model, first.lease, RIGHT)
    joining.stop_sitting(campaign, model)
    assert refusal(readings.submit, campaign, model, second.lease, RIGHT) == "lease_expired"
    joining.start_sitting(campaign, model)
    assert len(work(campaign, model)) == 1
    assert path.next_step(campaign, model).reason == "no_work"
    assert_counters_match_evidence(campaign)


def test_a_late_answer_is_taken_unless_the_model_has_that_item_again(make):
    campaign = make(documents(regular=2))
    model = arrive_as_model(campaign)
    late = hold(campaign, model, 2)
    campaign.clock.now += 3600
    again = path.next_step(campaign, model)
    same, other = sorted(late, key=lambda step: step.text != again.text)
    assert refusal(readings.submit, campaign, model, same.lease, RIGHT) == "lease_expired"
    for step in (other, again):
        readings.submit(campaign, model, step.lease, RIGHT)
    assert_counters_match_evidence(campaign)


@on_both
def test_usage_and_skips_are_counted_once_and_a_skipped_item_goes_to_others(make):
    campaign = make(documents(regular=2, training=1), work={"readings": 1})
    model = arrive_as_model(campaign)
    usage = Usage(input_tokens=100, output_tokens=7, cost="0.0000125")
    for _ in range(2):
        skipped = path.next_step(campaign, model)
        for _ in range(2):
            readings.skip(campaign, model, skipped.lease, "It did not fit.\0", usage)
    assert refusal(readings.submit, campaign, model, skipped.lease, RIGHT) == "already_answered"
    read = path.next_step(campaign, model)
    for _ in range(2):
        readings.submit(campaign, model, read.lease, RIGHT, usage=usage)
    assert refusal(readings.skip, campaign, model, read.lease, "") == "already_answered"
    end = path.next_step(campaign, model).progress
    assert (end.readings, end.skipped, end.input_tokens, end.output_tokens) == (1, 2, 300, 21)
    assert end.cost == Decimal("0.0000375")
    assert [name_of(f) for f in work(campaign, arrive(campaign))] == ["training0", name_of(skipped)]
    assert_counters_match_evidence(campaign)


def test_skipping_gold_leads_to_a_block(make):
    campaign = make(documents(regular=20, gold=9), gold={"share": 0.5})
    model, seen = arrive_as_model(campaign), []
    while (step := path.next_step(campaign, model)).stage == "reading":
        readings.skip(campaign, model, step.lease, "")
        seen.append(name_of(step))
    assert (step.reason, step.blocked_by) == ("blocked", "gold")
    assert sum("gold" in name for name in seen) == 3


def test_a_strangers_model_reads_only_gold_until_it_passes(make):
    campaign = make(documents(regular=5, gold=4), newcomers=BOUNDS)
    model, _ = joining.join(campaign, {}, model=Model(name="unknown"))
    step, beside = hold(campaign, model, 2)
    assert "gold" in name_of(step) and beside.reason == "holding"
    readings.submit(campaign, model, step.lease, NOTHING)
    assert [feedback.role for feedback in work(campaign, model, limit=1)] == ["gold"]
    assert [step.stage for step in hold(campaign, model, 3)] == ["reading"] * 3


def test_a_models_price_counts_against_the_budget_but_is_owed_to_nobody(make):
    campaign = make(
        groups={"model": {"models": True, "reading": 0.01}},
        pay={"budget": 0.02},
        recruiting={"service": "prolific", "finished": {"code": "SECRET"}},
    )
    model = arrive_as_model(campaign)
    assert len(work(campaign, model)) == 2
    end = path.next_step(campaign, model)
    assert (end.reason, end.code, end.redirect) == ("budget", "", "")
    with campaign.database.read() as db:
        assert payments.accounts(db) == []
    assert_counters_match_evidence(campaign)


def test_people_and_models_never_see_each_others_answers(make):
    campaign = make(documents(regular=1))
    workers = [arrive(campaign), arrive_as_model(campaign), arrive(campaign)]
    assert [work(campaign, worker)[0].others for worker in workers] == [0, 0, 1]


@pytest.fixture
def api(make):
    return TestClient(create_api(make()), base_url="http://testserver/api/v1")


def signed_in(api, **body):
    api.headers["Authorization"] = "Bearer " + api.post("/workers", json=body).json()["token"]
    api.post("/consent")
    return api.get("/next").json()["lease"]


def test_a_model_through_the_api(api):
    first = signed_in(api, model={"name": "m", "prompt": "Mark diseases."})
    second = api.get(f"/next?holding={first}").json()["lease"]
    usage = {"input_tokens": 5, "output_tokens": 1, "cost": "0.25"}
    assert api.post(f"/readings/{second}", json=RIGHT | {"usage": usage}).status_code == 200
    for wrong in ({"cost": "NaN"}, {"cost": "-1"}, {"input_tokens": 10**12}, {"tokens": 1}):
        assert api.post(f"/readings/{first}/skip", json={"usage": wrong}).status_code == 422
    assert api.post(f"/readings/{first}/skip", json={"reason": "No", "usage": usage}).json() == {}
    progress = api.get("/next").json()["progress"]
    assert (progress["skipped"], progress["input_tokens"], progress["cost"]) == (1, 10, "0.5")
    for holding in ("x", "1,,2", ",".join(map(str, range(1, 34)))):
        assert api.get("/next", params={"holding": holding}).status_code == 422
    for model in ({"name": " "}, {"name": "a\nb"}, {"name": "m", "prompt": "x" * 100_001}):
        assert api.post("/workers", json={"model": model}).status_code == 422


def test_a_person_cannot_skip_hold_several_or_report_usage(api):
    lease = signed_in(api)
    replies = (
        api.post(f"/readings/{lease}/skip"),
        api.get(f"/next?holding={lease}"),
        api.post(f"/readings/{lease}", json=RIGHT | {"usage": {}}),
    )
    assert all("Only a model can" in reply.json()["message"] for reply in replies)
