"""Every later version must open the campaigns that earlier ones stored.

`stored/0001.zip` is a backup, with its SQLite database at the first schema. Its workers and
readings are made up. Never write it again: a new schema gets a new file beside it.
"""

import zipfile
from decimal import Decimal
from pathlib import Path

from crowdtally.campaign.backup import restore
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import overview, survey_summary
from crowdtally.campaign.people import access, roster
from crowdtally.campaign.people.joining import worker_for
from tests.campaign.helpers import RIGHT, assert_counters_match_evidence, on_both, work

BACKUP = Path(__file__).parent / "stored" / "0001.zip"
TOKEN = "resume-token-of-bob"


def check(folder):
    with open_campaign(folder) as campaign:
        assert (overview(campaign).readings, overview(campaign).spent) == (7, Decimal("1.30"))
        assert [(w.name, w.group, w.status) for w in roster.list_workers(campaign).rows] == [
            ("ann", "expert", "active"),
            ("bob", "", "active"),
            ("cat", "", "failed"),
        ]
        assert access.invitations(campaign)[0].workers == 1
        assert survey_summary(campaign)[2].counts == [("baker", 2)]
        assert review.item_detail(campaign, 1).gold == RIGHT["spans"]
        assert len(work(campaign, worker_for(campaign, TOKEN))) == 3
        assert_counters_match_evidence(campaign)


def test_the_first_database_opens_and_work_goes_on(tmp_path):
    with zipfile.ZipFile(BACKUP) as zipped:
        zipped.extractall(tmp_path)
    check(tmp_path)


@on_both
def test_the_first_backup_restores(tmp_path, database_url):
    restore(BACKUP, tmp_path, database=database_url or "sqlite")
    check(tmp_path)
