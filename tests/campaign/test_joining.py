"""Identities, invitations and sittings."""

from decimal import Decimal

import pytest

from crowdtally.campaign.people import passwords, roster
from crowdtally.campaign.people.joining import join, start_sitting, stop_sitting, worker_for
from crowdtally.campaign.work.path import next_step
from crowdtally.store import exports
from tests.campaign.helpers import arrive, documents, on_both, refusal, work

EXITS = {
    "finished": {"code": "DONE", "redirect": "https://example.org/?c={code}&w={worker}"},
    "no_work": {"code": "EMPTY"},
}


@on_both
def test_an_id_is_bound_to_its_first_visitor_until_the_link_is_reset(make):
    campaign = make()
    worker, token = join(campaign, {"worker": "007"})
    assert join(campaign, {"worker": "7"})[0] != worker == worker_for(campaign, token)
    assert refusal(join, campaign, {"worker": "007"}) == "id_taken"
    assert refusal(worker_for, campaign, "007") == "unknown_token"
    fresh = roster.reset_link(campaign, worker.id)
    assert worker_for(campaign, fresh) == worker
    assert refusal(worker_for, campaign, token) == "unknown_token"


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 201, "{{%PROLIFIC_PID%}}", "\ud800"])
def test_unusable_ids_are_refused(make, name):
    assert refusal(join, make(recruiting={"require_id": True}), {"worker": name}) == "invalid"


@on_both
def test_an_invitation_sets_the_group_and_its_price(make):
    campaign = make(groups={"expert": {"reading": 0.125}}, recruiting={"invitation_only": True})
    token = roster.invite(campaign, "expert").token
    assert refusal(join, campaign, {}) == refusal(join, campaign, {}, "\0") == "not_invited"
    worker = arrive(campaign, invitation=token)
    assert work(campaign, worker, limit=1)[0].reward == Decimal("0.125")
    roster.revoke(campaign, token)
    assert refusal(join, campaign, {}, token) == "not_invited"
    assert [(i.group_name, i.revoked, i.workers) for i in roster.invitations(campaign)] == [
        ("expert", True, 1)
    ]


def test_sittings_have_a_set_length_and_their_own_outcomes(make):
    campaign = make(documents(5), work={"readings": 1}, recruiting={"sitting_readings": 3, **EXITS})
    worker = arrive(campaign, "a&b")
    assert len(work(campaign, worker)) == 3
    end = next_step(campaign, worker)
    assert (end.reason, end.redirect) == ("sitting_over", "https://example.org/?c=DONE&w=a%26b")
    for _ in range(2):
        start_sitting(campaign, worker, {"study": "s", "submission": "second"})
    assert len(work(campaign, worker)) == 2
    assert next_step(campaign, worker).code == "DONE"
    latecomer, _ = join(campaign, {"worker": "late"})
    assert next_step(campaign, latecomer).code == "EMPTY"
    with campaign.database.read() as db:
        assert [row[2:5] for row in next(dict(exports.tables(db))["sittings"]).rows()] == [
            ("", "finished", 3),
            ("second", "finished", 2),
            ("", "no_work", 0),
        ]


def test_a_sitting_can_be_set_in_minutes(make):
    campaign = make(documents(9), recruiting={"sitting_minutes": 4})
    assert len(work(campaign, arrive(campaign), seconds=90)) == 3


def test_stopping_frees_the_item_but_cannot_skip_it(make):
    campaign = make(documents(20))
    worker = arrive(campaign)
    held = next_step(campaign, worker)
    stop_sitting(campaign, worker)
    assert next_step(campaign, worker).reason == "stopped"
    start_sitting(campaign, worker)
    assert next_step(campaign, worker).text == held.text


@on_both
def test_attempts_are_limited_for_a_while(make):
    campaign = make()
    assert [passwords.take_attempt(campaign, "k", 2, 60) for _ in range(3)] == [
        0,
        0,
        pytest.approx(60),
    ]
    campaign.clock.now += 61
    assert passwords.take_attempt(campaign, "k", 2, 60) == 0


def test_a_join_that_is_sent_again_with_its_token_makes_no_second_worker(make):
    campaign, link = make(newcomers={"joins_per_hour": 1}), {"worker": "ada"}
    first = join(campaign, link, address="192.0.2.1", token="secret")
    assert join(campaign, link, address="192.0.2.1", token="secret") == first
    assert roster.list_workers(campaign).total == 1
