"""Taking up edits to a campaign's files while it is open.

The first process to see an edit of the settings checks it and puts it in force, in one write
transaction. The database keeps the text that was last accepted, so every process goes by the same
settings even while the file is broken.
"""

import logging
from copy import copy
from dataclasses import replace
from pathlib import Path

from crowdtally import notices
from crowdtally.campaign.folder import (
    PAGE_FILES,
    SETTINGS_FILE,
    Campaign,
    database_of,
    read_page,
    stamp_of,
)
from crowdtally.campaign.settings_changes import check_settings, follow_settings
from crowdtally.campaign.settings_file import parse_settings, read_text
from crowdtally.errors import InputError, located
from crowdtally.store import state
from crowdtally.store.database import Transaction

_RELOADED = ("settings", "settings_text", "settings_problem", "stamp", *PAGE_FILES)

_log = logging.getLogger(__name__)


def is_edited(campaign: Campaign) -> bool:
    """Whether its files have changed since they were read. It is quick enough for every request."""
    return stamp_of(campaign.folder) != campaign.stamp


def reload(campaign: Campaign) -> None:
    """Bring a campaign up to date, in one step. A thread that needs a steady view takes a copy."""
    if not is_edited(campaign):
        with campaign.database.read() as db:
            if state.settings_text(db) in (None, campaign.settings_text):
                return
    with notices.listening(_log.warning), campaign.database.write() as db:
        now = as_edited(campaign, db)
    if now.settings_problem not in ("", campaign.settings_problem):
        _log.warning("%s", now.settings_problem)
    news = {name: getattr(now, name) for name in _RELOADED}
    if now.settings_text != campaign.settings_text:
        news["matcher"] = None
    vars(campaign).update(news)


def as_edited(campaign: Campaign, db: Transaction) -> Campaign:
    """A copy that follows the files. For one that cannot be used, it keeps the last good text."""
    now = copy(campaign)
    now.stamp, now.settings_problem = stamp_of(now.folder), ""
    for page in PAGE_FILES:
        try:
            setattr(now, page, read_page(now.folder, page))
        except InputError as error:
            now.settings_problem = _told(error)
    try:
        # A file that nobody has touched may be another machine's older copy, and must not win.
        if now.stamp != campaign.stamp or campaign.settings_problem:
            _accept_settings(now, db)
    except InputError as error:
        now.settings_problem = _told(error)
    text = state.settings_text(db) or ""
    return replace(now, settings=now.settings_in_force(db), settings_text=text)


def _accept_settings(campaign: Campaign, db: Transaction) -> None:
    path, accepted = campaign.folder / SETTINGS_FILE, state.settings_text(db)
    if (accepted is None and not path.exists()) or (text := read_text(path)) == accepted:
        return
    settings = parse_settings(text, path)
    if database_of(campaign.folder, settings) != database_of(campaign.folder, campaign.settings):
        problem = "A campaign cannot move to another database while it runs."
        raise InputError(problem, "Restart the server to use it.", source=path)
    check_settings(db, settings, path, strict=True)
    follow_settings(db, settings, text)


def _told(error: InputError) -> str:
    fault = f"{error.problem} {error.remedy}".strip()
    place = located(fault, Path(error.source or SETTINGS_FILE).name, error.line)
    return f"An edit to the campaign's files is not in use, so the earlier version stands. {place}"
