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
from crowdtally.campaign.pay.prolific.unrecorded import Answers
from crowdtally.campaign.people import joining, roster
from crowdtally.services.prolific import NoEffect
from crowdtally.store import workers
from tests.campaign.helpers import documents, on_both, work
from tests.campaign.prolific_helpers import (
    RECRUITING,
    client,
    confirmation,
    link,
    serving,
    take_part,
)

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


@pytest.fixture
def run_pay(cli, campaign):
    def run(*options, folder=campaign.folder, study="study1"):
        return cli("prolific", "pay", folder, study, *options)

    return run


@pytest.fixture
def answer(run_pay):
    """Preview these answers, check the total, and confirm it with its check code."""

    def run(*options, total, **where):
        confirm = confirmation(run_pay(*options, **where))
        assert confirm.startswith(f"{total}/")
        return run_pay(*options, "--confirm", confirm, **where)

    return run


def restored_from_before_payment(campaign, prolific, place):
    backup.back_up(campaign, place / "backup.zip")
    pay(campaign, prolific)
    backup.restore(place / "backup.zip", place / "restored")
    return place / "restored"


@pytest.mark.parametrize("said", [None, {}, {"bonus_payments": None}])
def test_a_backup_from_before_a_payment_does_not_repeat_it(
    campaign, fake, prolific, run_pay, answer, tmp_path, said
):
    folder = restored_from_before_payment(campaign, prolific, tmp_path)
    fake.says_of_bonuses = said
    asked = run_pay("--confirm", "0.56", folder=folder)
    assert asked.status == 2 and "--already-paid" in asked.err
    assert asked.out.count("unknown") == (0 if said is None else 3)

    assert "--confirm 0.00" in run_pay("--already-paid", "all", folder=folder).out
    assert run_pay(folder=folder).status == 2
    assert "Recorded" in answer("--already-paid", "all", total="0.00", folder=folder).out
    assert "Nothing is owed" in run_pay(folder=folder).out
    assert fake.received == EARNED


def test_a_restored_campaign_asks_about_pay_that_went_through_another_study(
    campaign, fake, prolific, run_pay, tmp_path
):
    fake.studies["study2"] = fake.studies["study1"] | {"id": "study2"}
    worker = take_part(campaign, fake, "d")
    joining.start_sitting(campaign, worker, link("d", "second", "study2"))
    fake.submit("d", id="second", study_id="study2")
    folder = restored_from_before_payment(campaign, prolific, tmp_path)
    asked = run_pay("--confirm", "0.24", folder=folder, study="study2")
    assert asked.status == 2 and "study1" in asked.out
    assert fake.received["d"] == 18


@pytest.mark.parametrize("study", ["unheard", "not/an/id"])
def test_a_study_that_cannot_be_read_is_asked_about(campaign, fake, run_pay, study):
    worker = take_part(campaign, fake, "d")
    joining.start_sitting(campaign, worker, link("d", "second", study))
    assert "unknown" in run_pay().out
    run_pay("--still-owed", "d", "--confirm", "0.80")
    assert fake.received == EARNED | {"d": 18}


@pytest.mark.parametrize("said", [{}, {"bonus_payments": None}])
def test_unknown_bonuses_are_paid_once_on_the_organisers_word(fake, run_pay, answer, said):
    fake.says_of_bonuses = said
    assert run_pay("--confirm", "0.56").status == 2
    assert run_pay("--still-owed", "a", "--confirm", "0.56").out.count("unknown") == 2
    assert not fake.received
    answer("--still-owed", "all", "--already-paid", "b", total="0.32")
    assert "Nothing is owed" in run_pay("--still-owed", "all", "--confirm", "0.32").out
    assert fake.received == {"a": 18, "c": 6}


@on_both
def test_a_top_up_leaves_pay_owed_and_is_asked_about_once(campaign, fake, run_pay, answer):
    worker = take_part(campaign, fake, "d")
    fake.find("s-d")["bonus_payments"] = [100]
    asked = run_pay("--confirm", "0.56")
    assert asked.status == 2 and "1.00" in asked.out
    answer("--still-owed", "d", total="0.80")
    assert fake.received == EARNED | {"d": 18}

    joining.start_sitting(campaign, worker, link("d", "second"))
    work(campaign, worker)
    run_pay("--confirm", "0.24")
    assert fake.received == EARNED | {"d": 36}


def test_pay_sent_on_the_site_still_counts_while_prolific_lags(campaign, fake, prolific, answer):
    fake.submissions[0]["bonus_payments"] = [10]
    answer("--already-paid", "a", total="0.43")
    fake.submissions[0]["bonus_payments"] = [10]
    pay(campaign, prolific)
    assert fake.received == EARNED | {"a": 8}


