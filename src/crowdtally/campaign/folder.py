"""A campaign's folder: its settings, its words for workers, and its database."""

import os
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Self

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import check_settings, follow_settings
from crowdtally.campaign.settings_file import read_settings, read_text
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.store import state
from crowdtally.store.database import Database

if TYPE_CHECKING:
    from crowdtally.campaign.fitting.matching import Matcher

SETTINGS_FILE = "campaign.toml"
DATABASE_FILE = "campaign.db"
URL_VARIABLE = "CROWDTALLY_DATABASE_URL"


@dataclass
class Campaign:
    """An open campaign, which threads may share.

    Attributes:
        secret: Signs cookies, and decides where each worker's hidden gold falls.
        clock: Gives the time in Unix seconds.
        matcher: The last fit's way to choose among doubtful items for a particular worker.
    """

    folder: Path
    settings: Settings
    instructions: str
    consent: str
    database: Database
    secret: str = field(repr=False)
    clock: Callable[[], float] = time.time
    random: Random = field(default_factory=Random, repr=False)
    matcher: "Matcher | None" = None

    def close(self) -> None:
        """Close the database."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_campaign(
    folder: StrPath, *, database: Path | str | None = None, follow: bool = True
) -> Campaign:
    """Open a campaign, and bring its database in line with its settings.

    Args:
        folder: The folder that holds `campaign.toml`.
        database: A SQLite file or PostgreSQL URL to use in place of the campaign's own.
        follow: False leaves the database as it is, so that a command that only reads it cannot
            pass edited settings on to a running server.
    """
    folder = Path(folder).absolute()
    if not (folder / SETTINGS_FILE).is_file():
        raise InputError(
            f"This is not a campaign: it has no {SETTINGS_FILE}.",
            "Give a campaign's folder, or make one with `crowdtally init`.",
            source=folder,
        )
    settings = read_settings(folder / SETTINGS_FILE)
    instructions, consent = (
        read_text(path) if path.exists() else ""
        for path in (folder / "instructions.md", folder / "consent.md")
    )
    opened = Database(database or database_of(folder, settings))
    try:
        with opened.write() as db:
            if not state.exists(db):
                state.create(db, secrets.token_urlsafe(32))
            check_settings(db, settings, folder / SETTINGS_FILE)
            if follow:
                follow_settings(db, settings, folder / SETTINGS_FILE)
            secret = state.get(db).secret
    except BaseException:
        opened.close()
        raise
    return Campaign(folder, settings, instructions, consent, opened, secret)


def database_of(folder: Path, settings: Settings) -> Path | str:
    """Where a campaign keeps its records: by the environment, the settings, or in its folder."""
    return os.environ.get(URL_VARIABLE) or settings.database.url or folder / DATABASE_FILE
