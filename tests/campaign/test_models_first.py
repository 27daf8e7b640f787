"""Models first, and people where it matters: who reads what, and what is then decided."""

import pytest

from benchmarks.models_first_campaign import simulate
from crowdtally import notices
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.results import table
from crowdtally.campaign.settings_changes import check_settings
from crowdtally.campaign.settings_file import parse_settings
from crowdtally.campaign.work import path, readings
from crowdtally.errors import InputError
from crowdtally.rehearsal.rehearse import rehearse
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    NOTHING,
    RIGHT,
    SCREENING,
    arrive,
    arrive_as_model,
    assert_counters_match_evidence,
    documents,
    on_both,
    reopened,
    studies,
    truth_of,
    truthfully,
    work,
)

NAMES = [item.name for item in studies(8)]
EXCLUSIONS = {name for name in NAMES if truth_of(name) == EXCLUDE["answers"]}


@pytest.fixture
def screening(make):
    """Eight studies. Errors are so cheap that no doubt is worth a paid reading, unless asked."""

    def screening(policy="adaptive", readings=3, person="never", adaptive=(), gold=0, **more):
        return make(
            studies(8, gold),
            questions=SCREENING,
            work={"policy": policy, "readings": readings, "require_person": person},
            adaptive={"audit_share": 0, "error_cost": 0.01, "min_readings": 1} | dict(adaptive),
            **more,
        )

    return screening


def read(campaign, worker, answer=truthfully, limit=1000):
    """The items that a worker gets, with a refit after them if they got any."""
    names = [feedback.text for feedback in work(campaign, worker, answer, limit)]
    if names:
        refit(campaign)
    return names


def decided(campaign):
    return {row.name for row in table.list_items(campaign).rows if row.settled_by}


@on_both
def test_one_models_reading_meets_the_minimum_but_not_the_audit_sample(screening):
    campaign = screening(adaptive={"min_readings": 2, "audit_share": 0.8})
    order = read(campaign, arrive_as_model(campaign))
    audited, *others = (sorted(read(campaign, arrive(campaign))) for _ in range(4))
    assert 5 <= len(audited) < 8 and others == [audited, audited, []]
    assert sorted(order[: len(audited)]) == audited
    assert decided(campaign) == set(NAMES) and Overview(campaign).status == "finished"
    assert_counters_match_evidence(campaign)


@on_both
def test_people_wait_for_a_model_at_work_and_take_what_it_skips(screening):
    campaign = screening(adaptive={"min_readings": 2})
    model, person = arrive_as_model(campaign), arrive(campaign)
    step = path.next_step(campaign, model)
    assert path.next_step(campaign, person).reason == "models"
    readings.skip(campaign, model, step.lease, "")
    assert read(campaign, person) == [step.text]
    assert path.next_step(campaign, person).reason == "models"


@pytest.mark.parametrize("leaving", ["stops", "is blocked", "dies with an item", "dies with none"])
def test_people_do_not_wait_for_a_model_that_has_gone(screening, leaving):
    campaign = screening()
    model, person = arrive_as_model(campaign), arrive(campaign)
    first = read(campaign, model, limit=2)
    if leaving == "stops":
        joining.stop_sitting(campaign, model)
    elif leaving == "is blocked":
        roster.block(campaign, model.id)
    elif leaving == "dies with an item":
        path.next_step(campaign, model)
        campaign.clock.now += 301
    else:
        campaign.clock.now += 31
    assert sorted(read(campaign, person)) == sorted(set(NAMES) - set(first))


def test_a_model_that_nothing_else_checks_is_checked_by_people_and_found_out(make):
    campaign = make(documents(20), work={"policy": "adaptive"}, adaptive={"audit_share": 1e-9})
    read(campaign, arrive_as_model(campaign), NOTHING)
    first, second = (read(campaign, arrive(campaign), RIGHT, limit=5) for _ in range(2))
    assert sorted(first) == sorted(second) and Overview(campaign).reasons["audit"] == 10
    unchecked = [row for row in table.list_items(campaign).rows if row.text not in first]
    assert [row.stage for row in unchecked] == ["in_doubt"] * 15


