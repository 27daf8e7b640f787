"""Where a screening's records came from and went: their totals, and the records in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, exists, func, select, text

from crowdtally.store.database import Row, Transaction
from crowdtally.store.outcomes import totals
from crowdtally.store.schema import IS_PERSON, IS_STALE, items, queue, readings, workers
from crowdtally.store.schema.records import FIELDS, item_sources, pairs, records, sources
from crowdtally.store.schema.results import outcomes
from crowdtally.store.totals import total

_BATCH = 500
_WHOLE_RECORD = (records.c.name.label("item"), *records.c[FIELDS])


class Study(NamedTuple):
    """A live item, with all that an export says of it.

    Attributes:
        record: The record that it was made from, if that was kept.
        sources: The names of the sources of all its records.
        notes: Each reader who left a note, and the note.
    """

    item: Row
    record: Row | None
    sources: list[str]
    notes: list[tuple[str, str]]


class ReadingCount(NamedTuple):
    """How many `items` were settled alike, had so many `readers`, and were in conflict or not.

    Only people count as readers.

    Attributes:
        is_merged: Whether the readings gave an answer, by agreement or through the model.
        is_changed: Whether the organiser then gave another.
    """

    settled_by: str
    readers: int
    in_conflict: bool
    is_merged: bool
    is_changed: bool
    items: int


def has_records(db: Transaction) -> bool:
    """Whether some of the items came from files of citations."""
    return bool(db.scalar(select(exists().where(sources.c.complete, sources.c.records > 0))))


def has_pictures(db: Transaction) -> bool:
    """Whether the items are pictures, to judge by the first."""
    return bool(db.scalar(select(items.c.image).order_by(items.c.id).limit(1)))


def outcomes_cover_items(db: Transaction) -> bool:
    """Whether the items that have an outcome are exactly the live ones."""
    is_live, has_outcome = queue.c.role != "duplicate", outcomes.c.item_id.is_not(None)
    changed = select(queue.c.item_id).outerjoin(outcomes, outcomes.c.item_id == queue.c.item_id)
    return db.scalar(changed.where(text(IS_STALE), is_live != has_outcome).limit(1)) is None


def totals_by_source(db: Transaction) -> list[Row]:
    """Each source's records, duplicates and empty records. Files of one name are one source.

    An item that is no citation counts as one record.
    """
    found = sources.c.records + sources.c.plain_items
    sums = (total(sources.c[name]).label(name) for name in ("duplicates", "empty"))
    query = select(*sources.c["kind", "name"], total(found).label("records"), *sums).where(
        sources.c.complete, found > 0
    )
    by_name = query.group_by(sources.c.kind, sources.c.name)
    return list(db.execute(by_name.order_by(func.min(sources.c.id))))


def reading_counts(db: Transaction) -> list[ReadingCount]:
    """How the live items were read, apart from training and gold."""
    return [ReadingCount._make([*sort, count]) for sort, count in totals(db, "read").items()]


def joined_by_hand(db: Transaction) -> int:
    """How many of the joins in force were made by a person."""
    query = select(func.count()).join_from(pairs, sources).where(sources.c.complete)
    return db.execute(query.where(pairs.c.by_hand, pairs.c.state == "joined")).scalar_one()


def readers_set_aside(db: Transaction) -> int:
    """How many people read past their training, and have had their readings left out."""
    query = select(func.count()).where(workers.c.set_aside, workers.c.readings > workers.c.trained)
    return db.execute(query.where(IS_PERSON)).scalar_one()


def every_outcome(db: Transaction) -> Iterator[list[Row]]:
    """Each live item's `id`, and what its decision follows from."""
    decided = outcomes.c["answer", "settled_by", "readings", "model_readings"]
    return _batches(db, select(outcomes.c.item_id.label("id"), *decided), outcomes.c.item_id)


def studies(db: Transaction, ids: Sequence[int]) -> list[Study]:
    """These live items, in the order in which they were added."""
    shown = select(records.c.item_id, *_WHOLE_RECORD).where(records.c.shown)
    kept = {row.item_id: row for row in db.execute(shown.where(records.c.item_id.in_(ids)))}
    origins = (
        select(records.c.item_id, sources.c.name)
        .join_from(records, sources)
        .where(records.c.item_id.in_(ids), sources.c.complete)
        .order_by(records.c.id)
    )
    own_origins = (
        select(item_sources.c.item_id, sources.c.name)
        .join_from(item_sources, sources)
        .where(item_sources.c.item_id.in_(set(ids) - kept.keys()))
    )
    noted = (
        select(readings.c.item_id, workers.c.name, readings.c.note)
        .join_from(readings, workers, workers.c.id == readings.c.worker_id)
        .where(readings.c.item_id.in_(ids), readings.c.note != "", ~workers.c.set_aside)
        .order_by(readings.c.assignment_id)
    )
    found_in, notes = defaultdict(list), defaultdict(list)
    for item, source in (*db.execute(own_origins), *db.execute(origins)):
        found_in[item].append(source)
    for item, worker, note in db.execute(noted):
        notes[item].append((worker, note))
    query = (
        select(*items.c["id", "name", "title", "text", "note"])
        .add_columns(*outcomes.c["answer", "settled_by", "readings", "model_readings"])
        .add_columns(*outcomes.c["stage", "reason", "probability", "votes"])
        .join_from(items, outcomes)
        .where(items.c.id.in_(ids))
    )
    rows = db.execute(query.order_by(items.c.id))
    return [Study(row, kept.get(row.id), found_in[row.id], notes[row.id]) for row in rows]


def removed_records(db: Transaction) -> Iterator[list[Row]]:
    """The duplicates, each with its `study` and `study_title`, and the empty records."""
    query = (
        select(records.c.id, *_WHOLE_RECORD, sources.c.name.label("source"))
        .add_columns(items.c.name.label("study"), items.c.title.label("study_title"))
        .join_from(records, sources)
        .outerjoin(items, items.c.id == records.c.item_id)
        .where(sources.c.complete, ~records.c.shown)
    )
    return _batches(db, query, records.c.id)


def _batches(db: Transaction, query: Select[Any], key: Any) -> Iterator[list[Row]]:
    """Page through a query whose first column is `key`, with no cursor left open meanwhile."""
    last = 0
    while batch := list(db.execute(query.where(key > last).order_by(key).limit(_BATCH))):
        yield batch
        last = batch[-1][0]
