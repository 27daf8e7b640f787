"""Working out all that an add will store, outside any write transaction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.clashes import Earlier, Names, not_yet_added
from crowdtally.campaign.items.intake import Intake
from crowdtally.campaign.records.searches import Entry, Search, Studies, digest_of, find_studies
from crowdtally.campaign.records.stock import Stock, take_stock
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.errors import InputError
from crowdtally.store import items, picks, state
from crowdtally.store.database import Transaction

FULLER = 2
"""How many times as long an abstract must be, for its record to replace an unread item."""


class NewSource(NamedTuple):
    """A file to be stored.

    Attributes:
        records: Its records if it has any, each with its `id`, the name of its `study`'s item or
            null, and whether it is `shown`.
        items: The names of the items that are made from it.
    """

    file: Intake
    records: pl.DataFrame | None
    items: list[str]
    digest: str = ""

    @property
    def is_adopted(self) -> bool:
        """Whether its records were made for stored items that had none, and come from no file."""
        return self.records is not None and not self.digest

    def counts(self) -> dict[str, int]:
        """The counts of its row in `sources`."""
        if self.records is None:
            return {"records": 0, "duplicates": 0, "empty": 0, "plain_items": len(self.items)}
        total, empty = self.records.height, self.records["study"].null_count()
        duplicates = total - empty - int(self.records["shown"].sum())
        return {"records": total, "duplicates": duplicates, "empty": empty, "plain_items": 0}


@dataclass
class Plan:
    """An add, before its training and gold are picked.

    Attributes:
        samples: The names of the samples, if it is to replace them.
        stored: The id of each item that the campaign keeps, by its name.
        taught: How many of those are training items.
        items: The new items, by name.
        known: Answers for new items, and for stored ones that have none.
        aliases: The name of the item that each id in the files stands for.
        fuller: Records with the item to make of each, in place of their study's if it is unread.
    """

    samples: set[str] | None
    stored: dict[str, int]
    taught: int
    sources: list[NewSource] = field(default_factory=list)
    studies: Studies = field(default_factory=Studies)
    items: dict[str, Item] = field(default_factory=dict)
    known: dict[str, StoredAnswer] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    fuller: dict[int, Item] = field(default_factory=dict)


def plan_add(
    campaign: Campaign, files: Sequence[Intake], *, match: bool = True, answering: bool = False
) -> Plan:
    """Work out what these files add to the campaign as it stands.

    Args:
        match: Look for duplicates beyond those that share an id and a title.
        answering: The user gave answers on purpose, so they count even in a file that is repeated.
    """
    has_records = any(file.records is not None for file in files)
    with campaign.database.read() as db:
        current = state.get(db)
        names = Names(db, (item for file in files for item in file.items), afresh=current.samples)
        new = [item for file in files for item in file.items]
        campaign.settings.task.check_new(new, () if current.samples else _stored(db))
        stock = take_stock(db, afresh=current.samples or not has_records)
        samples = set(items.names(db)) if current.samples else None
        taught = 0 if current.samples else picks.count_training(db)
    planner = _Planner(Plan(samples, names.stored, taught), stock, names)
    searches = planner.new_searches(files, answering)
    task = campaign.settings.task
    studies = find_studies(task, searches, stock, names, match=match)
    planner.add_searches(searches, studies, improve=task.screening() is not None)
    planner.add_plain([file for file in files if file.records is None])
    return planner.plan


def _stored(db: Transaction) -> Iterator[Item]:
    """Nothing is read unless the task looks."""
    for _, item in items.every(db):
        yield item


class _Planner:
    def __init__(self, plan: Plan, stock: Stock, names: Names) -> None:
        self.plan, self._stock, self._names = plan, stock, names
        self._name_of = {number: name for name, number in names.stored.items()}

    def new_searches(self, files: Sequence[Intake], answering: bool) -> list[Search]:
        """Number the records of each search, unless that very search has been added."""
        searches: dict[str, Search] = {}
        start = self._stock.next_id
        earlier = Earlier(self._names.alike.items() if self._stock.stand_ins else ())
        for file in files:
            if file.records is None:
                continue
            digest = digest_of(file.records)
            if source := self._stock.by_digest.get(digest):
                _warn_of_repeat(file, f"were added as {source.name}")
                if answering:
                    self._answer_again(file, source.id)
            elif digest in searches:
                _warn_of_repeat(file, f"are in {searches[digest].file.path.name} too")
            else:
                table = file.records.with_columns(
                    id=pl.int_range(start, start + file.records.height)
                )
                is_old = all(earlier.find(item) for item in file.items)
                if is_old and not answering:
                    file = file._replace(items=[item._replace(gold=None) for item in file.items])
                searches[digest] = Search(file, table, digest, is_old)
                start += table.height
        return list(searches.values())

    def add_searches(self, searches: Sequence[Search], studies: Studies, *, improve: bool) -> None:
        """Make an item of each new study's fullest record, and give the others their study's.

        Args:
            improve: Let a much fuller record replace the item of a study that the campaign has.
        """
        self.plan.studies = studies
        shown = self._stock.table.filter("shown")
        lengths = shown.select("id", "item_id", pl.col("abstract").str.len_chars())
        earlier = {record: (item, length) for record, item, length in lengths.iter_rows()}
        made = self._make_items(
            searches, [e for s, e in studies.entries.items() if s not in earlier]
        )
        study_of, heirs = {}, set(studies.heirs.values())
        for study, entries in studies.entries.items():
            best = studies.fullest(entries)
            name = self._name_of[earlier[study][0]] if study in earlier else made[best.id]
            may_replace = improve and study in earlier and best.id not in heirs
            is_longer = may_replace and best.length > FULLER * earlier[study][1]
            if is_longer and studies.fullness.get(best.id, 0) >= studies.fullness.get(study, 0):
                self.plan.fuller[best.id] = best.item
            for entry in entries:
                study_of[entry.id] = name
                self._answer(entry.item, name)
        if searches and (adopted := self._stock.adopted) and adopted.records is not None:
            table = adopted.records.with_columns(study="item")
            self.plan.sources.append(NewSource(adopted, table, []))
        for file, table, digest, _ in searches:
            ids = table["id"].to_list()
            table = table.with_columns(
                study=pl.Series([study_of.get(record) for record in ids], dtype=pl.String),
                shown=pl.Series([record in made for record in ids]),
            )
            own = [made[record] for record in ids if record in made]
            self.plan.sources.append(NewSource(file, table, own, digest))

    def add_plain(self, files: Sequence[Intake]) -> None:
        """Add the items that are no citations, apart from those that are there under their id."""
        if not files:
            return
        before = (*self._names.alike.values(), *self.plan.items.values())
        earlier = Earlier((item, item) for item in before)
        for file in files:
            new = not_yet_added(file.items, earlier, file.path)
            named = self._names.give(new, file.path, are_papers=False)
            self.plan.items |= {item.name: item for item in named}
            for item, final in zip(new, named, strict=True):
                self._answer(item, final.name)
            if file is not files[-1]:
                earlier.add((item, item) for item in named)
            if named:
                self.plan.sources.append(NewSource(file, None, [item.name for item in named]))

    def _make_items(self, searches: Sequence[Search], new: Sequence[list[Entry]]) -> dict[int, str]:
        """Return each new item's name, by the id of its record."""
        chosen = defaultdict(list)
        for best in sorted(map(self.plan.studies.fullest, new), key=lambda entry: entry.id):
            chosen[best.search].append(best)
        made: dict[int, str] = {}
        for number, entries in chosen.items():
            path = searches[number].file.path
            named = self._names.give([entry.item for entry in entries], path, are_papers=True)
            made |= {entry.id: item.name for entry, item in zip(entries, named, strict=True)}
            self.plan.items |= {item.name: item for item in named}
        return made

    def _answer_again(self, file: Intake, source: int) -> None:
        theirs = self._stock.table.filter(source_id=source)
        item_of = dict(theirs["item", "item_id"].iter_rows())
        for item in file.items:
            if item.name in item_of:
                self._answer(item, self._name_of[item_of[item.name]])

    def _answer(self, given: Item, name: str) -> None:
        """Let an item of a file, and any answer that it has, stand for the item with this name."""
        if given.gold is None:
            return
        plan, number = self.plan, self.plan.stored.get(name, 0)
        shown = plan.items.get(name) or self._names.alike.get(number)
        if given.passages and (shown is None or shown.text != given.text):
            notices.warn(f"The answer for {given.name} is left out: its study shows another text.")
            return
        plan.aliases.setdefault(given.name, name)
        stored = self._stock.answers.get(number)
        if given.gold != (plan.known.setdefault(name, given.gold) if stored is None else stored):
            raise InputError(
                f"The answer for {given.name} is not the one that its study, {name}, has.",
                "Mend or remove it. Nothing was added.",
            )


def _warn_of_repeat(file: Intake, where: str) -> None:
    notices.warn(f"These very records {where}, and are not counted again.", file.path)
