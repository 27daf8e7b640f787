"""In a campaign, each item is a pair of entries. It holds all that is shown of the two."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import combinations
from typing import NamedTuple

from crowdtally.data.items import Item, StoredAnswer
from crowdtally.formats.pairs import VERSUS

OUTCOMES = {"first": 1, "tie": 0, "second": -1}
"""The answers, which name an entry by its place in the item and not by the side that it was on."""


class Entry(NamedTuple):
    """One of the things that are ranked."""

    id: str
    title: str = ""
    text: str = ""
    image: str = ""


def pair_of(first: Entry, second: Entry, *, listed: bool = True) -> Item:
    """Make an item. Entries that came in a list may be paired with any other such entry."""
    entries = [entry._asdict() | {"image": bool(entry.image)} for entry in (first, second)]
    item = Item(first.id + VERSUS + second.id, payload={"entries": entries, "listed": listed})
    return item.with_images(entry.image for entry in (first, second) if entry.image)


def entries_of(item: Item) -> list[Entry]:
    """The inverse of `pair_of`."""
    images = iter(item.images)
    written = (item.payload or {})["entries"]
    return [
        Entry(**each | {"image": next(images) if each.get("image") else ""}) for each in written
    ]


def ids_of(item: Item) -> tuple[str, str]:
    """The ids of the first entry and the second."""
    first, second = (item.payload or {})["entries"]
    return first["id"], second["id"]


def is_listed(item: Item) -> bool:
    """Whether its entries came in a list, and not as this very pair."""
    return bool((item.payload or {}).get("listed"))


def listed_entries(items: Iterable[Item]) -> dict[str, Entry]:
    """The entries that may be paired anew, by id."""
    return {entry.id: entry for item in filter(is_listed, items) for entry in entries_of(item)}


def answer_for(gap: float) -> StoredAnswer:
    """The answer where the first entry is so much better."""
    return {"better": "first" if gap > 0 else "second" if gap < 0 else "tie"}


def any_order(one: Entry, other: Entry) -> Item:
    """The pair of two listed entries. Which is first tells nothing, and is always the same."""
    return pair_of(*sorted((one, other), key=lambda entry: _lot(sorted((one.id, other.id)), entry)))


def first_pairs(entries: Sequence[Entry], partners: int) -> Iterator[Item]:
    """Pair each entry with about so many others, along random rings. One ring joins them all."""
    if len(entries) <= partners + 1:
        yield from (any_order(*pair) for pair in combinations(sorted(entries), 2))
        return
    for turn in range(0, partners, 2):
        ring = sorted(entries, key=lambda entry: _lot(turn, entry))
        step = 2 if turn + 1 == partners else 1
        yield from (any_order(ring[n - 1], ring[n]) for n in range(0, len(ring), step))


def clear_pairs(entries: Mapping[str, Entry], scores: Mapping[str, float]) -> Iterator[Item]:
    """Pairs with their answers, of entries that lie half of the known ranking apart."""
    ranked = sorted(scores.keys() & entries.keys(), key=lambda name: (scores[name], name))
    for low, high in zip(ranked, ranked[(len(ranked) + 1) // 2 :], strict=False):
        if scores[low] < scores[high]:
            item = any_order(entries[low], entries[high])
            first, second = ids_of(item)
            yield item._replace(gold=answer_for(scores[first] - scores[second]))


def _lot(occasion: object, entry: Entry) -> bytes:
    return blake2b(f"{occasion}/{entry.id}".encode(errors="replace"), digest_size=8).digest()
