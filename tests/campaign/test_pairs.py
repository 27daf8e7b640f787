"""Two blind readings of each item, by a team whom the organiser names."""

import json
from collections import Counter
from random import Random

import polars as pl
import pytest

from crowdtally import notices
from crowdtally.campaign.items import review
from crowdtally.campaign.people import joining, roster, team
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.work import path, readings
from crowdtally.rehearsal.rehearse import rehearse
from crowdtally.store import leases
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    arrive,
    assert_counters_match_evidence,
    on_both,
    refusal,
    stored,
    studies,
    truth_of,
    work,
)
from tests.campaign.screening import WITH_MAYBE, give_records, steps_to_pick

in_each_order = pytest.mark.parametrize("order", ["random", "likeliest"])


@pytest.fixture
def pairs(make):
    def campaign(size, **settings):
        return make(studies(size), questions=WITH_MAYBE, work={"policy": "pairs"} | settings)

    return campaign


def texts(done):
    return {feedback.text for feedback in done}


@on_both
@in_each_order
def test_every_item_gets_two_readers_however_three_people_take_turns(pairs, order):
    campaign, random = pairs(15, order=order, readings=7), Random(0)
    at_work = [arrive(campaign, name) for name in ("ana", "ben", "cy")]
    while at_work:
        worker = random.choice(at_work)
        step = path.next_step(campaign, worker)
        if step.stage == "end":
            at_work.remove(worker)
        elif random.random() < 0.6:
            readings.submit(campaign, worker, step.lease, INCLUDE)
    read = {(reading.item, reading.worker) for reading in stored(campaign)}
    assert list(Counter(item for item, _ in read).values()) == [2] * 15
    assert_counters_match_evidence(campaign)


@in_each_order
def test_the_slow_complete_pairs_and_the_fast_never_wait(pairs, order):
    campaign = pairs(20, order=order)
    fast, slow = arrive(campaign), arrive(campaign)
    begun = texts(work(campaign, fast, INCLUDE, limit=5))
    assert texts(work(campaign, slow, INCLUDE, limit=5)) == begun
    catch_up(campaign)
    assert team.progress(campaign) == (5, 20)
    in_hand = path.next_step(campaign, slow)
    rest = work(campaign, fast, INCLUDE)
    assert (len(rest), rest[0].text) == (15, in_hand.text)
    assert path.next_step(campaign, fast).reason == "no_work"


@in_each_order
def test_a_pick_costs_no_more_for_being_far_ahead_in_a_larger_campaign(pairs, order):
    costs = []
    for size, ahead in ((300, 210), (3000, 630)):
        campaign = pairs(size, order=order)
        worker = arrive(campaign)
        work(campaign, worker, EXCLUDE, limit=ahead)
        costs.append(steps_to_pick(campaign, worker))
    assert costs[1] < 1.1 * costs[0]


def test_pairs_are_blind_whatever_the_setting(pairs):
    campaign = pairs(1, show_others=True)
    work(campaign, arrive(campaign), EXCLUDE)
    second = arrive(campaign)
    (done,) = work(campaign, second, INCLUDE)
    for feedback in (done, readings.feedback(campaign, second, done.lease)):
        assert (feedback.others, feedback.other_answers) == (0, {})


def test_an_item_that_was_settled_overnight_is_not_handed_back(pairs):
    campaign = pairs(2)
    worker = arrive(campaign)
    left = path.next_step(campaign, worker)
    with campaign.database.read() as db:
        item = leases.get(db, left.lease).item_id
    review.set_gold(campaign, item, INCLUDE, "settled")
    campaign.clock.now += 86400
    assert path.next_step(campaign, worker).text != left.text


def test_a_rehearsal_completes_the_pairs_and_counts_their_conflicts(pairs, tmp_path):
    campaign, out = pairs(40, order="likeliest"), tmp_path / "out"
    rows = [(item.name, truth_of(item.name)["include"]) for item in studies(40)]
    pl.DataFrame(rows, ["item", "label"], orient="row").write_csv(tmp_path / "truth.csv")
    with notices.collecting(quiet=True):
        found = rehearse(campaign, tmp_path / "truth.csv", out, workers=3)
    assert all(found.rules.values()) and found.readings == 80

    labels, remarks = (pl.read_csv(out / f"{name}.csv") for name in ("labels", "remarks"))
    split = {item for (item,), two in labels.group_by("item") if two["label"].n_unique() == 2}
    maybes = Counter(remarks.filter(answer="Maybe")["item"])
    assert maybes and set(remarks["reason"]) == {None, *WITH_MAYBE[0]["reasons"]}
    expected = len(split | {item for item, count in maybes.items() if count == 2})
    assert json.loads((out / "rehearsal.json").read_text())["conflicts"] == expected > 0


@on_both
def test_a_name_is_one_member_whose_link_lasts_until_it_is_replaced(pairs):
    campaign = pairs(2)
    member, is_new = team.add_member(campaign, "  Zoë   Müller ")
    assert (member.name, is_new) == ("Zoë Müller", True)
    assert team.add_member(campaign, "ZOË MÜLLER") == (member, False)
    worker = joining.worker_for(campaign, member.token)
    path.consent(campaign, worker)
    work(campaign, worker, INCLUDE)
    assert team.members(campaign) == [member._replace(readings=2, has_begun=True)]

    roster.reset_link(campaign, member.id)
    assert team.members(campaign)[0].token is None
    assert refusal(joining.worker_for, campaign, member.token) == "unknown_token"
    roster.erase(campaign, member.id)
    assert team.members(campaign) == []


def test_a_name_that_is_unusable_or_another_workers_is_refused(pairs):
    campaign = pairs(1)
    arrive(campaign, "ana")
    assert refusal(team.add_member, campaign, "ana") == "id_taken"
    for name in (" ", "a\0b", "x" * 201, "erased-1"):
        assert refusal(team.add_member, campaign, name) == "invalid"
    assert team.members(campaign) == []


def test_the_organiser_is_always_the_same_reader(pairs):
    campaign = pairs(1)
    worker = joining.worker_for(campaign, team.own_token(campaign))
    roster.reset_link(campaign, worker.id)
    assert joining.worker_for(campaign, team.own_token(campaign)) == worker


FULL = {"authors": "Okafor, N.", "journal": "Spine", "year": "2021", "doi": "10.1/a"}


@on_both
@pytest.mark.parametrize(
    ("of_gold", "of_ordinary", "shown"),
    [
        ([FULL, FULL], FULL, FULL),
        ([FULL | {"doi": ""}] * 2, FULL, FULL | {"doi": ""}),
        ([FULL, FULL], FULL | {"authors": ""}, FULL | {"authors": ""}),
        ([FULL] * 4 + [None], FULL, None),
        ([FULL, FULL], None, None),
    ],
)
def test_a_citation_never_tells_gold_from_ordinary_items(make, of_gold, of_ordinary, shown):
    campaign = make(studies(5, gold=len(of_gold)), questions=WITH_MAYBE, gold={"share": 0.5})
    details = {f"gold-{n}": own for n, own in enumerate(of_gold)}
    details |= {f"regular-{n}": of_ordinary for n in range(5)}
    give_records(campaign, {name: own for name, own in details.items() if own})
    give_records(campaign, {"regular-0": {"authors": "Of a duplicate"}}, shown=False)
    seen = {}

    def look(step):
        seen[step.text] = step.citation and step.citation.model_dump()
        return {"answers": truth_of(step.text)}

    work(campaign, arrive(campaign), look)
    assert "gold-0" in seen and list(seen.values()) == [shown] * len(seen)
