"""Reading new items, and the answers already known for them, in a campaign's own terms."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items import pubmed
from crowdtally.campaign.items.clashes import refuse_unclear_gold
from crowdtally.data.dois import with_known_dois
from crowdtally.data.items import Item, Known, storable
from crowdtally.errors import InputError
from crowdtally.formats.citations.identity import text_id
from crowdtally.formats.citations.records import OWN_TABLE, TABLE, read_records
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.task import Task

LONGEST_SOURCE_NAME = 80

SourceKind = Literal["database", "register", "other"]
KnownReader = Callable[[Path, Mapping[str, Item], TableOptions], Known]

_REGISTERS = re.compile(r"(?i)clinical ?trials|ictrp|isrctn|anzctr|eudract")


class Intake(NamedTuple):
    """A file as it was read.

    Attributes:
        path: What messages call it.
        items: Each of its items once, with any answer that the file holds as its `gold`.
        records: Every record, if it is a file of citations.
        source: What the flow diagram calls it, such as PubMed.
    """

    path: Path
    items: list[Item]
    records: pl.DataFrame | None
    source: str
    kind: SourceKind

    def named(self, source: str, kind: SourceKind | None = None) -> "Intake":
        """The same under another source's name. Without a `kind`, a register's name says so."""
        source = checked_source_name(source)
        if kind is None and self.records is not None:
            kind = "register" if _REGISTERS.search(source) else "database"
        return self._replace(source=source, kind=kind or self.kind)


def checked_source_name(name: str) -> str:
    """A source's name on one line, if it can stand in a diagram."""
    name = " ".join(storable(name).encode(errors="replace").decode().split())
    if not 0 < len(name) <= LONGEST_SOURCE_NAME:
        problem = f"A source's name needs 1 to {LONGEST_SOURCE_NAME} characters."
        raise InputError(problem, "Give one such as PubMed.")
    return name


def read_intake(task: Task, path: Path, options: TableOptions) -> Intake:
    """Read a file of items, or fetch the papers in a list of PMIDs.

    Only a screening takes a table for a search. Elsewhere its rows are items and no more.
    """
    if (pmids := pubmed.read_pmids(path)) is not None:
        return fetched_intake(task, path, pubmed.fetch_records(pmids))
    try:  # The records come first, so that a table is not read again with its items in memory.
        records = _records(task, path, options)
    except InputError:
        _usable(task.read_items(path, options), path)  # If this fails too, it knows better why.
        raise
    return _intake(path, _usable(task.read_items(path, options), path), records)


def fetched_intake(task: Task, path: Path, records: pl.DataFrame) -> Intake:
    """Take in the records that PubMed sent for the list at `path`."""
    return _intake(path, _usable(task.read_items(pubmed.items_of(records), DETECT), path), records)


def with_answers(
    task: Task, files: Sequence[Intake], path: Path, options: TableOptions
) -> list[Intake]:
    """Give the files' items the answers in another file, in place of any of their own."""
    with notices.collecting(quiet=True):  # The file is read again below.
        made = task.items_for(path, {i.name: i for file in files for i in file.items}, options)
    files = [files[0]._replace(items=files[0].items + made), *files[1:]]
    found = [item for file in files for item in file.items]
    known = read_known(task.read_known, path, found, options)
    refuse_unclear_gold(known, found, path)
    return [
        file._replace(items=[item._replace(gold=known.get(item.name)) for item in file.items])
        for file in files
    ]


def items_from(task: Task, papers: Sequence[tuple[str, str, str]]) -> list[Item]:
    """Make an item of each record's name, title and abstract."""
    if not papers:
        return []
    rows = [(str(number), title, abstract) for number, (_, title, abstract) in enumerate(papers)]
    frame = pl.DataFrame(
        rows, dict.fromkeys(("item", "title", "abstract"), pl.String), orient="row"
    )
    with notices.collecting(quiet=True):
        made = {item.name: item for item in task.read_items(frame, DETECT)}
    return [made[str(number)]._replace(name=name) for number, (name, _, _) in enumerate(papers)]


def _records(task: Task, path: Path, options: TableOptions) -> pl.DataFrame | None:
    with notices.collecting(quiet=True):  # The items' reader says it all.
        records = read_records(path, options)
    is_table = records is not None and records["format"][0] in (TABLE, OWN_TABLE)
    return None if is_table and task.screening() is None else records


def _intake(path: Path, items: list[Item], records: pl.DataFrame | None) -> Intake:
    stem = path.name.removesuffix(".gz").rpartition(".")[0].strip() or path.name.strip()
    file = Intake(path, items, None, "", "other").named(stem[:LONGEST_SOURCE_NAME] or "File")
    if records is None or not {item.name for item in items} <= set(records["item"]):
        return file
    texts = records.select(pl.col(pl.String))
    records = records.with_columns(  # To replace nothing would still copy a column.
        column.str.replace_all("\0", "\ufffd", literal=True)
        for column in texts
        if column.str.contains("\0", literal=True).any()
    )
    databases = records["database"].unique()
    database = databases[0].strip()[:LONGEST_SOURCE_NAME] if len(databases) == 1 else ""
    return file._replace(records=records).named(database or file.source)


def _usable(found: Sequence[Item], path: Path) -> list[Item]:
    """The items that have something to show, in a form that every database can hold."""
    kept = [
        item._replace(title=storable(item.title), text=storable(item.text))
        for item in found
        if item.title.strip() or item.text.strip() or item.image or item.payload
    ]
    if not kept:
        raise InputError(
            "No item here has a title, text or image to show.",
            "Name the column of text with --text-column.",
            source=path,
        )
    if odd := next((item.name for item in kept if storable(item.name) != item.name), None):
        raise InputError(f"The id {odd!r} is not text.", "Change it.", source=path)
    if empty := len(found) - len(kept):
        notices.warn(f"Items left out because they have nothing to show: {empty:,}.", path)
    return kept


def read_known(
    read: KnownReader, path: Path, items: Sequence[Item], options: TableOptions
) -> Known:
    """Read a file of gold or truth, and keep what it says about these items."""
    by_name = {item.name: item for item in items}
    known = read(path, by_name, options)
    theirs = pl.Series(list(known), dtype=pl.String)
    ours = with_known_dois(theirs, pl.Series(list(by_name), dtype=pl.String))
    # A table with no column of ids gives a paper one that is made from its text.
    made = {text_id(item.title, item.text): item.name for item in items if item.title}
    ours = pl.Series([name if name in by_name else made.get(name, name) for name in ours])
    if ours.to_list() != list(known):
        names = dict(zip(theirs, ours, strict=True))
        as_spelled = {their: by_name[our] for their, our in names.items() if our in by_name}
        with notices.collecting(quiet=True):  # The task checks the answers against these items too.
            known = read(path, as_spelled, options)
        known = {names[name]: answer for name, answer in known.items()}
    kept = {name: answer for name, answer in known.items() if name in by_name}
    if not kept:
        remedy = f"Check that it holds answers, under ids such as {next(iter(by_name), '')!r}."
        raise InputError("This file has answers for none of the items.", remedy, source=path)
    if strays := sorted(known.keys() - kept.keys()):
        example = f"{len(strays):,}, such as {strays[0]!r}"
        notices.warn(f"Answers left out because there is no such item: {example}.", path)
    return kept
