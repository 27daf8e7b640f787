"""A campaign's folder: its settings, its words for workers, and its database."""

import os
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Self

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import check_settings, follow_settings
from crowdtally.campaign.settings_file import parse_settings, read_text
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.store import state
from crowdtally.store.database import Database, Transaction

if TYPE_CHECKING:
    from crowdtally.campaign.fitting.matching import Matcher

SETTINGS_FILE = "campaign.toml"
PAGE_FILES = {"instructions": "instructions.md", "consent": "consent.md"}
DATABASE_FILE = "campaign.db"
ASK_FILE, CORPUS_FILE = "ask.json", "corpus.jsonl"
"""What `ask` adds, by which the campaign's answers are applied to its corpus."""
URL_VARIABLE = "CROWDTALLY_DATABASE_URL"


@dataclass
class Campaign:
    """An open campaign, which threads may share. `reloading.reload` has it follow its files.

    Attributes:
        secret: Signs cookies, and decides where each worker's hidden gold falls.
        clock: Gives the time in Unix seconds.
        matcher: The last fit's way to choose among doubtful items for a particular worker.
        awaits_fit: Set by a request that has no work until the next fit.
        settings_text: The text that the settings were read from.
        settings_problem: Why an edit to the files is not in use, if there is such an edit.
        stamp: What `stamp_of` gave before the files were read.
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
    awaits_fit: threading.Event = field(default_factory=threading.Event, repr=False)
    settings_text: str = field(default="", repr=False)
    settings_problem: str = ""
    stamp: object = field(default=None, repr=False)

    @property
    def is_set_up(self) -> bool:
        """Whether it has settings of its own. One that `serve` has just started has none."""
        return bool(self.settings_text)

    def settings_in_force(self, db: Transaction) -> Settings:
        """Its settings, or newer ones that another thread or process has accepted since.

        Whatever stores an answer checks it against these, in the same transaction.
        """
        text = state.settings_text(db)
        if text is None or text == self.settings_text:
            return self.settings
        return parse_settings(text, self.folder / SETTINGS_FILE)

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
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise InputError(
            f"This is not a campaign: it has no {SETTINGS_FILE}.",
            "Give a campaign's folder. To make one, give a new folder to `crowdtally serve` or "
            "`crowdtally init`.",
            source=folder,
        )
    stamp, text = stamp_of(folder), read_text(path)
    settings = parse_settings(text, path)
    instructions, consent = (read_page(folder, page) for page in PAGE_FILES)
    opened = Database(database or database_of(folder, settings))
    try:
        with opened.write() as db:
            if not state.exists(db):
                state.create(db, secrets.token_urlsafe(32))
            if stamp != stamp_of(folder):  # A form was saved while this waited for its turn.
                settings = parse_settings(text := read_text(path), path)
            check_settings(db, settings, path, strict=False)
            if follow:
                follow_settings(db, settings, text)
            secret = state.get(db).secret
    except BaseException:
        opened.close()
        raise
    return Campaign(
        folder, settings, instructions, consent, opened, secret, settings_text=text, stamp=stamp
    )


def read_page(folder: Path, page: str) -> str:
    """The instructions or the consent, of which a campaign may have none."""
    path = folder / PAGE_FILES[page]
    return read_text(path) if path.exists() else ""


def stamp_of(folder: Path) -> object:
    """Something that differs after any edit to the settings or the pages."""
    stamps: list[object] = []
    for name in (SETTINGS_FILE, *PAGE_FILES.values()):
        try:
            status = os.stat(f"{folder}/{name}")  # noqa: PTH116 - A Path would treble the cost.
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def database_of(folder: Path, settings: Settings) -> Path | str:
    """Where a campaign keeps its records: by the environment, the settings, or in its folder."""
    return os.environ.get(URL_VARIABLE) or settings.database.url or folder / DATABASE_FILE
