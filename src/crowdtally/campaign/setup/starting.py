"""Starting a campaign in the browser: an empty folder, and then a choice of template."""

import hashlib
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from crowdtally import files
from crowdtally.campaign import creating, spoiling
from crowdtally.campaign.folder import (
    DATABASE_FILE,
    PAGE_FILES,
    SETTINGS_FILE,
    Campaign,
    database_of,
    open_campaign,
)
from crowdtally.campaign.items.images import images_of, remove_images
from crowdtally.campaign.records.turns import short_turn
from crowdtally.campaign.reloading import as_edited
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import follow_settings
from crowdtally.campaign.settings_file import parse_settings, read_settings, read_text
from crowdtally.campaign.setup.toml_edits import edited, loads
from crowdtally.campaign.template_list import TEMPLATES, template_folder
from crowdtally.data.items import IMAGE_FOLDER
from crowdtally.errors import InputError, OutputError, Refusal
from crowdtally.files import StrPath
from crowdtally.store import items, state
from crowdtally.store.database import Database, Transaction

_LITTER = (".", "thumbs.db", "desktop.ini", "lost+found", "icon\r", "__macosx", DATABASE_FILE)


def open_or_start(folder: StrPath, *, follow: bool = True) -> Campaign:
    """Open a campaign. In a new or empty folder, start one that has only its database so far.

    Its settings are a stand-in until `start_from` gives it a template. `follow` is as for
    `open_campaign`.
    """
    folder = Path(folder).absolute()
    if not _is_empty(folder):
        return open_campaign(folder, follow=follow)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = f"Cannot make this folder ({error.strerror})."
        raise OutputError(problem, "Choose another place for it.", source=folder) from error
    stand_in = settings_of(next(iter(TEMPLATES))).model_copy(update={"title": "crowdtally"})
    database = Database(database_of(folder, stand_in))
    try:
        with database.write() as db:
            if not state.exists(db):
                state.create(db, secrets.token_urlsafe(32))
            current = state.get(db)
        if current.rules is not None and not (folder / SETTINGS_FILE).exists():
            raise InputError(
                f"This database holds a campaign, but the folder has no {SETTINGS_FILE}.",
                "Serve that campaign's own folder, or give a new campaign an empty database.",
                source=database.name,
            )
    except BaseException:
        database.close()
        raise
    return Campaign(folder, stand_in, "", "", database, current.secret)


def settings_of(template: str) -> Settings:
    """What a template would set."""
    return read_settings(template_folder(template) / SETTINGS_FILE)


def can_start_again(campaign: Campaign) -> bool:
    """Whether a template can still be chosen, which is until the first real items are added."""
    with campaign.database.read() as db:
        return _has_only_samples(db)


def version_of(campaign: Campaign) -> str:
    """A name for all that a template would replace."""
    return _version(campaign.settings_text, campaign.instructions, campaign.consent)


def start_from(campaign: Campaign, template: str, seen: str) -> None:
    """Replace the settings, the workers' pages and the samples with a template's.

    Args:
        seen: The `version_of` the campaign when the organiser was offered the choice.
    """
    with short_turn(campaign):
        _start_from(campaign, template, seen)


def _start_from(campaign: Campaign, template: str, seen: str) -> None:
    source, folder = template_folder(template), campaign.folder
    with campaign.database.write() as db:
        now = as_edited(campaign, db)
        text = _keeping_what_is_in_use(read_text(source / SETTINGS_FILE), now, db)
        pages = (read_text(source / file) for file in PAGE_FILES.values())
        if version_of(now) == _version(text, *pages):
            return
        if not _has_only_samples(db):
            problem = "This campaign has items of its own, so it cannot take another template."
            raise Refusal("already_answered", problem)
        if seen != version_of(now):
            problem = "Somebody changed this campaign after you opened the page. Nothing was lost."
            raise Refusal("already_answered", problem, "Look at its settings before you choose.")
        old = images_of(item for _, item in items.every(db))
        items.remove_all(db)
        settings = parse_settings(text, source / SETTINGS_FILE)
        follow_settings(db, settings, text)
        with files.new_files(folder) as scratch:
            creating.copy_template(template, scratch)
            (scratch / SETTINGS_FILE).write_text(text, encoding="utf-8")
            with suppress(FileNotFoundError):
                shutil.copymode(folder / SETTINGS_FILE, scratch / SETTINGS_FILE)
            creating.add_samples(db, template, settings, scratch, campaign.random)
        unused = old - images_of(item for _, item in items.every(db))
    remove_images(unused, folder / IMAGE_FOLDER)


def _is_empty(folder: Path) -> bool:
    if not folder.exists():
        return True
    with suppress(OSError):
        return all(path.name.lower().startswith(_LITTER) for path in folder.iterdir())
    return False


def _has_only_samples(db: Transaction) -> bool:
    return state.get(db).samples or not state.has_items(db)


def _keeping_what_is_in_use(text: str, campaign: Campaign, db: Transaction) -> str:
    """A template's settings, with where the campaign is, and what its workers and ledger need."""
    if not campaign.is_set_up:
        return text
    wanted, settings, written = loads(text), campaign.settings, loads(campaign.settings_text)
    if settings.database.url:
        wanted["database"] = written["database"]
    if url := settings.recruiting.public_url:
        wanted.setdefault("recruiting", {})["public_url"] = url
    if spoiling.has_money(state.get(db)):
        wanted.setdefault("pay", {})["currency"] = settings.pay.currency
    for group in sorted(spoiling.groups_in_use(db)):
        wanted.setdefault("groups", {}).setdefault(group, {})
    return edited(text, wanted)


def _version(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]
