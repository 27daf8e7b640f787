"""What Prolific's rewards and fees take of the budget, and when it approves unasked."""

import re

import pytest

from crowdtally.campaign import backup
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.pay import spending
from crowdtally.campaign.pay.prolific.review import approve, review_study
from crowdtally.campaign.people import roster
from crowdtally.campaign.work import path
from tests.campaign.fake_prolific import COMPLETED_AT
from tests.campaign.helpers import arrive, documents, on_both, work
from tests.campaign.prolific_helpers import RECRUITING, client, confirmation, serving, take_part

DAY = 24 * 3600
LINK = "https://crowd.example.org/?PROLIFIC_PID=x"


@pytest.fixture(autouse=True)
def fake(monkeypatch):
    with serving(monkeypatch) as fake:
        yield fake


@pytest.fixture
def campaign(make):
    """Its study's three places cost 12.00, and 16.00 with fees. A reading costs 0.08 with them."""
    campaign = make(documents(9), recruiting=RECRUITING, pay={"budget": 16.41})
    campaign.clock.now = COMPLETED_AT.timestamp()
    return campaign


@pytest.fixture
def run(cli, campaign):
    return lambda command, *more: cli("prolific", command, campaign.folder, *more)


def costs(campaign):
    return tuple(map(float, spending.spending(campaign)[1][:3]))


def notices(campaign):
    with campaign.database.read() as db:
        return " ".join(spending.prolific_notices(campaign, db))


@on_both
def test_work_stops_where_rewards_bonuses_and_fees_reach_the_budget(campaign, fake, run):
    take_part(campaign, fake, "a")
    assert "does not count" in notices(campaign)
    assert re.search(r"Total +16.25\nBudget +16.41", run("status", "study1").out)
    assert "does not count" not in notices(campaign)

    last = path.next_step(campaign, take_part(campaign, fake, "b"))
    assert (last.reason, last.progress.readings) == ("budget", 2)
    assert "budget is used up" in run("status", "study1").err
    run("approve", "study1", "--confirm", "8.00")
    run("pay", "study1", "--confirm", "0.40")
    assert (fake.rewards, fake.received) == ({"a": 1, "b": 1}, {"a": 18, "b": 12})


def test_a_campaign_without_prolific_spends_its_whole_budget(make):
    campaign = make(documents(9), pay={"budget": 0.3})
    assert len(work(campaign, arrive(campaign))) == 5
    assert (costs(campaign), notices(campaign)) == ((0, 0, 0), "")


def test_a_draft_counts_until_it_is_deleted(campaign, fake, run):
    draft = ("draft", "--reward", "6", "--minutes", 20, "--places")
    assert "budget is used up" in run(*draft, 10).err
    assert costs(campaign) == (60, 0, 20)
    del fake.studies["study2"]
    assert "draft study2 is gone" in run("status", "study2").err
    assert path.shortage_for(campaign, "") is None


def test_a_completed_study_counts_what_it_cost_with_tax(campaign, fake, run):
    take_part(campaign, fake, "a", status="APPROVED")
    fake.studies["study1"]["status"], fake.tax = "COMPLETED", 0.5
    run("status", "study1")
    assert costs(campaign) == (4, 0, 2.09)


def test_rewards_beyond_the_places_count(campaign, fake, run):
    for name in "abcd":
        take_part(campaign, fake, name, status="APPROVED")
    run("status", "study1")
    assert costs(campaign)[0] == 16


@on_both
def test_top_ups_count_and_the_ledgers_own_bonuses_count_once(campaign, fake, run):
    take_part(campaign, fake, "a")
    fake.find("s-a")["bonus_payments"] = [300]
    command = ("pay", "study1", "--still-owed", "a")
    run(*command, "--confirm", confirmation(run(*command)))
    run("status", "study1")
    assert (fake.received, costs(campaign)) == ({"a": 18}, (12, 3, 5.07))
    assert path.shortage_for(campaign, "") == "budget"


