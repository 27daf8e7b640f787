"""New items whose ids are taken. Exports count from 1, so the same id is often another paper."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Generic, TypeVar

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

Key = TypeVar("Key")


class Names:
    """The names that items have, and what each new item is to be called.

    Attributes:
        stored: The id of each item that will still be there after the add, by its name.
        alike: The stored items that a new one may repeat, by their id.
    """

    def __init__(self, db: Transaction, new: Iterable[Item], *, afresh: bool) -> None:
        self.stored = {} if afresh else items.names(db)
        self._taken = set(self.stored)
        wanted = {key for item in new for key in _ids(item)} if self.stored else set()
        rivals = (number for name, number in self.stored.items() if shared_id(name) in wanted)
        self.alike = dict(items.some(db, rivals))

    def give(self, new: Sequence[Item], path: Path, *, are_papers: bool) -> list[Item]:
        """Lengthen the ids that others have. Only one that was made up can be, as a paper's is."""
        warnings, example, named = WarningCounts(path), "", []
        for item, title in zip(new, _title_keys(new), strict=True):
            if item.name in self._taken:
                is_made_up = are_papers or item.name == text_id(item.title, item.text)
                if not (is_made_up or paper_of(item).title):
                    is_stored = item.name in self.stored
                    holder = "The campaign already" if is_stored else "Another of these files"
                    raise InputError(
                        f"{holder} has an item {item.name}, with different content.",
                        "An item never changes, so give the new one another id. Nothing was added.",
                        source=path,
                    )
                item = item._replace(name=_longer_id(item, title, self._taken.__contains__))
                example = example or item.name
                warnings.add(lengthened(example))
            self._taken.add(item.name)
            named.append(item)
        warnings.report()
        return named


class Earlier(Generic[Key]):
    """Items that a new one may repeat: those that had its id at first, and have its title."""

    def __init__(self, found: Iterable[tuple[Key, Item]]) -> None:
        self._items: defaultdict[tuple[str, str], list[tuple[Key, Item]]] = defaultdict(list)
        self.add(found)

    def add(self, found: Iterable[tuple[Key, Item]]) -> None:
        """Take in more items, each with the key that `find` gives for it."""
        for key, item in found:
            self._items[shared_id(item.name), paper_of(item).title_letters].append((key, item))

    def find(self, item: Item) -> Key | None:
        """The key of an item that this one repeats."""
        if not self._items:
            return None
        title = paper_of(item).title_letters
        rivals = (rival for name in _ids(item) for rival in self._items.get((name, title), ()))
        return next((key for key, old in rivals if _is_same(old, item)), None)


def not_yet_added(found: Iterable[Item], earlier: Earlier[Item], path: Path) -> list[Item]:
    """Leave out the items that the campaign has."""
    warnings, new = WarningCounts(path), []
    for item in found:
        if same := earlier.find(item):
            warnings.add(_REPEATED if _content(same) == _content(item) else _REWORDED)
        else:
            new.append(item)
    warnings.report()
    return new


def free_name(item: Item, is_taken: Callable[[str], bool]) -> str:
    """A paper's id, or if that is taken the one that it would get in a file with its rival."""
    return _longer_id(item, _title_keys([item])[0], is_taken) if is_taken(item.name) else item.name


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


def _ids(item: Item) -> list[str]:
    """An item's id, and for a paper the one that it has in a table with no column of ids."""
    title, abstract, *_ = paper_of(item)
    return [shared_id(item.name), *[text_id(title, abstract)] * bool(title)]


def _is_same(old: Item, new: Item) -> bool:
    ours, theirs = paper_of(old), paper_of(new)
    return _content(old) == _content(new) or (bool(ours.title) and ours.is_same(theirs))


def _content(item: Item) -> tuple[object, ...]:
    return item.title, item.text, item.image, item.payload


def paper_of(item: Item) -> Paper:
    """An item as a paper. One that is no paper, or has no title, gets none."""
    if item.image or item.payload:
        return Paper("", "")
    for start, end, kind in item.passages[:1]:
        if kind == "title":
            return Paper(item.text[start:end], item.text[end:].strip())
    return Paper(item.title, item.text)


def _title_keys(found: Sequence[Item]) -> pl.Series:
    return title_key(pl.Series([paper_of(item).title for item in found], dtype=pl.String))


def _longer_id(item: Item, title: str, is_taken: Callable[[str], bool]) -> str:
    """An id with an ending that no item has. `title` is the paper's `title_key`."""
    fingerprint = paper_of(item).fingerprint
    last_resorts = (name_for(f"{fingerprint} {number}") for number in count())
    endings = chain([name_for(title), fingerprint], last_resorts)
    return next(name for ending in endings if not is_taken(name := f"{item.name}#{ending}"))
