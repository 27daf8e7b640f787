"""What the organiser is told of a campaign's state is true at each moment of it."""

import csv
import shlex
from decimal import Decimal

import pytest

from crowdtally.campaign import report
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview, set_paused
from crowdtally.campaign.people import roster
from crowdtally.campaign.results import table
from crowdtally.campaign.work.path import next_step, shortage_for
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    NOTHING,
    RIGHT,
    SCREENING,
    arrive,
    documents,
    on_both,
    studies,
    truthfully,
    work,
)

ADAPTIVE = {"work": {"policy": "adaptive", "readings": 6}, "questions": SCREENING}


def stages(campaign):
    return {row.name: row.stage for row in table.list_items(campaign).rows}


@on_both
def test_a_campaign_runs_pauses_and_finishes(make):
    assert Overview(make([])).status == "empty"
    campaign = make(documents(2), work={"readings": 2})
    work(campaign, arrive(campaign))
    assert (Overview(campaign).status, shortage_for(campaign, "")) == ("running", None)
    assert any("1 worker ran out of items" in notice for notice in Overview(campaign).notices)
    set_paused(campaign, True)
    assert Overview(campaign).status == "paused"
    set_paused(campaign, False)
    work(campaign, arrive(campaign))
    seen = Overview(campaign)
    assert (seen.status, seen.stages) == ("finished", {"full": 2})
    assert [notice.partition(",")[0] for notice in seen.notices] == [
        "There are no training items",
        "There is no gold",
    ]
    assert shortage_for(campaign, "") == "no_work"


def test_the_budget_stops_a_campaign_only_when_no_lease_can_still_be_paid(make):
    campaign = make(documents(5), pay={"budget": 0.15})
    worker = arrive(campaign)
    work(campaign, worker, limit=1)
    next_step(campaign, worker)
    assert (Overview(campaign).status, shortage_for(campaign, "")) == ("running", "budget")
    work(campaign, worker)
    seen = Overview(campaign)
    assert (seen.status, seen.spent) == ("budget", Decimal("0.12"))


@on_both
def test_an_adaptive_campaign_is_finished_only_when_the_model_has_said_so(make):
    campaign = make(studies(24), adaptive={"audit_share": 0, "error_cost": 1}, **ADAPTIVE)

    def read_all():
        worker = arrive(campaign)
        split = INCLUDE if worker.id % 2 else EXCLUDE
        work(campaign, worker, lambda s: split if s.text == "regular-1" else truthfully(s))

    refit(campaign)
    read_all(), read_all()
    seen = Overview(campaign)
    assert (seen.status, seen.stages, seen.seconds_left) == ("weighing", {"unjudged": 24}, None)
    assert seen.share_done < 1
    refit(campaign)
    assert Overview(campaign).status == "running"
    assert stages(campaign)["regular-1"] == "in_doubt"
    for _ in range(4):
        read_all()
        refit(campaign)
    assert Overview(campaign).status == "finished"
    assert stages(campaign)["regular-2"] == "settled"


@on_both
def test_totals_do_not_shrink_when_the_organiser_decides_an_item(make):
    campaign = make(documents(3, gold=1), work={"readings": 2}, gold={"share": 0.5})
    work(campaign, arrive(campaign))
    review.set_gold(campaign, 2, RIGHT)
    work(campaign, arrive(campaign))
    seen = Overview(campaign)
    assert (seen.finished_items, seen.total_items, seen.readings_done) == (3, 3, 5)
    assert list(stages(campaign).values()) == ["known", "decided", "full", "full"]


def test_an_erased_worker_is_not_active(make):
    campaign = make()
    gone, stays = arrive(campaign), arrive(campaign)
    work(campaign, gone), work(campaign, stays)
    roster.erase(campaign, gone.id)
    assert dict(Overview(campaign).funnel)["Active"] == 1


def test_the_forecast_and_the_hourly_pay_follow_each_groups_price(make):
    campaign = make(documents(10), work={"readings": 6}, groups={"expert": {"reading": 0.6}})
    expert = arrive(campaign, invitation=roster.invite(campaign, "expert").token)
    for worker in arrive(campaign), arrive(campaign), expert:
        work(campaign, worker, seconds=60)
    seen = Overview(campaign)
    assert (seen.spent, seen.projected) == (Decimal("7.20"), Decimal("14.40"))
    assert (seen.hourly_pay, seen.top_hourly_pay) == (Decimal("3.60"), Decimal("36.00"))


@pytest.mark.parametrize(("miss_cost", "answer"), [(1, "Exclude"), (500, "Include")])
def test_the_consensus_the_report_and_the_export_follow_the_miss_cost(
    make, cli, tmp_path, miss_cost, answer
):
    adaptive = {"min_readings": 3, "audit_share": 0, "miss_cost": miss_cost}
    campaign = make(studies(24), adaptive=adaptive, **ADAPTIVE)
    for slips in ("regular-1", "regular-5", "regular-8"), ("regular-4", "regular-6"), ():

        def read(step, slips=slips):
            right = truthfully(step)
            return right if step.text not in slips else INCLUDE if right == EXCLUDE else EXCLUDE

        work(campaign, arrive(campaign), read)
    refit(campaign)
    consensus = {
        row.name: review.item_detail(campaign, row.id).consensus["include"]
        for row in table.list_items(campaign).rows
    }
    assert consensus["regular-1"] == answer
    assert ("passes 50" in report.report_html(campaign)) == (miss_cost == 1)
    printed = cli("export", campaign.folder, "--out", tmp_path / "out").out
    assert cli(*shlex.split(printed.partition("answers:")[2])[1:]).status == 0
    with (tmp_path / "out" / "merged" / "items.csv").open() as merged:
        assert {row["item"]: row["label"] for row in csv.DictReader(merged)} == consensus


@pytest.mark.parametrize(("miss_cost", "is_kept"), [(0.01, False), (100, True)])
def test_the_consensus_of_spans_follows_the_miss_cost(make, miss_cost, is_kept):
    adaptive = {"min_readings": 4, "miss_cost": miss_cost}
    campaign = make(documents(12), work={"policy": "adaptive", "readings": 4}, adaptive=adaptive)
    named = {"start": 12, "end": 17, "label": "Disease"}
    for turn in range(4):

        def read(step, turn=turn):
            number = int(step.text.rpartition("regular")[2])
            return (
                NOTHING
                if number == turn + 4
                else {"spans": RIGHT["spans"] + [named] * ((number + turn) % 2)}
            )

        work(campaign, arrive(campaign), read)
    refit(campaign)
    assert (named in review.item_detail(campaign, 1).consensus) == is_kept
    assert campaign.settings.task.merge_options(miss_cost) == ["--beta", f"{miss_cost**0.5:g}"]


def test_a_worker_erased_while_a_report_is_being_made_is_not_in_it(make, monkeypatch):
    campaign = make(studies(8), questions=SCREENING)
    jane = arrive(campaign, "jane-secret")
    for worker in jane, arrive(campaign, "other"):
        work(campaign, worker, truthfully)
    make_html = report.report_html

    def erasing_meanwhile(campaign):
        html = make_html(campaign)
        roster.erase(campaign, jane.id)
        return html

    monkeypatch.setattr(report, "report_html", erasing_meanwhile)
    report.make_report(campaign)
    html = report.report_path(campaign).read_text(encoding="utf-8")
    assert "erased-1" in html and "jane-secret" not in html
    assert "For the files that it names, download the export" in html
    roster.erase(campaign, 2)
    assert not report.report_path(campaign).exists()
