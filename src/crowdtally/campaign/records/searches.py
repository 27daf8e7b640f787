"""Working out which study each record of some new searches belongs to. Nothing is stored here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items.clashes import Earlier, Names
from crowdtally.campaign.items.intake import Intake, items_from
from crowdtally.campaign.records.grouping import ANSWERS_DIFFER, Grouping, Link
from crowdtally.campaign.records.stock import Stock
from crowdtally.citations.duplicates.matching import match_records
from crowdtally.data.items import Item
from crowdtally.store.records import DETAILS
from crowdtally.store.stand_ins import IN_ITS_PLACE
from crowdtally.task import Task

SAME_ID = "The same id and title"
SAME_TEXT = "The very same title and abstract"


class Search(NamedTuple):
    """A file of citations, whose `records` have the `id` that each is to be stored under.

    Attributes:
        is_old: It was added before records were kept, to judge by its items.
    """

    file: Intake
    records: pl.DataFrame
    digest: str
    is_old: bool = False


class Entry(NamedTuple):
    """A new record that has something to screen. `item` is what would be made of it.

    `length` is that of its abstract.
    """

    id: int
    search: int
    item: Item
    length: int


@dataclass
class Studies:
    """What matching found.

    Attributes:
        entries: The new records of each study, by the id of a record that stands for it. That is
            the shown one, in a study that the campaign has.
        fullness: How well each record stands for its study, if they were matched.
        heirs: The new record that takes a stand-in's place, by the stand-in's id.
    """

    entries: dict[int, list[Entry]] = field(default_factory=dict)
    joined: list[Link] = field(default_factory=list)
    doubtful: list[Link] = field(default_factory=list)
    fullness: dict[int, int] = field(default_factory=dict)
    heirs: dict[int, int] = field(default_factory=dict)

    def fullest(self, entries: Sequence[Entry]) -> Entry:
        """The record to show. Marks hold only for their own text, so one that has them wins."""

        def merit(entry: Entry) -> tuple[int, ...]:
            is_marked = bool(entry.item.passages) and entry.item.gold is not None
            return is_marked, self.fullness.get(entry.id, 0), entry.length

        return max(entries, key=merit)


def digest_of(records: pl.DataFrame) -> str:
    """What the same search has again, whatever its file is called and however it is encoded."""
    digest = sha256()
    for fields in records["fields"]:
        digest.update(fields.encode())
    return digest.hexdigest()


def find_studies(
    task: Task, searches: Sequence[Search], stock: Stock, names: Names, *, match: bool
) -> Studies:
    """Group the records. Without `match`, only those that share an id and a title are joined.

    Outside a screening the very text is the item, so any other match is only doubtful.
    """
    entries = [_entries(task, search, number) for number, search in enumerate(searches)]
    every = [entry for of_search in entries for entry in of_search]
    earlier = stock.studies()
    shown = stock.table.filter("shown")["id", "item_id"].iter_rows()
    answers = {record: stock.answers[item] for record, item in shown if item in stock.answers}
    answers |= {entry.id: entry.item.gold for entry in every if entry.item.gold is not None}
    grouping = Grouping(earlier, answers)
    is_exact = task.screening() is None
    found = _matched(searches, every, stock, is_exact) if match and every else Studies()
    for link in (*_by_id(entries, stock, names), *found.joined):
        grouping.join(link)
    doubtful = grouping.doubtful(
        found.doubtful, ((p.first_id, p.second_id) for p in stock.unjoined)
    )
    if count := sum(link.reason == ANSWERS_DIFFER for link in doubtful):
        notices.warn(f"Duplicates kept apart because their known answers differ: {count:,}.")
    members = defaultdict(list)
    for entry in every:
        members[grouping.study(entry.id)].append(entry)
    old = {entry.id for entry in every if searches[entry.search].is_old}
    heirs: dict[int, int] = {}
    for first, second, reason in grouping.joined:
        if reason == SAME_ID and first in stock.stand_ins and second in old:
            heirs.setdefault(first, second)
    joined = [
        link._replace(reason=IN_ITS_PLACE) if heirs.get(link.first) == link.second else link
        for link in grouping.joined
    ]
    return Studies(dict(members), joined, doubtful, found.fullness, heirs)


def _entries(task: Task, search: Search, number: int) -> list[Entry]:
    """The reader makes an item only of the first record with each id."""
    by_name = {item.name: item for item in search.file.items}
    table = search.records.filter(pl.col("item").is_in(list(by_name))).with_columns(
        is_first=pl.col("item").is_first_distinct(),
        length=pl.col("abstract").str.len_chars(),
    )
    table = table.filter(pl.col("is_first") | (pl.col("title") != "") | (pl.col("length") > 0))
    repeats = iter(
        items_from(task, table.filter(~pl.col("is_first"))["item", "title", "abstract"].rows())
    )
    rows = table["id", "item", "is_first", "length"].iter_rows()
    return [
        Entry(record, number, by_name[name] if is_first else next(repeats), length)
        for record, name, is_first, length in rows
    ]


def _by_id(entries: Sequence[Sequence[Entry]], stock: Stock, names: Names) -> Iterator[Link]:
    """Link the records that repeat an id, in their own file or with the same paper before it."""
    made_from = dict(stock.table["own_item_id", "id"].drop_nulls().iter_rows())
    earlier = Earlier((made_from[n], item) for n, item in names.alike.items() if n in made_from)
    for of_search in entries:
        firsts: dict[str, int] = {}
        unseen = []
        for entry in of_search:
            first = firsts.setdefault(entry.item.name, entry.id)
            if same := earlier.find(entry.item) if first == entry.id else first:
                yield Link(same, entry.id, SAME_ID)
            else:
                unseen.append((entry.id, entry.item))
        if of_search is not entries[-1]:
            earlier.add(unseen)


def _matched(
    searches: Sequence[Search], entries: Sequence[Entry], stock: Stock, is_exact: bool
) -> Studies:
    """What the matcher alone makes of the records."""
    new = pl.concat(search.records.select("id", *DETAILS) for search in searches)
    new = new.filter(pl.col("id").is_in([entry.id for entry in entries]))
    table = pl.concat([stock.table.select(new.columns), new])
    ids = table["id"].to_list()
    row = {record: number for number, record in enumerate(ids)}
    apart = [(row[p.first_id], row[p.second_id]) for p in stock.unjoined if p.state == "apart"]
    with notices.progress("Looking for duplicates"):
        found = match_records(table, studies=stock.table["item_id"].to_list(), apart=apart)

    def links(pairs: pl.DataFrame) -> list[Link]:
        rows = pairs["first", "second", "reason"].iter_rows()
        return [Link(ids[min(a, b)], ids[max(a, b)], reason) for a, b, reason in rows]

    joined, doubtful = links(found.joined), links(found.doubtful)
    if is_exact:
        firsts = pl.first("id").over("title", "abstract").alias("first")
        twins = table.filter(pl.col("abstract") != "").select(firsts, "id")
        twins = twins.filter(pl.col("first") != pl.col("id"), pl.col("id") >= stock.next_id)
        joined, doubtful = [Link(a, b, SAME_TEXT) for a, b in twins.rows()], joined + doubtful
    return Studies({}, joined, doubtful, dict(zip(ids, found.fullness, strict=True)))
