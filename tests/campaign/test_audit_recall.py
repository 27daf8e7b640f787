"""Screening a campaign to a certified recall, against what the library gives."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from crowdtally import screen_next
from crowdtally.campaign.audits import checks, progress, recall, sample
from crowdtally.campaign.audits.findings import findings
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.campaign.people import roster
from crowdtally.campaign.results import table
from crowdtally.data.items import Item
from crowdtally.store import audits, chances, items
from crowdtally.store.outcome_table import Filter
from tests.campaign.audit_helpers import (
    CROWD,
    PAIRS,
    check,
    details,
    ids,
    labels_of,
    next_view,
    page_methods,
    read_by,
    result_of,
    screened_by_a_crowd,
)
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    on_both,
    refusal,
    reopened,
    studies,
    truthfully,
)

QUOTA = items.Quota(1, 1, 0)


def state(campaign):
    return checks.standing(campaign, "recall").progress


def assert_follows_the_library(campaign, result, target):
    """Screen to the end, batch by batch, and return what was asked and the library's last step."""
    seed, asked = checks.standing(campaign, "recall").plan["seed"], []
    while True:
        answers = labels_of(asked) if asked else None
        step = screen_next(result, answers, recall=target, positive="Include", seed=seed)
        figures = {name: getattr(step, name) for name in ("done", "read", "found", "total", "left")}
        assert figures.items() <= state(campaign).items()
        assert findings(campaign).certified_recall == (target if step.done else None)
        if step.done:
            return asked, step
        batch = check(campaign, "recall", limit=len(step.batch))
        assert batch == step.batch["item"].to_list()
        asked += batch


@pytest.fixture
def certified(make):
    """Nobody has read these, but their text ranks most of the relevant ones first."""
    campaign = make(studies(76, gold=4), **CROWD)
    likely = [number for name, number in ids(campaign).items() if int(name.split("-")[1]) % 4 == 0]
    with campaign.database.write() as db:
        chances.publish(db, dict.fromkeys(likely[:-2], 0.5))
    recall.start(campaign, 0.8)
    check(campaign, "recall")
    assert findings(campaign).certified_recall == 0.8
    return campaign


@on_both
def test_batches_and_figures_are_the_librarys(make):
    campaign = screened_by_a_crowd(make, 76, gold=4)
    result = result_of(campaign)
    recall.start(campaign, 0.8)
    asked, step = assert_follows_the_library(campaign, result, 0.8)
    assert step.read < step.total and "random" in step.history["stage"]
    methods = page_methods(campaign)
    assert (
        methods.split("and we read the first")[1] == step.methods.split("and we read the first")[1]
    )
    assert {item.name for item in details(campaign) if item.role == "settled"} == set(asked)


def test_items_that_nobody_has_read_are_ranked_by_their_text(make):
    campaign = make(studies(70), **CROWD)
    given = {name: (number * 37 % 100 + 1) / 200 for name, number in ids(campaign).items()}
    with campaign.database.write() as db:
        chances.publish(db, {number: given[name] for name, number in ids(campaign).items()})
    recall.start(campaign, 0.9)
    result = pl.DataFrame({"item": list(given), "p_Include": list(given.values())})
    assert_follows_the_library(campaign, result.with_columns(label=pl.lit("Exclude")), 0.9)


@on_both
def test_organisers_who_screen_at_once_count_each_item_once(make):
    campaign = make(studies(60), **CROWD)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: recall.start(campaign, 0.99), range(3)))
        list(pool.map(lambda _: check(campaign, "recall"), range(3)))
    audit = checks.standing(campaign, "recall")
    assert (audit.handed, audit.progress["read"], audit.progress["found"]) == (60, 60, 15)
    assert findings(campaign).certified_recall == 0.99
    assert "changed" not in page_methods(campaign)


def test_answers_from_the_sample_and_the_queue_are_not_asked_again(make):
    campaign = read_by(make(studies(40), **CROWD), "ada", limit=20)
    sample.start(campaign, 10)
    known = check(campaign, "sample", limit=5)
    recall.start(campaign, 0.95)
    known += check(campaign, "sample")
    _, waiting = next_view(campaign, "recall")
    review.set_gold(campaign, waiting.item_id, truthfully(waiting), "settled")
    asked = check(campaign, "recall")
    assert sorted([*known, waiting.text, *asked]) == sorted(ids(campaign))
    assert (state(campaign)["read"], state(campaign)["found"]) == (40, 10)


@on_both
def test_a_changed_or_withdrawn_answer_leaves_no_false_certificate(certified):
    found = [item for item in details(certified) if item.gold == INCLUDE["answers"]]
    for item in (found[0], found[-1]):  # One was known at the start, and one was read.
        review.clear_gold(certified, item.id)
        assert findings(certified).certified_recall is None
        assert check(certified, "recall") == [item.name]
        assert findings(certified).certified_recall == 0.8
    for item in found[3:]:
        review.set_gold(certified, item.id, EXCLUDE, "settled")
    assert findings(certified).certified_recall is None
    assert state(certified)["found"] == 3


