"""A restored campaign finds pay that went through a study of which its backup knew nothing."""

import pytest

from crowdtally.campaign import backup
from crowdtally.campaign.people import joining
from tests.campaign.fake_prolific import COMPLETED_AT
from tests.campaign.helpers import documents, work
from tests.campaign.prolific_helpers import RECRUITING, confirmation, link, serving, take_part

HERE = {"external_study_url": "https://crowd.example.org/?PROLIFIC_PID=x"}
ELSEWHERE = {"external_study_url": "https://other.example.org/"}
MOVED = ELSEWHERE | {"completion_codes": [{"code": "DONE", "code_type": "COMPLETED"}]}


@pytest.fixture(autouse=True)
def fake(monkeypatch):
    with serving(monkeypatch) as fake:
        yield fake


@pytest.fixture
def campaign(make, fake, cli, tmp_path):
    """A worker earns 0.18 before the backup and 0.18 after it, and study2 pays them both."""
    campaign = make(documents(9), recruiting=RECRUITING)
    campaign.clock.now = COMPLETED_AT.timestamp()
    worker = take_part(campaign, fake, "a")
    backup.back_up(campaign, tmp_path / "backup.zip")
    add_study(fake, "unrelated", ELSEWHERE, bonus_payments=[500])
    add_study(fake, "last_year", HERE, bonus_payments=[500], started_at="2026-01-04T12:00:00Z")
    add_study(fake, "study2", HERE)
    joining.start_sitting(campaign, worker, link("a", "s-study2", "study2"))
    work(campaign, worker)
    cli("prolific", "pay", campaign.folder, "study2", "--confirm", "0.48")
    assert fake.received == {"a": 36}
    return campaign


@pytest.fixture
def pay_restored(campaign, cli, tmp_path):
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", database="sqlite")
    return lambda *options: cli("prolific", "pay", tmp_path / "restored", "study1", *options)


def add_study(fake, study, fields, **submission):
    fake.studies[study] = fake.studies["study1"] | {"id": study} | fields
    fake.submit("a", id=f"s-{study}", study_id=study, **submission)


@pytest.mark.parametrize("fields", [HERE, MOVED, {"external_study_url": None}])
def test_pay_through_a_later_study_is_not_repeated(fake, pay_restored, fields):
    fake.studies["study2"] |= fields
    asked = pay_restored("--confirm", "0.24")
    assert [line.split() for line in asked.out.splitlines()[1:]] == [
        ["a", "study2", "0.18", "0.36"]
    ]
    confirm = confirmation(pay_restored("--already-paid", "a"))
    pay_restored("--already-paid", "a", "--confirm", confirm)
    assert "Nothing is owed" in pay_restored().out
    assert fake.received == {"a": 36}


def test_a_campaign_restored_onto_postgresql_asks_too(campaign, fake, cli, postgres, tmp_path):
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", database=postgres())
    asked = cli("prolific", "pay", tmp_path / "restored", "study1", "--confirm", "0.24")
    assert "study2" in asked.out and fake.received == {"a": 36}


def test_a_list_that_is_refused_leaves_the_question_to_the_organiser(fake, pay_restored):
    fake.faults["list_studies"] = [403, 403]
    asked = pay_restored("--confirm", "0.24")
    assert "unknown" in asked.out and fake.received == {"a": 36}
    assert confirmation(pay_restored("--still-owed", "a")) == "0.24"


def test_a_listed_study_that_cannot_be_read_is_asked_about(fake, pay_restored):
    listed = [{"id": "study1"}, {"id": "hidden"}]
    fake.list_studies = lambda query: (200, {"results": listed})
    asked = pay_restored("--confirm", "0.24")
    assert "hidden" in asked.out and fake.received == {"a": 36}


def test_a_campaign_that_was_not_restored_reads_no_list(campaign, fake):
    assert not fake.calls["list_studies"]