def test_a_bonus_above_what_was_owed_does_not_pay_for_later_work(campaign, fake, run_pay, answer):
    worker = take_part(campaign, fake, "d")
    fake.find("s-d")["bonus_payments"] = [100]
    answer("--already-paid", "d", total="0.56")
    joining.start_sitting(campaign, worker, link("d", "second"))
    work(campaign, worker)
    run_pay("--confirm", "0.24")
    assert fake.received == EARNED | {"d": 18}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--still-owed", "a", "--already-paid", "a"), "cannot be both"),
        (("--still-owed", "all", "--already-paid", "typo"), "no question about typo"),
    ],
)
def test_an_unclear_answer_moves_no_money(fake, run_pay, options, words):
    fake.submissions[0]["bonus_payments"] = [10]
    assert words in run_pay(*options, "--confirm", "0.56").err
    assert not fake.received


def test_work_since_the_preview_is_not_recorded_as_paid(campaign, fake, run_pay):
    worker, fake.says_of_bonuses = take_part(campaign, fake, "d", limit=1), {}
    answers = ("--already-paid", "d", "--still-owed", "all")
    previewed = confirmation(run_pay(*answers))
    work(campaign, worker)
    for confirm in (previewed, "0.56"):
        assert "check code" in run_pay(*answers, "--confirm", confirm).err
    run_pay("--still-owed", "all", "--confirm", "0.80")
    assert fake.received == EARNED | {"d": 18}


def test_a_bonus_since_the_preview_is_not_taken_for_a_top_up(fake, run_pay):
    fake.find("s-a")["bonus_payments"] = [100]
    previewed = confirmation(run_pay("--still-owed", "all"))
    fake.find("s-b")["bonus_payments"] = [18]
    assert "check code" in run_pay("--still-owed", "all", "--confirm", previewed).err
    assert not fake.received


def test_at_a_terminal_the_total_alone_confirms_answers(fake, run_pay, monkeypatch):
    fake.find("s-a")["bonus_payments"] = [18]
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.prompt", lambda *_, **__: "0.32")
    run_pay("--already-paid", "a")
    assert fake.received == {"b": 18, "c": 6}


def test_a_bonus_that_is_shown_does_not_answer_for_unknown_ones(campaign, fake, run_pay, answer):
    worker = take_part(campaign, fake, "d")
    fake.find("s-d")["bonus_payments"] = [18]
    joining.start_sitting(campaign, worker, link("d", "second", "unheard"))
    work(campaign, worker)
    assert "the other 0.18 USD" in answer("--already-paid", "d", total="0.56").err
    assert fake.received == EARNED
    assert "unknown" in run_pay("--confirm", "0.24").out
    run_pay("--still-owed", "d", "--confirm", "0.24")
    assert fake.received == EARNED | {"d": 18}


def test_an_answer_is_recorded_once(campaign, fake, prolific):
    fake.submissions[0]["bonus_payments"] = [10]
    plan = plan_bonuses(campaign, prolific, "study1", Answers(still_owed=["a"]))
    fake.faults["pay"] = [400]
    with pytest.raises(NoEffect):
        pay_bonuses(campaign, prolific, plan)
    with pytest.raises(PaymentError, match="since the preview"):
        pay_bonuses(campaign, prolific, plan)
    pay(campaign, prolific)
    assert fake.received == EARNED


def test_a_lost_payout_that_prolific_is_silent_on_is_unknown(
    cli, campaign, fake, prolific, run_pay
):
    pay_in_vain(campaign, prolific, fake, "lost 500")
    fake.says_of_bonuses = {"bonus_payments": None}
    assert "leaves 3 unknown" in cli("prolific", "settle", campaign.folder).out
    campaign.clock.now += SETTLING_SECONDS
    settle(campaign, find_unsettled(campaign, prolific), paid=False)
    assert run_pay("--confirm", "0.56").status == 2
    assert fake.received == EARNED


def test_a_top_up_does_not_pass_for_a_lost_payout(campaign, fake, prolific, answer):
    pay_in_vain(campaign, prolific, fake, 500)
    fake.submissions[0]["bonus_payments"] = [100]
    campaign.clock.now += SETTLING_SECONDS
    settle(campaign, find_unsettled(campaign, prolific), paid=False)
    answer("--still-owed", "a", total="0.56")
    assert fake.received == EARNED


def test_a_quote_in_other_units_stops_everything(campaign, fake, prolific):
    fake.quote = lambda body: (201, {"id": "batch", "amount": 4200, "total_amount": 5600})
    with pytest.raises(PaymentError, match=r"0\.42 to be 42\.00"):
        plan_bonuses(campaign, prolific, "study1")