def test_a_person_checks_a_fifth_of_a_models_items_though_nothing_is_in_doubt(make):
    adaptive = {"audit_share": 1e-9, "error_cost": 0.01}
    items = studies(20, training=5)
    campaign = make(items, questions=SCREENING, work={"policy": "adaptive"}, adaptive=adaptive)
    order = read(campaign, arrive_as_model(campaign))
    assert sorted(read(campaign, arrive(campaign))[5:]) == sorted(order[5:9])
    assert read(campaign, arrive(campaign)) == []


def test_models_never_use_up_peoples_places(screening):
    campaign = screening(readings=2, adaptive={"error_cost": 1000})
    for answer in (INCLUDE, EXCLUDE, truthfully, lambda step: [INCLUDE, EXCLUDE][step.lease % 2]):
        assert len(read(campaign, arrive_as_model(campaign), answer)) == 8
    assert read(campaign, arrive(campaign))


def test_a_dear_model_gets_only_doubts_after_a_cheap_one(screening):
    groups = {"dear": {"models": True, "reading": 0.02}}
    campaign = screening(groups=groups, adaptive={"min_readings": 2})
    cheap, dear = arrive_as_model(campaign), arrive_as_model(campaign, group="dear")
    read(campaign, cheap, limit=1)
    assert path.next_step(campaign, dear).reason == "models"
    read(campaign, cheap)
    assert read(campaign, dear) == []
    with reopened(campaign, adaptive={"audit_share": 0, "error_cost": 1000}) as doubting:
        refit(doubting)
        assert read(doubting, dear)
        assert Overview(doubting).reasons.keys() == {"first", "doubt"}
        assert "dear" not in Overview(doubting).offers  # Or those items could never settle.


@pytest.mark.parametrize("policy", ["fixed", "pairs"])
def test_models_together_take_one_of_three_fixed_places_and_none_of_a_pair(screening, policy):
    campaign = screening(policy)
    for _ in range(3):
        work(campaign, arrive_as_model(campaign), INCLUDE)
    assert not decided(campaign)
    assert [len(work(campaign, arrive(campaign), truthfully)) for _ in range(3)] == [8, 8, 0]
    refit(campaign)
    assert decided(campaign) == set(NAMES)
    assert (
        len(work(campaign, arrive_as_model(campaign), INCLUDE)) == 8
    )  # To be compared with the people.
    if policy == "pairs":
        assert table.summary(campaign).by("answer") == {"Exclude": 6, "Include": 2}


def test_a_models_vote_does_not_reveal_the_first_of_a_pair(screening):
    campaign = screening("pairs")
    read(campaign, arrive_as_model(campaign))
    read(campaign, arrive(campaign))
    assert review.item_detail(campaign, 1).readings == []
    assert not any(row.votes for row in table.list_items(campaign).rows)


@pytest.mark.parametrize(("policy", "most"), [("fixed", 1), ("adaptive", 1), ("adaptive", 3)])
@pytest.mark.parametrize("person", ["exclusions", "always"])
def test_nothing_that_requires_a_person_is_decided_without_one(screening, policy, most, person):
    campaign = screening(policy, most, person)
    for _ in range(most):
        work(campaign, arrive_as_model(campaign), truthfully)
    refit(campaign)
    covered = EXCLUSIONS if person == "exclusions" else set(NAMES)
    assert decided(campaign) == set(NAMES) - covered
    assert Overview(campaign).readings_left == len(covered)
    assert set(read(campaign, arrive(campaign))) == covered
    assert decided(campaign) == set(NAMES) and read(campaign, arrive(campaign)) == []


