"""Whatever goes wrong while paying, each worker ends up with what they earned, once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from crowdtally.campaign import backup
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.pay.prolific.bonuses import (
    SETTLING_SECONDS,
    PaymentError,
    find_unsettled,
    pay_bonuses,
    plan_bonuses,
    settle,
)
from crowdtally.campaign.people import joining, roster
from crowdtally.services.prolific import NoEffect
from crowdtally.store import workers
from tests.campaign.helpers import documents, on_both, work
from tests.campaign.prolific_helpers import RECRUITING, client, link, serving, take_part

EARNED = {"a": 18, "b": 18, "c": 6}


@pytest.fixture(autouse=True)
def fake(monkeypatch):
    with serving(monkeypatch) as fake:
        yield fake


@pytest.fixture
def prolific(fake):
    with client() as prolific:
        yield prolific


@pytest.fixture
def campaign(make, fake):
    campaign = make(documents(9), recruiting=RECRUITING)
    take_part(campaign, fake, "a")
    take_part(campaign, fake, "b", status="APPROVED")
    roster.block(campaign, take_part(campaign, fake, "c", limit=1, status="RETURNED").id)
    return campaign


def pay(campaign, prolific):
    pay_bonuses(campaign, prolific, plan_bonuses(campaign, prolific, "study1"))


def pay_in_vain(campaign, prolific, fake, fault):
    fake.faults["pay"] = [fault]
    plan = plan_bonuses(campaign, prolific, "study1")
    with client(timeout=1) as hasty, pytest.raises(PaymentError, match="may or may not"):
        pay_bonuses(campaign, hasty, plan)


@on_both
def test_money_moves_only_after_a_preview_and_its_total(cli, campaign, fake):
    fake.shows_bonuses = False
    command = ("prolific", "pay", campaign.folder, "study1")
    preview = cli(*command)
    assert "Bonuses: 0.42" in preview.out and "--confirm 0.56" in preview.out
    assert cli(*command, "--confirm", "0.42").status == 2
    assert not fake.received

    assert cli(*command, "--confirm", "0.56").status == 0
    assert "Nothing is owed" in cli(*command, "--confirm", "0.56").out
    assert fake.received == EARNED


@pytest.mark.parametrize(("typed", "received"), [("0.56", EARNED), ("", {}), ("y", {})])
def test_at_a_terminal_the_total_is_typed(cli, campaign, fake, monkeypatch, typed, received):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.prompt", lambda *_, **__: typed)
    cli("prolific", "pay", campaign.folder, "study1")
    assert fake.received == received


def test_later_work_and_parts_of_a_cent_are_paid_next_time(make, fake, prolific):
    campaign = make(documents(6), recruiting=RECRUITING, pay={"reading": 0.025})
    worker = take_part(campaign, fake, "a")
    pay(campaign, prolific)
    assert fake.received == {"a": 7}
    joining.start_sitting(campaign, worker, link("a", "second"))
    work(campaign, worker)
    pay(campaign, prolific)
    assert fake.received == {"a": 15}


def test_those_outside_the_study_are_named_and_not_paid(cli, campaign, fake):
    del fake.submissions[0]
    run = cli("prolific", "pay", campaign.folder, "study1", "--confirm", "0.32")
    assert "owed 0.18 USD" in run.err
    assert fake.received == {"b": 18, "c": 6}


def test_a_large_crowd_is_paid_in_batches_and_a_refusal_leaves_the_rest_owed(make, fake, prolific):
    campaign, fake.page_size = make(recruiting=RECRUITING), 200
    crowd = [joining.join(campaign, link(f"p{number}"))[0] for number in range(230)]
    with campaign.database.write() as db:
        for worker in crowd:
            workers.pay(db, worker.id, "survey", Decimal("0.06"), campaign.clock())
            fake.submit(worker.name)
    fake.faults["pay"], fake.shows_bonuses = [429, None, 400], False
    with pytest.warns(match="first 200"), pytest.raises(NoEffect):
        pay(campaign, prolific)
    assert len(fake.received) == 200
    pay(campaign, prolific)
    assert fake.received == {worker.name: 6 for worker in crowd}


@pytest.mark.parametrize("fault", ["lost", "lost 500"])
def test_a_payment_whose_answer_is_lost_is_never_repeated(cli, campaign, fake, prolific, fault):
    pay_in_vain(campaign, prolific, fake, fault)
    again = cli("prolific", "pay", campaign.folder, "study1", "--confirm", "0.56")
    assert again.status == 2 and "prolific settle" in again.err

    command = ("prolific", "settle", campaign.folder)
    assert "shows 3 of its 3" in cli(*command).out
    assert "as paid" in cli(*command, "--unpaid", 1).err
    assert cli(*command, "--paid", 2).status == 2
    assert cli(*command, "--paid", 1).status == 0
    assert "Every payout is settled" in cli(*command).out
    pay(campaign, prolific)
    assert (fake.received, fake.calls["pay"]) == (EARNED, 1)


@on_both
def test_a_payment_that_never_happened_is_owed_again_after_a_wait(campaign, fake, prolific):
    pay_in_vain(campaign, prolific, fake, "silence")
    unsettled = find_unsettled(campaign, prolific)
    with pytest.raises(PaymentError, match="on its way"):
        settle(campaign, unsettled, paid=False)
    campaign.clock.now += SETTLING_SECONDS
    settle(campaign, unsettled, paid=False)
    with pytest.raises(PaymentError, match="somebody else"):
        settle(campaign, unsettled, paid=True)
    pay(campaign, prolific)
    assert fake.received == EARNED


def test_of_a_payment_made_in_part_only_the_rest_is_owed(campaign, fake, prolific):
    def without_b():
        del fake.batches["batch1"]["b"]
        return "lost 500"

    pay_in_vain(campaign, prolific, fake, without_b)
    campaign.clock.now += SETTLING_SECONDS
    settle(campaign, find_unsettled(campaign, prolific), paid=False)
    fake.shows_bonuses = False
    pay(campaign, prolific)
    assert fake.received == EARNED


@on_both
def test_a_process_killed_while_paying_does_not_pay_again(cli, campaign, fake):
    def kill():
        process.kill()
        return "lost"

    fake.faults["pay"], fake.shows_bonuses = [kill], False
    command = ("prolific", "pay", str(campaign.folder), "study1", "--confirm", "0.56")
    process = subprocess.Popen([sys.executable, "-m", "crowdtally", *command])
    assert process.wait(120) not in (0, 2)
    assert "outcome was lost" in cli(*command).err
    assert cli("prolific", "settle", campaign.folder, "--paid", 1).status == 0
    assert "Nothing is owed" in cli(*command).out
    assert fake.received == EARNED


@on_both
def test_of_several_organisers_paying_at_once_one_pays(campaign, fake, prolific):
    def attempt(plan):
        with open_campaign(campaign.folder) as own, client() as connection:
            try:
                pay_bonuses(own, connection, plan)
            except PaymentError:
                return False
        return True

    plans = [plan_bonuses(campaign, prolific, "study1") for _ in range(5)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(attempt, plans[:4])) == 1
    assert not attempt(plans[4])
    assert fake.received == EARNED


def test_a_backup_from_before_a_payment_does_not_repeat_it(campaign, fake, prolific, tmp_path):
    backup.back_up(campaign, tmp_path / "backup.zip")
    pay(campaign, prolific)
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored")
    with open_campaign(tmp_path / "restored") as restored, pytest.warns(match="0.42 in bonuses"):
        pay(restored, prolific)
    assert fake.received == EARNED


def test_a_bonus_paid_on_the_site_still_counts_while_prolific_lags(campaign, fake, prolific):
    fake.submissions[0]["bonus_payments"] = [10]
    with pytest.warns(match="0.10 in bonuses"):
        pay(campaign, prolific)
    fake.submissions[0]["bonus_payments"] = [10]
    pay(campaign, prolific)
    assert fake.received == EARNED | {"a": 8}


def test_a_quote_in_other_units_stops_everything(campaign, fake, prolific):
    fake.quote = lambda body: (201, {"id": "batch", "amount": 4200, "total_amount": 5600})
    with pytest.raises(PaymentError, match=r"0\.42 to be 42\.00"):
        plan_bonuses(campaign, prolific, "study1")
