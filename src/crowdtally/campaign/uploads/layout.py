"""Laying an upload's files out for the readers, under names that we make.

The readers go by names: a text's is its id, and brat pairs two files by theirs. So each name that
was sent gets a stand-in, and the real one is put back in whatever the readers return. Only an
extension of letters and digits is carried over.
"""

import posixpath
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crowdtally.campaign.uploads.bundles import READERS_NAMES, Member, bundles_of
from crowdtally.campaign.uploads.sorting import EXTENSION, stands_alone, why_unusable
from crowdtally.campaign.uploads.status import Choice, Part, UploadFolder
from crowdtally.errors import InputError
from crowdtally.formats.corpora.relation_table import relations_file
from crowdtally.formats.corpus import documents_file

MAX_PARTS = 100

_DEEPEST = 20


class Layout(BaseModel):
    """What each stand-in stands for.

    Attributes:
        bundles: The name of each zip and folder, or "" for the files that came by themselves.
        places: Where each file lies, by its bundle's number and its name there, as in `0/a/b.png`.
    """

    root: Path
    mark: str
    words: list[str] = []
    bundles: list[str] = []
    places: dict[str, str] = {}

    def stand_in(self, number: int) -> str:
        """The name that is used for one of `words`."""
        return f"{self.mark}{number:06}"

    def restore(self, text: str) -> str:
        """Put the real names back in a message or an id."""
        folders = rf"{re.escape(str(self.root))}[/\\](\d+)[/\\](?:alone|together)([/\\]?)"
        return re.sub(rf"{folders}|{self.mark}(\d{{6}})", self._real, text)

    def restore_within(self, value: Any) -> Any:
        """The same for every text in some JSON."""
        if isinstance(value, dict):
            return {key: self.restore_within(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.restore_within, value))
        return self.restore(value) if isinstance(value, str) else value

    def image(self, path: str, part: Path) -> Path | None:
        """The uploaded file that a part means by a path. The disk is never asked."""
        bundle, side = part.relative_to(self.root).parts[:2]
        top = (self.root / bundle / side).as_posix()
        wanted = posixpath.normpath(path.replace("\\", "/"))
        if not wanted.startswith(f"{top}/"):
            return None
        name = unicodedata.normalize("NFC", self.restore(wanted.removeprefix(f"{top}/")))
        keys = [f"{bundle}/{name}"]
        for number, other in enumerate(self.bundles):
            if name.startswith(folder := other.removesuffix(".zip") + "/"):
                keys.append(f"{number}/{name.removeprefix(folder)}")
        return next((self.root / self.places[key] for key in keys if key in self.places), None)

    def _real(self, found: re.Match[str]) -> str:
        if found[3]:
            return self.words[int(found[3])]
        bundle = self.bundles[int(found[1])]
        return bundle + "/" * bool(found[2]) if bundle else "" if found[2] else "The loose files"


def lay_out(folder: UploadFolder, names: Sequence[str]) -> tuple[Layout, list[Part]]:
    """Unpack what was sent, and find the parts that are to be read."""
    layout = Layout(root=folder.files / "laid", mark=f"f{folder.path.name[:8]}n")
    shutil.rmtree(layout.root, ignore_errors=True)
    layout.root.mkdir()
    parts = []
    for name, members in bundles_of(folder, names, layout.root):
        parts += _place(layout, name, members)
    if not parts:
        raise InputError("There are no files to read here.", "Hidden files are left out.")
    if len(parts) > MAX_PARTS:
        problem = f"These are {len(parts):,} lists of items, and an upload can hold {MAX_PARTS}."
        raise InputError(problem, "Send them in parts.")
    return layout, parts


def _place(layout: Layout, bundle: str, members: Sequence[Member]) -> list[Part]:
    """Each list of items is a part, as is each kind of unusable file. The rest make one more."""
    number = len(layout.bundles)
    layout.bundles.append(bundle)
    contents = _by_name(members)
    stand_ins = _stand_ins(layout, list(contents))
    top = layout.root / str(number)
    for name, content in contents.items():
        # What was sent stays where it is, so that a job that dies here can be run again.
        put = shutil.move if content.is_relative_to(layout.root) else shutil.copyfile
        put(content, _with_room(top / "alone" / stand_ins[name]))
    unusable = defaultdict(list)
    for name in contents:
        if why := why_unusable(top / "alone" / stand_ins[name]):
            (top / "alone" / stand_ins.pop(name)).unlink()
            unusable[why].append(name)
    alone = stands_alone([top / "alone" / path for path in stand_ins.values()], loose=not bundle)
    tables = [path for path in alone if path.suffix != ".jsonl"]
    companions = {beside(path) for path in tables for beside in (documents_file, relations_file)}
    parts, others = [], []
    for name, stand_in in stand_ins.items():
        if (path := top / "alone" / stand_in) not in alone:
            path = path.replace(_with_room(top / "together" / stand_in))
            others.append(name)
        place = path.relative_to(layout.root).as_posix()
        layout.places[f"{number}/{unicodedata.normalize('NFC', name)}"] = place
        if path in alone and path not in companions:
            parts.append(Part(name=_called(bundle, [name]), place=place))
    if others:
        name = bundle if bundle and not parts else _called(bundle, others)
        parts.append(Part(name=name, place=f"{number}/together"))
    return parts + [
        Part(name=_called(bundle, names), place="", unusable=why, choice=Choice(use="nothing"))
        for why, names in unusable.items()
    ]


def _called(bundle: str, names: Sequence[str]) -> str:
    more = f" and {len(names) - 1:,} more" if names[1:] else ""
    return f"{bundle}/{names[0]}{more}".removeprefix("/")


def _by_name(members: Sequence[Member]) -> dict[str, Path]:
    """Two downloads often have one name, so the second gets a number."""
    contents: dict[str, Path] = {}
    copies: dict[str, int] = {}
    for name, content in members:
        if name.count("/") > _DEEPEST:
            raise InputError(f"This lies more than {_DEEPEST} folders deep.", source=name)
        free, (stem, extension) = name, _split(name)
        while free in contents:
            copies[name] = copies.get(name, 1) + 1
            free = f"{stem} ({copies[name]}){extension}"
        contents[free] = content
    return contents


def _stand_ins(layout: Layout, names: Sequence[str]) -> dict[str, Path]:
    """Stand-ins sort as their names do, and two files that share a stem still share one."""
    pieces = {}
    for name in names:
        *folders, file = name.split("/")
        stem, extension = _split(file)
        pieces[name] = [*((folder, True) for folder in folders), (stem, False)], extension
    words = sorted({word for found, _ in pieces.values() for word in found})
    made = {word: layout.stand_in(n) for n, word in enumerate(words, len(layout.words))}
    layout.words += [text for text, _ in words]
    paths = {}
    for name, (found, extension) in pieces.items():
        kept = next((k for k in READERS_NAMES if k == name.rpartition("/")[2]), None)
        paths[name] = Path(*map(made.__getitem__, found[:-1]), kept or made[found[-1]] + extension)
    return paths


def _split(name: str) -> tuple[str, str]:
    found = EXTENSION.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


def _with_room(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
