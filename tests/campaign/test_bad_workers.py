"""Finding bad workers, setting their readings aside, and being fair when the gold was wrong."""

import csv
import json

import pytest

from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.work.path import next_step
from crowdtally.store.listings import Selection
from tests.campaign.helpers import (
    EXCLUDE,
    NOTHING,
    RIGHT,
    SCREENING,
    arrive,
    assert_counters_match_evidence,
    documents,
    on_both,
    refusal,
    stored,
    studies,
    truthfully,
    work,
)

FLAGGED = Selection(only="flagged")


def signs(campaign):
    return {row.name: row.warning_sign for row in roster.list_workers(campaign, FLAGGED).rows}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@on_both
def test_one_who_always_excludes_is_flagged_after_three_misses_and_sorts_last(make):
    campaign = make(studies(12), questions=SCREENING, gold={"share": 0})
    for name, answer in {
        "ada": truthfully,
        "lazy": EXCLUDE,
        "bo": truthfully,
        "cy": truthfully,
    }.items():
        work(campaign, arrive(campaign, name), answer)
    arrive(campaign, "unread")
    refit(campaign)
    assert signs(campaign) == {"lazy": "always “Exclude”"}
    assert Overview(campaign).flagged == 1
    for descending, place in (False, 0), (True, 3):
        names = [
            r.name
            for r in roster.list_workers(campaign, order="quality", descending=descending).rows
        ]
        assert (names.index("lazy"), names[-1]) == (place, "unread")


def test_care_over_the_training_does_not_hide_one_answer_to_the_rest(make):
    campaign = make(studies(12, training=4), questions=SCREENING, gold={"share": 0})
    for name in "ada", "bo", "cy":
        work(campaign, arrive(campaign, name), truthfully)
    work(campaign, arrive(campaign, "lazy"), lambda s: truthfully(s) if s.training else EXCLUDE)
    refit(campaign)
    assert signs(campaign) == {"lazy": "always “Exclude”"}


def test_one_who_met_nothing_to_include_is_not_flagged(make):
    irrelevant = [item for item in studies(40) if int(item.name.split("-")[1]) % 4]
    campaign = make(irrelevant, questions=SCREENING)
    for _ in range(3):
        work(campaign, arrive(campaign), truthfully)
    refit(campaign)
    assert signs(campaign) == {}


def test_one_who_marks_nothing_is_flagged(make):
    campaign = make(documents(30))
    for name, answer in {"ada": RIGHT, "lazy": NOTHING, "bo": RIGHT, "cy": RIGHT}.items():
        work(campaign, arrive(campaign, name), answer)
    refit(campaign)
    assert list(signs(campaign)) == ["lazy"]


@on_both
@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_readings_set_aside_leave_every_result_and_their_items_reopen(make, tmp_path, policy):
    campaign = make(studies(4), questions=SCREENING, work={"readings": 2, "policy": policy})
    lazy = arrive(campaign, "lazy")
    work(campaign, lazy, EXCLUDE)
    work(campaign, arrive(campaign, "ada"), truthfully)
    refit(campaign)
    before = Overview(campaign)
    roster.block(campaign, lazy.id, set_aside=True)
    seen = Overview(campaign)
    assert (before.status, seen.status) == ("finished", "running")
    assert (seen.readings_done, seen.readings_left, seen.spent) == (4, 4, before.spent)
    first = review.item_detail(campaign, 1)
    assert (first.readers, len(first.readings), first.consensus) == (1, 2, {"include": "Include"})

    assert [f.others for f in work(campaign, arrive(campaign, "bo"), truthfully)] == [1] * 4
    export_campaign(campaign, tmp_path / "out")
    assert {row["worker"] for row in rows(tmp_path / "out" / "labels.csv")} == {"ada", "bo"}
    kept = rows(tmp_path / "out" / "set_aside.csv")
    assert [(row["worker"], json.loads(row["answer"])) for row in kept] == [
        ("lazy", EXCLUDE["answers"])
    ] * 4
    assert_counters_match_evidence(campaign)

    roster.unblock(campaign, lazy.id)
    assert review.item_detail(campaign, 1).readers == 3
    assert_counters_match_evidence(campaign)


@on_both
def test_correcting_gold_rescores_workers_and_lifts_a_block_that_it_caused(make):
    campaign = make(documents(20, gold=3), gold={"share": 0.5})
    wronged, lucky = arrive(campaign, "wronged"), arrive(campaign, "lucky")
    done = work(campaign, wronged, NOTHING)
    assert [f.chances_left for f in done if f.role == "gold"] == [2, 1, None]
    assert next_step(campaign, wronged).blocked_by == "gold"
    work(campaign, lucky, RIGHT)

    assert review.set_gold(campaign, 1, NOTHING) == (2, 1)
    scores = [row.gold_score for row in roster.list_workers(campaign).rows]
    assert scores == pytest.approx([1 / 3, 2 / 3])
    assert next_step(campaign, wronged).stage == "reading"
    assert review.clear_gold(campaign, 1) == (2, 0)
    assert [r.score for r in stored(campaign) if r.item == "gold0"] == [None, None]
    assert [row.gold_readings for row in roster.list_workers(campaign).rows] == [2, 2]


def test_rescoring_neither_lifts_the_organisers_block_nor_undoes_a_pardon(make):
    campaign = make(documents(20, gold=5), gold={"share": 0.5})
    pardoned, banned = arrive(campaign), arrive(campaign)
    work(campaign, pardoned, NOTHING), work(campaign, banned, NOTHING)
    roster.unblock(campaign, pardoned.id)
    roster.block(campaign, banned.id)
    both_failed = set(failed_by(campaign, pardoned)) & set(failed_by(campaign, banned))
    assert review.clear_gold(campaign, min(both_failed)) == (2, 0)
    assert next_step(campaign, banned).blocked_by == "organiser"
    done = work(campaign, pardoned, NOTHING)
    assert [f.chances_left for f in done if f.role == "gold"] == [2, 1]


def failed_by(campaign, worker):
    return [r.item_id for r in stored(campaign) if r.worker_id == worker.id and r.role == "gold"]


def test_two_organisers_do_not_overwrite_each_other_unawares(make):
    campaign = make()
    seen = review.item_detail(campaign, 1).version
    review.set_gold(campaign, 1, RIGHT, seen=seen)
    review.set_gold(campaign, 1, RIGHT, seen=seen)  # The same request, sent again.
    for change in (
        lambda: review.set_gold(campaign, 1, NOTHING, seen=seen),
        lambda: review.set_gold(campaign, 1, RIGHT, "training", seen=seen),
        lambda: review.clear_gold(campaign, 1, seen=seen),
    ):
        assert refusal(change) == "already_answered"
    now = review.item_detail(campaign, 1)
    assert now.gold == RIGHT["spans"]
    review.set_gold(campaign, 1, NOTHING, seen=now.version)
    assert review.item_detail(campaign, 1).gold == []
