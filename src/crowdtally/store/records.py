"""Whole records, and the study that each belongs to."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import exists, func, insert, select, update

from crowdtally.store import items, schema
from crowdtally.store.batches import batches
from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import queue, readings
from crowdtally.store.schema.records import FIELDS, records, sources
from crowdtally.store.schema.results import outcomes
from crowdtally.store.sources import INCOMPLETE
from crowdtally.store.stages import IS_HELD

DETAILS = FIELDS[: FIELDS.index("pmid") + 1]
"""The fields by which two records are compared."""
LINKS = ("id", "source_id", "item_id", "own_item_id", "shown")
IS_ADDED = records.c.source_id.not_in(INCOMPLETE)
"""Put as `IN` the complete ones, it would have SQLite read all of a source's records."""

_WHOLE = (
    select(records, sources.c.name.label("source"), sources.c.file_name)
    .join_from(records, sources)
    .where(sources.c.complete)
    .order_by(records.c.id)
)


def next_id(db: Transaction) -> int:
    """An id above every record's."""
    return (db.scalar(select(func.max(records.c.id))) or 0) + 1


def add(db: Transaction, rows: Sequence[dict[str, Any]]) -> None:
    """Store records."""
    db.execute(insert(records), rows)


def in_studies(db: Transaction) -> Iterator[Sequence[Row]]:
    """The `LINKS`, name and `DETAILS` of each record that has an item, in order and in batches."""
    query = select(*records.c[(*LINKS, "name", *DETAILS)]).order_by(records.c.id)
    query = query.where(IS_ADDED, records.c.item_id.is_not(None))
    return db.execute(query.execution_options(yield_per=10_000)).partitions()


def items_without(db: Transaction) -> list[int]:
    """The live items that no record was made into."""
    has_record = exists().where(records.c.own_item_id == queue.c.item_id, IS_ADDED)
    query = select(queue.c.item_id).where(queue.c.role != "duplicate", ~has_record)
    return list(db.scalars(query))


def some(db: Transaction, ids: Iterable[int]) -> dict[int, Row]:
    """These records by their ids, whole, with the `source` and `file_name` of each."""
    queries = (_WHOLE.where(records.c.id.in_(batch)) for batch in batches(ids))
    return {record.id: record for query in queries for record in db.execute(query)}


def of_study(db: Transaction, item: int) -> list[Row]:
    """The records of a live item, as `some` gives them."""
    return list(db.execute(_WHOLE.where(records.c.item_id == item)))


def live_item(db: Transaction, item: int) -> int:
    """The item that stands for this one: itself, unless it was retired."""
    query = select(records.c.item_id).where(records.c.own_item_id == item, IS_ADDED)
    return db.scalar(query) or item


def shared_studies(db: Transaction, source: int) -> list[int]:
    """The live items that have records both from this source and from others."""
    others = records.alias()
    is_shared = exists().where(others.c.item_id == records.c.item_id, others.c.source_id != source)
    query = select(records.c.item_id).where(records.c.source_id == source, is_shared)
    return list(db.scalars(query.distinct()))


def progress(db: Transaction, item: int) -> Row:
    """How far an item has come: its place in the queue, its known answer and its outcome."""
    query = (
        select(*queue.c["role", "readings", "taken"], schema.items.c.gold)
        .add_columns(*outcomes.c["answer", "stage", "queued"])
        .add_columns(IS_HELD.label("is_held"))
        .add_columns((func.coalesce(outcomes.c.settled_by, "") != "").label("is_decided"))
        .add_columns(exists().where(readings.c.item_id == item).label("is_read"))
        .join_from(queue, schema.items)
        .outerjoin(outcomes, outcomes.c.item_id == queue.c.item_id)
    )
    return db.execute(query.where(queue.c.item_id == item)).one()


def retire(db: Transaction, shown: Row) -> None:
    """Retire the item that was made from a record, which becomes a duplicate."""
    role = select(queue.c.role).where(queue.c.item_id == shown.own_item_id).scalar_subquery()
    _set_shown(db, shown, shown=False, own_role=role)
    items.retire(db, [shown.own_item_id])


def show(db: Transaction, record: Row, item: int) -> None:
    """Note that a live item was made from this record, which is a duplicate no more."""
    _set_shown(db, record, shown=True, own_item_id=item, own_role=None)


def move(db: Transaction, members: Iterable[Row], item: int) -> None:
    """Put these records in an item's study."""
    ids = [record.id for record in members]
    db.execute(update(records).where(records.c.id.in_(ids)).values(item_id=item))


def _set_shown(db: Transaction, record: Row, **values: Any) -> None:
    db.execute(update(records).where(records.c.id == record.id).values(values))
    duplicates = sources.c.duplicates + (-1 if values["shown"] else 1)
    db.execute(
        update(sources).where(sources.c.id == record.source_id).values(duplicates=duplicates)
    )
