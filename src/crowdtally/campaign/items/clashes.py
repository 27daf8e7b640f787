"""New items whose ids are taken. Exports count from 1, so the same id is often another paper."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from crowdtally.data.items import Item, Known
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.identity import (
    Paper,
    lengthened,
    name_for,
    shared_id,
    text_id,
    title_key,
)
from crowdtally.formats.oddities import WarningCounts
from crowdtally.store import items
from crowdtally.store.database import Transaction

_REPEATED = "Items left as they are, since the campaign has them"
_REWORDED = "Items left as they are, since the campaign has the same paper in other words"


def not_yet_added(
    db: Transaction, files: Mapping[Path, Sequence[Item]]
) -> tuple[list[Item], dict[str, str]]:
    """Leave out the items that the campaign has, and lengthen the ids that other papers have.

    Returns:
        The new items, and the new name for each id that none of them could keep.
    """
    taken = items.names(db)
    wanted = {key for found in files.values() for item in found for key in _ids(item)}
    earlier = _Earlier()
    if not wanted.isdisjoint(map(shared_id, taken)):
        earlier.add(old for _, old in items.every(db) if shared_id(old.name) in wanted)
    new: list[Item] = []
    renamed: dict[str, str] = {}
    for path, found in files.items():
        warnings, start, example = WarningCounts(path), len(new), ""
        titles = title_key(pl.Series([_paper(item).title for item in found], dtype=pl.String))
        for item, title in zip(found, titles, strict=True):
            if same := earlier.find(item):
                warnings.add(_REPEATED if _content(same) == _content(item) else _REWORDED)
                continue
            name = _longer_id(item, title, taken, path) if item.name in taken else item.name
            if name != item.name:
                example = example or name
                warnings.add(lengthened(example))
                renamed.setdefault(item.name, name)
            taken.add(name)
            new.append(item._replace(name=name))
        earlier.add(new[start:])
        warnings.report()
    kept = {item.name for item in new}
    return new, {old: name for old, name in renamed.items() if old not in kept}


def refuse_unclear_gold(known: Known, found: Iterable[Item], path: StrPath) -> None:
    """An answer under an id that two of the files use could belong to either paper."""
    firsts: dict[str, Item] = {}
    for item in found:
        if item.name in known and not _is_same(firsts.setdefault(item.name, item), item):
            raise InputError(
                f"The id {item.name} means a different item in each of two files.",
                "Add each file by itself, with its own --gold. Nothing was added.",
                source=path,
            )


class _Earlier:
    """Items that a new one may repeat: those that had its id at first, and have its title."""

    def __init__(self) -> None:
        self._items: defaultdict[tuple[str, str], list[Item]] = defaultdict(list)

    def add(self, found: Iterable[Item]) -> None:
        for item in found:
            self._items[shared_id(item.name), _paper(item).title_letters].append(item)

    def find(self, item: Item) -> Item | None:
        if not self._items:
            return None
        title = _paper(item).title_letters
        rivals = (old for key in _ids(item) for old in self._items.get((key, title), ()))
        return next((old for old in rivals if _is_same(old, item)), None)


def _ids(item: Item) -> list[str]:
    """An item's id, and for a paper the one that it has in a table with no column of ids."""
    title, abstract, *_ = _paper(item)
    return [shared_id(item.name), *[text_id(title, abstract)] * bool(title)]


def _is_same(old: Item, new: Item) -> bool:
    ours, theirs = _paper(old), _paper(new)
    return _content(old) == _content(new) or (bool(ours.title) and ours.is_same(theirs))


def _content(item: Item) -> tuple[object, ...]:
    return item.title, item.text, item.image, item.payload


def _paper(item: Item) -> Paper:
    """An item as a paper. One that is no paper, or has no title, gets none."""
    if item.image or item.payload:
        return Paper("", "")
    for start, end, kind in item.passages[:1]:
        if kind == "title":
            return Paper(item.text[start:end], item.text[end:].strip())
    return Paper(item.title, item.text)


def _longer_id(item: Item, title: str, taken: set[str], path: Path) -> str:
    """The id that a paper would get in a file with its rival. `title` is its `title_key`."""
    paper = _paper(item)
    endings = name_for(title), paper.fingerprint
    free = [name for ending in endings if (name := f"{item.name}#{ending}") not in taken]
    if not (paper.title and free):
        raise InputError(
            f"The campaign already has an item {item.name}, with different content.",
            "An item never changes, so give the new one another id. Nothing was added.",
            source=path,
        )
    return free[0]
