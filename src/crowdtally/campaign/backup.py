"""Backing a campaign up to one file, and restoring it onto either kind of database.

A backup is a zip of the campaign's files, with its records in a SQLite database whatever they
are served from. That database carries the version of its schema.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import tomlkit

from crowdtally import files
from crowdtally.campaign.creating import refuse_to_replace
from crowdtally.campaign.folder import (
    ASK_FILE,
    CORPUS_FILE,
    DATABASE_FILE,
    SETTINGS_FILE,
    Campaign,
    database_of,
)
from crowdtally.campaign.settings_file import read_settings, read_text
from crowdtally.campaign.zipping import write_zip
from crowdtally.data.items import IMAGE_FOLDER
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.store import state
from crowdtally.store.copying import copy_to_file, copy_to_postgresql
from crowdtally.store.database import Database

_OF_AN_ASK = (ASK_FILE, CORPUS_FILE, "items.csv", "candidates.csv", "gold.csv", "truth.csv")
_FILES = (SETTINGS_FILE, "instructions.md", "consent.md")
_FOLDERS = ("images", IMAGE_FOLDER)


def back_up(campaign: Campaign, path: StrPath) -> None:
    """Write the campaign as it stands at one moment. Workers can carry on meanwhile."""
    own = [campaign.folder / name for name in (*_FILES, *_OF_AN_ASK, DATABASE_FILE)]
    with files.new_file(path, inputs=own) as scratch:
        records = scratch.with_name(f"{scratch.name}.db")
        copy_to_file(campaign.database, records)
        scratch.touch(0o600)
        others = {str(f.relative_to(campaign.folder)): f for f in _own_files(campaign.folder)}
        write_zip(scratch, {DATABASE_FILE: records} | others)
        records.unlink()


def restore(path: StrPath, folder: StrPath, *, database: str | None = None) -> str:
    """Make a campaign from a backup, and return where its records are. Nothing is overwritten.

    Args:
        database: An empty PostgreSQL database's URL, or `sqlite`. It is written in the restored
            settings. By default the records go where the environment or the settings say.
    """
    folder = Path(folder).absolute()
    with files.new_files(folder) as scratch:
        _unpack(Path(path), scratch)
        refuse_to_replace(folder, scratch)
        if database is not None:
            _set_url(scratch / SETTINGS_FILE, "" if database == "sqlite" else database)
        settings = read_settings(scratch / SETTINGS_FILE)
        place = database_of(scratch, settings) if database is None else settings.database.url
        with closing(Database(scratch / DATABASE_FILE)) as records:
            with records.write() as db:
                state.change(db, restored=True)
            if isinstance(place, Path) or not place:
                return str(folder / DATABASE_FILE)
            name = _load_into(place, records)
        (scratch / DATABASE_FILE).unlink()
        return name


def _own_files(folder: Path) -> Iterator[Path]:
    inside = (path for name in _FOLDERS for path in sorted((folder / name).rglob("*")))
    names = _FILES + _OF_AN_ASK * (folder / ASK_FILE).exists()
    return filter(Path.is_file, (*(folder / name for name in names), *inside))


def _unpack(path: Path, folder: Path) -> None:
    not_ours = InputError(
        "This is not a crowdtally backup, or it is damaged.",
        "Give a file that `crowdtally backup` wrote.",
        source=path,
    )
    if not path.is_file():
        raise InputError("There is no such file.", "Check its name.", source=path)
    try:
        with zipfile.ZipFile(path) as zipped:
            if not {SETTINGS_FILE, DATABASE_FILE} <= set(zipped.namelist()):
                raise not_ours
            if (
                sum(member.file_size for member in zipped.infolist())
                > shutil.disk_usage(folder).free
            ):
                raise InputError("This backup is larger than the free space.", source=path)
            zipped.extractall(folder)  # It keeps every member inside the folder.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise not_ours from error
    (folder / DATABASE_FILE).chmod(0o600)


def _set_url(path: Path, url: str) -> None:
    if read_settings(path).database.url != url:
        document = tomlkit.parse(read_text(path))
        document.setdefault("database", {})["url"] = url
        path.write_text(tomlkit.dumps(document), encoding="utf-8")


def _load_into(url: str, records: Database) -> str:
    with closing(Database(url)) as target, records.read() as db, target.write() as to:
        if state.exists(to):
            raise InputError(
                "This database already holds a campaign.",
                "Give an empty one with --database URL, or use --database sqlite.",
                source=target.name,
            )
        copy_to_postgresql(db, to)
        return target.name
