"""The folders and zips that were sent, as lists of files. No name in them is used as a path."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.uploads.receiving import (
    MAX_FILES,
    MAX_UNPACKED_BYTES,
    TOO_MANY,
    plain_name,
    received,
)
from crowdtally.campaign.uploads.status import UploadFolder
from crowdtally.errors import InputError

_LITTER = ("__MACOSX", "Thumbs.db", "desktop.ini")
READERS_NAMES = (
    *("annotations.csv", "annotations.tsv", "spans.csv", "documents.jsonl"),
    *("annotation.conf", ".by-worker"),
)
"""The names that mean something to a reader, and are kept."""


class Member(NamedTuple):
    """A file: its name in its bundle, and where its bytes lie."""

    name: str
    content: Path


def bundles_of(
    folder: UploadFolder, names: Sequence[str], scratch: Path
) -> Iterator[tuple[str, list[Member]]]:
    """The loose files, each folder's, and then each zip's, apart from hidden ones."""
    bundles: dict[str, list[Member]] = {"": []}
    zips = []
    for number, name in enumerate(names):
        top, _, rest = name.partition("/")
        if not _is_visible(name):
            continue
        if name.lower().endswith(".zip"):
            zips.append(Member(name, received(folder, number)))
        else:
            member = Member(rest or top, received(folder, number))
            bundles.setdefault(top if rest else "", []).append(member)
    yield from bundles.items()
    unpacker = _Unpacker(scratch, len(names))
    for name, content in zips:
        yield name, _without_top(unpacker.unpack(name, content))


class _Unpacker:
    def __init__(self, scratch: Path, files: int) -> None:
        self._targets = (scratch / f"unpacked-{number}" for number in count())
        self._files, self._bytes = files, 0

    def unpack(self, name: str, content: Path) -> list[Member]:
        """Python reads no more of a member than its stated size, so the limits come first."""
        try:
            with zipfile.ZipFile(content) as zipped:
                entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
                self._admit(name, entries)
                members = [Member(plain_name(e.filename), next(self._targets)) for e in entries]
                with notices.progress(f"Unpacking {name}", len(entries)) as advance:
                    for entry, member in zip(entries, members, strict=True):
                        with zipped.open(entry) as packed, member.content.open("wb") as target:
                            shutil.copyfileobj(packed, target)
                        advance(1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
            problem = "This zip is damaged, or has a password."
            raise InputError(problem, "Zip the files again.", source=name) from error
        return members

    def _admit(self, name: str, entries: Sequence[zipfile.ZipInfo]) -> None:
        self._files += len(entries)
        self._bytes += sum(entry.file_size for entry in entries)
        if self._files > MAX_FILES:
            raise InputError(TOO_MANY, source=name)
        if self._bytes > MAX_UNPACKED_BYTES:
            problem = f"One upload can unpack to {MAX_UNPACKED_BYTES // 10**9} GB."
            raise InputError(problem, "Send the files in parts.", source=name)
        if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
            problem = "This zip is compressed in an unusual way."
            raise InputError(problem, "Zip the files again, with the usual method.", source=name)


def _without_top(members: list[Member]) -> list[Member]:
    """A zip of one folder stands for that folder."""
    members = [member for member in members if _is_visible(member.name)]
    if len({m.name.partition("/")[:2] for m in members}) == 1 and "/" in members[0].name:
        return [member._replace(name=member.name.partition("/")[2]) for member in members]
    return members


def _is_visible(name: str) -> bool:
    parts = (part for part in name.split("/") if part not in READERS_NAMES)
    return not any(part.startswith(".") or part in _LITTER for part in parts)
