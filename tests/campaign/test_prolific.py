"""Drafting a study, reading its submissions and approving them, against the stand-in."""

import tomllib
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest

from crowdtally.campaign.pay.prolific.review import review_study
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.recruiting import Recruiting
from crowdtally.campaign.work import path
from crowdtally.services.prolific import TOKEN_VARIABLE, URL_VARIABLE, NoEffect, Prolific
from crowdtally.services.prolific import ProlificError as Failure
from tests.campaign.fake_prolific import TOKEN
from tests.campaign.helpers import QUIZ, documents, on_both, work
from tests.campaign.prolific_helpers import RECRUITING, client, link, serving, take_part

DRAFT = ("--places", 30, "--reward", "4.35", "--minutes", 20)


@pytest.fixture(autouse=True)
def fake(monkeypatch):
    with serving(monkeypatch) as fake:
        yield fake


def test_a_draft_carries_the_link_the_codes_and_the_reward_in_cents(cli, make, fake):
    campaign = make(recruiting=RECRUITING, description="Mark <b>diseases</b>.")
    run = cli("prolific", "draft", campaign.folder, *DRAFT)
    study = fake.studies["study2"]
    assert (run.status, run.err) == (0, "")
    assert "study2" in run.out and "130.50 USD" in run.out
    assert study["external_study_url"] == (
        "https://crowd.example.org/?PROLIFIC_PID={{%PROLIFIC_PID%}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (study["reward"], study["total_available_places"]) == (435, 30)
    assert "&lt;b&gt;" in study["description"]
    actions = {code["code"]: code["actions"][0]["action"] for code in study["completion_codes"]}
    assert actions == {"DONE": "MANUALLY_REVIEW", "OUT": "REQUEST_RETURN", "NONE": "REQUEST_RETURN"}


def test_a_drafts_link_admits_workers_to_their_group(cli, make, fake):
    campaign = make(recruiting=RECRUITING | {"invitation_only": True}, groups={"novice": {}})
    assert cli("prolific", "draft", campaign.folder, *DRAFT, "--group", "novice").status == 0
    url = fake.studies["study2"]["external_study_url"].replace("{{%", "x").replace("%}}", "")
    query = dict(parse_qsl(urlsplit(url).query))
    assert joining.join(campaign, query, query["invitation"])[0].group == "novice"


def test_missing_settings_are_given_ready_to_paste(cli, make, fake):
    run = cli("prolific", "draft", make().folder, *DRAFT)
    pasted = Recruiting(**tomllib.loads(run.err.split("[recruiting]:\n")[1]))
    assert run.status == 2 and not fake.calls
    assert pasted.service == "prolific"
    assert len({pasted.finished.code, pasted.screened_out.code, pasted.no_work.code}) == 3


def test_a_draft_warns_of_a_low_reward_and_of_another_currency(cli, make, fake):
    fake.currency = "GBP"
    campaign = make(recruiting=RECRUITING | {"sitting_minutes": 30})
    run = cli("prolific", "draft", campaign.folder, "--places", 1, "--reward", "2")
    assert "4.00 USD an hour" in run.err and "pays in GBP" in run.err
    assert cli("prolific", "pay", campaign.folder, "study2").status == 2


@pytest.mark.parametrize(("own", "presented", "status"), [("USD", "GBP", 2), ("GBP", "USD", 0)])
def test_the_presented_currency_is_the_one_that_counts(cli, make, fake, own, presented, status):
    fake.currency, fake.studies["study1"]["presentment_currency_code"] = own, presented
    assert cli("prolific", "pay", make(recruiting=RECRUITING).folder, "study1").status == status


@pytest.mark.parametrize("reward", ["4,50", "-1", "NaN", "1e3", "0.005", ""])
def test_an_unclear_reward_is_refused(cli, make, fake, reward):
    folder = make(recruiting=RECRUITING).folder
    run = cli("prolific", "draft", folder, "--places", 1, "--minutes", 5, "--reward", reward)
    assert run.status == 2 and not fake.calls


def test_a_draft_whose_answer_is_lost_is_not_made_again(cli, make, fake):
    fake.faults["create_study"] = ["lost 500"]
    run = cli("prolific", "draft", make(recruiting=RECRUITING).folder, *DRAFT)
    assert run.status == 2 and "may exist" in run.err
    assert fake.calls["create_study"] == 1


def test_every_page_is_read_through_429s_failures_and_time_outs(fake):
    for number in range(7):
        fake.submit(f"p{number}", seconds=None)
    fake.faults["list_submissions"], fake.retry_after = [None, 429, 503, "silence"], "7"
    waits = []
    with Prolific(timeout=1, sleep=waits.append) as prolific:
        found = prolific.submissions("study1")
    assert [submission.participant_id for submission in found] == [f"p{n}" for n in range(7)]
    assert waits[:3] == [7, 2, 4]


@pytest.mark.parametrize("count", [0, 4, 5])
def test_pages_without_links_are_read_by_number(fake, count):
    fake.links_to = None
    for number in range(count):
        fake.submit(f"p{number}")
    fake.submit("other", study_id="study2")
    with client() as prolific:
        assert len(prolific.submissions("study1")) == count


def test_a_link_never_takes_the_token_to_another_host(fake, monkeypatch):
    for number in range(5):
        fake.submit(f"p{number}")
    with client() as prolific, serving(monkeypatch) as other:
        fake.links_to = other.url
        assert len(prolific.submissions("study1")) == 5
    assert not other.calls


def test_retrying_ends(fake):
    fake.faults["get_study"] = [429] * 50
    with client() as prolific, pytest.raises(NoEffect, match="429"):
        prolific.study("study1")
    assert fake.calls["get_study"] == 6


def test_a_list_that_stops_short_is_an_error(fake):
    fake.submit("a")
    fake.list_submissions = lambda *_: (200, {"results": fake.submissions, "meta": {"count": 3}})
    with client() as prolific, pytest.raises(Failure, match="1 of 3"):
        prolific.submissions("study1")


def test_an_unexpected_answer_is_an_error(fake):
    fake.submit("a,999\nb")
    with client() as prolific, pytest.raises(Failure, match="not as expected"):
        prolific.submissions("study1")


@pytest.mark.parametrize("token", ["wrong-secret", "wrong secret", "wrong-secrét", ""])
def test_a_bad_token_is_never_shown(cli, make, monkeypatch, token):
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    run = cli("prolific", "status", make(recruiting=RECRUITING).folder, "study1")
    assert run.status == 2 and TOKEN_VARIABLE in run.err
    assert "secr" not in run.out + run.err


def test_an_unusable_address_or_study_is_refused_before_any_request(cli, make, fake, monkeypatch):
    folder = make(recruiting=RECRUITING).folder
    assert "not a study's id" in cli("prolific", "status", folder, "study1/submissions").err
    for address in ("", fake.url.replace("http", "ftp")):
        monkeypatch.setenv(URL_VARIABLE, address)
        assert URL_VARIABLE in cli("prolific", "status", folder, "study1").err
    assert not fake.calls


@on_both
def test_only_finished_work_is_approved_and_only_after_confirmation(cli, make, fake):
    campaign = make(documents(9), recruiting=RECRUITING)
    take_part(campaign, fake, "done")
    take_part(campaign, fake, "returned", status="RETURNED")
    take_part(campaign, fake, "midway", limit=1)
    take_part(campaign, fake, "borrowed", id="another")
    roster.block(campaign, take_part(campaign, fake, "blocked", limit=2).id)
    take_part(campaign, fake, "also-done")
    joining.stop_sitting(campaign, take_part(campaign, fake, "idle", limit=0))
    fake.submit("stranger")
    command = ("prolific", "approve", campaign.folder, "study1")

    preview = cli(*command)
    assert preview.status == 0 and "--confirm 8.00" in preview.out
    assert "borrowed came under another submission" in preview.out
    assert "blocked was blocked" in preview.out
    assert "midway has not finished" in preview.out
    assert cli(*command, "--confirm", "12.00").status == 2
    assert not fake.calls["approve"]

    assert cli(*command, "--confirm", "8.00").status == 0
    assert "nothing to approve" in cli(*command, "--confirm", "8.00").out
    assert fake.rewards == {"done": 1, "also-done": 1}
    assert not any(TOKEN.encode() in file.read_bytes() for file in campaign.folder.iterdir())


@pytest.mark.parametrize(
    ("fields", "concern"),
    [
        ({"return_requested": "2027-01-05T10:00:00Z"}, "has been asked to return it"),
        ({"study_code": "OUT"}, "gave the wrong completion code, 'OUT'"),
        ({"study_code": "NOCODE"}, "gave no completion code"),
        ({"study_code": None}, "gave no completion code"),
        ({"status": "TIMED-OUT", "study_code": "GUESS"}, "gave the wrong completion code"),
        ({"status": "TIMED-OUT", "limit": 1}, "has not finished the sitting"),
    ],
)
def test_a_doubtful_submission_is_listed_and_left_alone(cli, make, fake, fields, concern):
    campaign = make(recruiting=RECRUITING)
    take_part(campaign, fake, "done")
    take_part(campaign, fake, "odd", **fields)
    run = cli("prolific", "approve", campaign.folder, "study1", "--confirm", "4.00")
    assert f"odd {concern}" in run.out
    assert fake.rewards == {"done": 1}


@on_both
def test_a_block_after_the_sitting_stops_approval_until_it_is_lifted(cli, make, fake):
    campaign = make(recruiting=RECRUITING)
    worker = take_part(campaign, fake, "a")
    roster.block(campaign, worker.id)
    command = ("prolific", "approve", campaign.folder, "study1", "--confirm", "4.00")
    assert "a was blocked" in cli(*command).out
    assert not fake.rewards
    roster.unblock(campaign, worker.id)
    cli(*command)
    assert fake.rewards == {"a": 1}


def test_an_earlier_studys_own_code_still_counts(cli, make, fake):
    fake.studies["study1"]["completion_codes"] = [{"code": "OLD", "code_type": "COMPLETED"}]
    campaign = make(recruiting=RECRUITING)
    take_part(campaign, fake, "a", study_code="OLD")
    cli("prolific", "approve", campaign.folder, "study1", "--confirm", "4.00")
    assert fake.rewards == {"a": 1}


def test_finished_work_that_timed_out_is_paid(cli, make, fake):
    campaign, late = make(recruiting=RECRUITING), {"status": "TIMED-OUT", "study_code": None}
    take_part(campaign, fake, "a", **late)
    take_part(campaign, fake, "b", **late)
    take_part(campaign, fake, "left", limit=0, **late)
    command = ("prolific", "approve", campaign.folder, "study1")
    preview = cli(*command).out
    assert preview.count("timed-out") == 2 and "left" not in preview

    fake.faults["transition"] = [400]
    run = cli(*command, "--confirm", "8.00")
    assert "Approved: 1." in run.out and "submission of a is not approved" in run.err
    cli(*command, "--confirm", "4.00")
    cli("prolific", "pay", campaign.folder, "study1", "--confirm", "0.48")
    assert (fake.rewards, fake.received) == ({"a": 1, "b": 1}, {"a": 18, "b": 18})


def test_the_quiz_has_two_tries_and_then_the_screened_out_code(make, fake):
    campaign = make(recruiting=RECRUITING, quiz={"questions": QUIZ})
    worker = take_part(campaign, fake, "a")
    assert [path.answer_quiz(campaign, worker, [False] * 5).tries_left for _ in "12"] == [1, 0]
    assert path.next_step(campaign, worker).redirect.endswith("complete?cc=OUT")
    with client() as prolific:
        assert review_study(campaign, prolific, "study1").flagged[0].concern == "failed the quiz"


@on_both
def test_each_submission_gets_the_work_of_its_own_sitting(make, fake):
    campaign = make(documents(5), recruiting=RECRUITING)
    worker = take_part(campaign, fake, "a")
    campaign.clock.now += 60
    joining.start_sitting(campaign, worker, link("a", "second"))
    work(campaign, worker)
    fake.submit("a", id="second")
    with client() as prolific:
        matches = review_study(campaign, prolific, "study1").approvable
    assert [(m.readings, m.earned) for m in matches] == [(3, Decimal("0.18")), (2, Decimal("0.12"))]


@pytest.mark.parametrize(
    ("seconds", "shown", "warning"),
    [
        (1200, "12.00 USD, or 12.54", ""),
        (1850, "7.78 USD, or 8.13", "reward alone is 7.78"),
        (3600, "4.00 USD, or 4.18", "Pay is 4.18 USD"),
    ],
)
def test_hourly_pay_is_measured_at_the_median_time(cli, make, fake, seconds, shown, warning):
    campaign = make(recruiting=RECRUITING)
    for name, time in (("quick", 10), ("middle", seconds), ("slow", 90_000)):
        take_part(campaign, fake, name, seconds=time)
    run = cli("prolific", "status", campaign.folder, "study1")
    assert shown in run.out
    assert warning in run.err if warning else not run.err
