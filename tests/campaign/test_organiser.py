"""What the organiser sees and does."""

from decimal import Decimal

import pytest

from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview, survey_summary
from crowdtally.campaign.people import roster
from crowdtally.campaign.people.joining import join, worker_for
from crowdtally.campaign.results import table
from crowdtally.campaign.work.path import answer_survey, consent, next_step
from crowdtally.campaign.work.readings import submit
from crowdtally.store.outcome_table import Filter
from tests.campaign.helpers import NOTHING, RIGHT, arrive, documents, on_both, refusal, stored, work


@on_both
def test_overview_gives_progress_spend_and_time_left(make):
    campaign = make(documents(4), work={"readings": 2}, recruiting={"service": "prolific"})
    worker, _ = join(campaign, {"PROLIFIC_PID": "p"})
    consent(campaign, worker)
    work(campaign, worker, limit=2, seconds=60)
    next_step(campaign, worker)
    seen = Overview(campaign)
    assert (seen.readings_done, seen.readings_left, seen.open_leases) == (2, 6, 1)
    assert (seen.spent, seen.reserved, seen.projected) == tuple(
        map(Decimal, ("0.12", "0.06", "0.48"))
    )
    assert (seen.seconds_left, seen.hourly_pay) == (pytest.approx(360), Decimal("3.60"))
    said = " ".join(seen.notices)
    assert "no training" in said and "no gold" in said and "Prolific's minimum is 8" in said


@on_both
def test_lists_are_paged_and_searched_literally(make):
    campaign = make(documents(60, gold=1))
    work(campaign, arrive(campaign, "100%"), limit=10, seconds=2)
    arrive(campaign, "Other")
    last = table.list_items(campaign, page=99)
    assert (last.number, last.total, len(last.rows)) == (2, 61, 11)
    assert table.list_items(campaign, Filter("REGULAR5")).total == 11
    assert table.list_items(campaign, Filter(role="gold")).rows[0].readings == 1
    (found,) = roster.list_workers(campaign, "%").rows
    assert (found.status, found.gold_readings, found.gold_score) == ("active", 1, 1)
    assert (found.seconds, found.earned) == (pytest.approx(20), Decimal("0.60"))
    assert [r.order for r in roster.worker_detail(campaign, found.id)[1].rows] == [*range(1, 11)]
    assert refusal(review.item_detail, campaign, 2**40) == "not_found"


@on_both
def test_a_settled_item_becomes_gold(make):
    campaign = make(documents(3), gold={"share": 0.5})
    for answer in (RIGHT, RIGHT, NOTHING):
        work(campaign, arrive(campaign), answer)
    detail = review.item_detail(campaign, 1)
    assert detail.consensus == RIGHT["spans"]
    assert (detail.counts[0]["count"], len(detail.readings)) == (2, 3)
    review.set_gold(campaign, 1, NOTHING)
    scores = {f.text[-8:]: f.score for f in work(campaign, arrive(campaign))}
    assert scores == {"regular0": 0, "regular1": None, "regular2": None}
    review.clear_gold(campaign, 1)
    assert [f.role for f in work(campaign, arrive(campaign))] == ["regular"] * 3


def test_plain_items_can_be_marked_for_training_while_one_is_out_on_lease(make):
    campaign = make(documents(3))
    early = arrive(campaign)
    held = next_step(campaign, early)
    for item in (3, 1, 2):
        review.set_gold(campaign, item, RIGHT, "training")
    review.clear_gold(campaign, 2)
    assert "missed" not in submit(campaign, early, held.lease, NOTHING).model_dump()
    assert [f.text[-1] for f in work(campaign, arrive(campaign))] == ["2", "0", "1"]


@on_both
def test_erasure_leaves_no_trace_of_the_person_but_keeps_their_work(make):
    campaign = make(survey={})
    worker, token = join(campaign, {"worker": "jane-secret", "submission": "sub-secret"})
    consent(campaign, worker)
    answer_survey(campaign, worker, {"occupation": "job-secret"})
    work(campaign, worker, limit=2)
    roster.erase(campaign, worker.id)
    assert refusal(worker_for, campaign, token) == "unknown_token"
    assert [reading.worker for reading in stored(campaign)] == ["erased-1"] * 2
    assert Overview(campaign).spent == Decimal("0.18")
    assert not any(count for counts, _ in survey_summary(campaign).values() for _, count in counts)
    assert not any(b"-secret" in file.read_bytes() for file in campaign.folder.iterdir())
