"""Campaigns to test, on SQLite and on a real PostgreSQL."""

import itertools
from random import Random

import pytest
import tomlkit
from sqlalchemy import make_url

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.settings_changes import quota
from crowdtally.store import items as stored_items
from crowdtally.store.database import Database
from tests.campaign.helpers import Clock, documents


@pytest.fixture
def database_url(request):
    """Empty, for SQLite, unless the test is marked `on_both`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return ""
    return request.getfixturevalue("postgres")(request.getfixturevalue("migrated_template"))


@pytest.fixture(scope="session")
def migrated_template(postgres):
    """The name of a PostgreSQL database with its tables, since a copy is quicker than migrating."""
    url = postgres()
    Database(url).close()
    return make_url(url).database


@pytest.fixture
def make(tmp_path, database_url):
    """Open a campaign with these items and settings. It has no quiz or survey unless asked."""
    opened, numbers = [], itertools.count()

    def make(items=None, **settings):
        folder = tmp_path / f"campaign{next(numbers)}"
        folder.mkdir()
        task = {} if "questions" in settings else {"labels": ["Disease"]}
        usual = {"title": "Test", "survey": {"enabled": False}, "database": {"url": database_url}}
        (folder / "campaign.toml").write_text(tomlkit.dumps(usual | task | settings))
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
