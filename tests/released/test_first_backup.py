"""The earliest backup, `0001.zip`, opens as a folder and restores, and work goes on."""

from decimal import Decimal

import pytest

from tests.campaign.helpers import assert_counters_match_evidence
from tests.released.files import CAMPAIGNS, unzip
from tests.released.internals import invitations, open_campaign
from tests.released.product import Worker, export, run, serving

BACKUP = CAMPAIGNS / "0001.zip"
TOKEN = "resume-token-of-bob"


def check(folder, out):
    files = export(folder, out)
    assert len(files["readings.csv"]) == 7
    assert sum(Decimal(row["amount"]) for row in files["ledger.csv"]) == Decimal("1.30")
    assert [(row["worker"], row["group"], row["status"]) for row in files["roster.csv"]] == [
        ("ann", "expert", "active"),
        ("bob", "", "active"),
        ("cat", "", "failed"),
    ]
    assert [r["answer"] for r in files["survey.csv"] if r["question"] == "occupation"] == [
        "Baker"
    ] * 2
    assert {(r["start"], r["end"], r["label"]) for r in files["gold.csv"]} == {
        ("0", "6", "Disease")
    }
    with serving(folder) as browser:
        bob = Worker(browser, TOKEN)
        before = bob.get("/next")["progress"]["readings"]
        while (step := bob.get("/next"))["stage"] == "reading":
            bob.post(f"/readings/{step['lease']}", spans=[{"start": 0, "end": 6}])
    assert step["progress"]["readings"] >= before + 3
    paid = [Decimal(r["amount"]) for r in export(folder, out)["ledger.csv"] if r["worker"] == "bob"]
    assert Decimal(step["progress"]["earned"]) == sum(paid)
    with open_campaign(folder) as campaign:
        assert invitations(campaign)[0].workers == 1
        assert_counters_match_evidence(campaign)


def test_the_first_database_opens_and_work_goes_on(tmp_path):
    check(unzip(BACKUP, tmp_path / "campaign"), tmp_path / "export")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_first_backup_restores(database, tmp_path, request):
    place = database if database == "sqlite" else request.getfixturevalue("postgres")()
    run("restore", BACKUP, tmp_path / "campaign", "--database", place)
    check(tmp_path / "campaign", tmp_path / "export")