def test_the_certificate_covers_a_later_item_only_once_it_is_read(certified):
    with certified.database.write() as db:
        (late,) = items.add(db, [Item("late-4", text="late-4")], QUOTA, certified.random)
    found = findings(certified)
    assert found.certified_recall is None and "does not cover 1 record added" in found.methods
    assert "does not cover 1 item added" in page_methods(certified)
    review.set_gold(certified, late, INCLUDE, "settled")
    found = findings(certified)
    assert found.certified_recall == 0.8 and "The decision on 1 record added" in found.methods
    assert "also read 1 item added" in page_methods(certified)


def test_joined_items_count_for_nothing_until_they_return(certified):
    before = state(certified)
    found = [item for item in details(certified) if item.gold == INCLUDE["answers"]][3:]
    with certified.database.write() as db:
        items.retire(db, [item.id for item in found])
    assert findings(certified).certified_recall is None
    assert (state(certified)["found"], state(certified)["total"]) == (3, 80 - len(found))
    with certified.database.write() as db:
        for item in found:
            items.revive(db, item.id, item.role, QUOTA)
    assert state(certified) == before
    assert findings(certified).certified_recall == 0.8


def test_another_question_voids_it_and_every_attempt_is_told(certified):
    with reopened(certified, questions=[SCREENING[0] | {"positive": "Exclude"}]) as turned:
        assert findings(turned).certified_recall is None
        assert "certifies nothing" in page_methods(turned)
    with reopened(certified, questions=SCREENING) as campaign:
        read = state(campaign)["read"]
        for target in (0.99, 0.8):
            progress.end(campaign, "recall", checks.standing(campaign, "recall").id)
            assert findings(campaign).certified_recall is None
            for _ in range(2):
                recall.start(campaign, target)
            assert refusal(recall.start, campaign, 0.9) == "already_answered"
            assert state(campaign)["read"] == read
        check(campaign, "recall")
        methods = page_methods(campaign)
    assert "we began 1 screening to a certified recall and gave it up" in methods
    assert "We set aside 1 earlier screening that had passed" in methods


@pytest.mark.parametrize("trust", [True, False])
def test_in_pairs_only_an_agreed_include_can_go_unread(make, trust):
    campaign = read_by(make(studies(30), **PAIRS), "ada", "bo")
    refit(campaign)
    both = {
        item.name
        for item in details(campaign)
        if all(reading["answer"] == INCLUDE["answers"] for reading in item.readings)
    }
    recall.start(campaign, 0.99, trust_pairs=trust)
    assert set(check(campaign, "recall")) == ids(campaign).keys() - (both if trust else set())
    assert (f"{len(both)} items that both readers" in page_methods(campaign)) == trust
    assert ("which both reviewers had included" in findings(campaign).methods) == trust
    roster.block(campaign, roster.list_workers(campaign).rows[0].id, set_aside=True)
    assert findings(campaign).certified_recall == (None if trust else 0.99)
    assert set(check(campaign, "recall")) == (both if trust else set())
    assert findings(campaign).certified_recall == 0.99


def test_only_the_end_of_a_batch_looks_at_every_item(make, monkeypatch):
    campaign = read_by(make(studies(70), **PAIRS), "ada", "bo", limit=20)
    recall.start(campaign, 0.95)
    start, scans, scan = state(campaign), [], audits.live_items
    monkeypatch.setattr(audits, "live_items", lambda *given: scans.append(1) or scan(*given))
    asked = check(campaign, "recall", limit=49)
    refit(campaign)
    findings(campaign)
    assert not scans
    finds = labels_of(asked)["label"].eq("Include").sum()
    assert (state(campaign)["read"], state(campaign)["found"]) == (start["read"] + 49, finds)
    check(campaign, "recall", limit=2)
    assert len(scans) == 1


def test_a_screening_needs_items_a_target_and_a_question(make):
    assert refusal(recall.start, make([], **CROWD), 0.95) == "invalid"
    assert refusal(recall.start, make(studies(3), **CROWD), 0.5) == "invalid"
    assert refusal(recall.start, make(), 0.95) == "invalid"


def test_an_audit_of_the_samples_goes_with_them(make):
    campaign = make(studies(3), **CROWD)
    recall.start(campaign, 0.95)
    check(campaign, "recall")
    with campaign.database.write() as db:
        items.remove_all(db)
    assert findings(campaign) == (None, "")


@on_both
def test_a_later_item_is_not_covered_for_having_a_removed_ones_name(certified):
    unread = table.list_items(certified, Filter(state="undecided")).rows[0]
    with certified.database.write() as db:
        items.retire(db, [unread.id])
        items.free_names(db, [unread.name])
        items.add(db, [Item(unread.name, text="Another paper")], QUOTA, certified.random)
    assert findings(certified).certified_recall is None
    assert (state(certified)["gone"], state(certified)["added"]) == (1, 1)