def test_an_exclusion_needs_its_person_before_any_refit_and_the_person_has_the_last_word(screening):
    campaign = screening("fixed", 1, "exclusions")
    work(campaign, arrive_as_model(campaign), EXCLUDE)
    assert not decided(campaign)
    assert len(work(campaign, arrive(campaign), INCLUDE)) == 8
    assert table.summary(campaign).by("answer", state="decided") == {"Include": 8}


def test_an_exclusion_by_the_merge_against_the_model_needs_a_person_too(screening):
    """A model that gets all its gold wrong is read backwards."""
    campaign = screening(person="exclusions", gold=24)
    with reopened(campaign, gold={"share": 0.5, "block_below": 0}) as campaign:
        model = arrive_as_model(campaign)
        backwards = {"Include": EXCLUDE, "Exclude": INCLUDE}
        read(campaign, model, lambda step: backwards[truth_of(step.text)["include"]])
        rows = table.list_items(campaign, table.Filter(role="regular")).rows
        overruled = {
            row.name for row in rows if (row.answer, row.votes) == ("Exclude", "1 Include")
        }
        assert overruled and not overruled & decided(campaign)
        assert overruled <= set(read(campaign, arrive(campaign)))


@on_both
@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_the_requirement_can_change_midway(screening, policy):
    campaign = screening(policy, 1)
    read(campaign, arrive_as_model(campaign))
    for person, waiting in ("exclusions", EXCLUSIONS), ("always", set(NAMES)), ("never", set()):
        changes = {"policy": policy, "readings": 1, "require_person": person}
        with reopened(campaign, work=changes) as changed:
            assert not decided(changed) & waiting
            refit(changed)
            assert decided(changed) == set(NAMES) - waiting
            assert Overview(changed).readings_left == len(waiting)


@on_both
def test_setting_readings_aside_gives_their_items_back_to_people(screening):
    campaign = screening("fixed", 1, "exclusions")
    model, person = arrive_as_model(campaign), arrive(campaign)
    read(campaign, model)
    read(campaign, person)
    roster.block(campaign, person.id, set_aside=True)
    assert decided(campaign) == set(NAMES) - EXCLUSIONS
    roster.block(campaign, model.id, set_aside=True)
    assert sorted(read(campaign, arrive(campaign))) == NAMES
    assert_counters_match_evidence(campaign)


def test_settings_that_cannot_hold_are_refused(make):
    with pytest.raises(InputError, match="to require a person on exclusions"):
        make(work={"require_person": "exclusions"})
    with pytest.raises(InputError, match="is for people"):
        make(groups={"m": {"models": True}}, recruiting={"group": "m"})
    campaign = make(groups={"expert": {}})
    arrive(campaign, "ann", roster.invite(campaign, "expert").token)
    arrive_as_model(campaign)
    for groups in ("expert = {models = true}", "expert = {}\nmodel = {reading = 0.01}"):
        text = f"title = 'Test'\nlabels = ['Disease']\n[groups]\n{groups}"
        with campaign.database.read() as db, pytest.raises(InputError, match="cannot share one"):
            check_settings(db, parse_settings(text, campaign.folder), campaign.folder, strict=True)


def test_a_good_model_earns_trust_in_a_simulated_campaign(tmp_path):
    """Without it, the minimum alone is two readings of each item."""
    found = simulate(tmp_path, 100, model_accuracy=0.98)
    assert found.readings < 1.25 and found.model_labelled > 0.4
    assert found.accuracy > 0.95 and found.undecided == 0


def test_a_rehearsal_puts_no_people_in_a_group_of_models(screening, tmp_path):
    groups = {"large": {"models": True, "reading": 0.01}}
    campaign = screening("fixed", 2, "exclusions", groups=groups)
    truth = tmp_path / "truth.csv"
    truth.write_text("item,label\n" + "".join(f"{n},{truth_of(n)['include']}\n" for n in NAMES))
    with notices.collecting(quiet=True):
        found = rehearse(campaign, truth, tmp_path / "out", workers=3)
    assert all(found.rules.values()) and (found.readings, found.unfinished) == (16, 0)
