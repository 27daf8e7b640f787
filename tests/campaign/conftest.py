"""Campaigns to test, on SQLite and on a real PostgreSQL."""

import itertools
import shutil
from random import Random

import pytest
import tomlkit

from crowdtally.campaign.folder import DATABASE_FILE, open_campaign
from crowdtally.campaign.settings_changes import quota
from crowdtally.store import items as stored_items
from crowdtally.store.database import Database
from tests.campaign.helpers import Clock, documents


@pytest.fixture
def database_url(request):
    """Empty, for SQLite, unless the test is marked `on_both`."""
    wanted = getattr(request, "param", "sqlite")
    return request.getfixturevalue("postgres")() if wanted == "postgresql" else ""


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """A SQLite file with its tables, since a copy is much quicker than the migrations."""
    path = tmp_path_factory.mktemp("empty") / DATABASE_FILE
    Database(path).close()
    return path


@pytest.fixture
def make(tmp_path, database_url, empty_database):
    """Open a campaign with these items and settings. It has no quiz or survey unless asked."""
    opened, numbers = [], itertools.count()

    def make(items=None, **settings):
        folder = tmp_path / f"campaign{next(numbers)}"
        folder.mkdir()
        task = {} if "questions" in settings else {"labels": ["Disease"]}
        usual = {"title": "Test", "survey": {"enabled": False}, "database": {"url": database_url}}
        (folder / "campaign.toml").write_text(tomlkit.dumps(usual | task | settings))
        if not database_url:
            shutil.copy(empty_database, folder)
        campaign = open_campaign(folder)
        opened.append(campaign)
        campaign.clock, campaign.random, campaign.secret = Clock(), Random(0), "fixed"
        with campaign.database.write() as db:
            new = documents() if items is None else items
            stored_items.add(db, new, quota(campaign.settings), campaign.random)
        return campaign

    yield make
    for campaign in opened:
        campaign.close()