def test_a_study_counts_only_if_it_is_this_campaigns(campaign, fake, run):
    fake.submit("on-the-way", status="ACTIVE")
    fake.submit("turned-back", status="RETURNED")
    run("status", "study1")
    assert costs(campaign) == (0, 0, 0)
    fake.studies["study1"]["external_study_url"] = LINK
    run("status", "study1")
    assert costs(campaign) == (12, 0, 4)


def test_last_years_study_on_the_same_host_does_not_count(campaign, fake, run):
    take_part(campaign, fake, "a")
    old = {"id": "old", "status": "COMPLETED", "external_study_url": LINK}
    fake.studies["old"] = fake.studies["study1"] | old
    fake.submit("a", id="last-year", status="APPROVED", study_id="old")
    assert "leaves the study out" in run("status", "old").err
    assert costs(campaign) == (0, 0, 0)


@on_both
@pytest.mark.parametrize(("study", "submission"), [("ACTIVE", "APPROVED"), ("PAUSED", "RETURNED")])
def test_a_study_stops_counting_when_its_submissions_match_nothing(
    campaign, fake, run, study, submission
):
    take_part(campaign, fake, "a", limit=1, study_id="study2")
    fake.studies["study1"] |= {"status": study, "external_study_url": LINK}
    run("status", "study1")
    assert costs(campaign) == (12, 0, 4.03)
    fake.submit("stranger", status=submission)
    run("status", "study1")
    assert costs(campaign) == (0, 0, 0)


def test_a_study_still_counts_when_its_workers_are_erased(campaign, fake, run):
    worker = take_part(campaign, fake, "a")
    run("status", "study1")
    roster.erase(campaign, worker.id)
    for _ in range(2):
        run("status", "study1")
        assert costs(campaign) == (12, 0, 4.07)


@pytest.mark.parametrize(
    "reply",
    [
        (403, {}),
        (200, {"rewards": None}),
        (200, {"rewards": {"rewards": {"amount": None}}}),
        (200, {"rewards": {"rewards": {"amount": 900, "currency": "GBP"}}}),
    ],
)
def test_a_cost_that_is_not_given_is_not_zero_and_stops_no_pay(campaign, fake, run, reply):
    take_part(campaign, fake, "a")
    run("status", "study1")
    fake.get_cost = lambda *_: reply
    assert "out of date" in run("pay", "study1", "--confirm", "0.24").err
    assert (fake.received, costs(campaign)[0]) == ({"a": 18}, 12)


@on_both
def test_a_backup_keeps_the_costs(campaign, fake, run, tmp_path):
    take_part(campaign, fake, "a")
    run("status", "study1")
    backup.back_up(campaign, tmp_path / "backup.zip")
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", database="sqlite")
    with open_campaign(tmp_path / "restored") as restored:
        assert costs(restored) == costs(campaign) == (12, 0, 4.07)


def test_the_commands_give_the_date_of_approval(campaign, fake, run):
    take_part(campaign, fake, "a")
    fake.submit("stranger", completed_at="2027-01-06T08:00:00Z")
    for command in ("status", "approve"):
        shown = run(command, "study1")
        assert "21 days, the first on 2027-01-25" in shown.out
        assert "approved and paid too, the first on 2027-01-27" in shown.err


@on_both
def test_the_notice_of_approval_needs_no_command_and_ends_with_the_review(campaign, fake):
    assert "21 days" not in notices(campaign)
    take_part(campaign, fake, "a")
    assert "due on 2027-01-25" in notices(campaign)
    campaign.clock.now += DAY
    with client() as prolific:
        review = review_study(campaign, prolific, "study1")
        assert "due on 2027-01-25" in notices(campaign)
        approve(campaign, prolific, review)
    assert "21 days" not in notices(campaign)
    campaign.clock.now += DAY
    take_part(campaign, fake, "b")
    assert "due on 2027-01-27" in notices(campaign)
