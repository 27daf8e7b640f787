"""The files that items came from. Until a source is complete, nothing of it counts anywhere."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, Table, delete, exists, func, insert, or_, select, text, update

from crowdtally.store import items, schema
from crowdtally.store.batches import BATCH
from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import IS_OPEN, MAX_ID, assignments, queue, readings
from crowdtally.store.schema.records import item_sources, pairs, records, sources, staged

INCOMPLETE = select(sources.c.id).where(~sources.c.complete)

_OF_OWN_ITEM = item_sources.c.item_id == records.c.own_item_id
_OF_AN_ITEM = (staged, item_sources, schema.offers, schema.conclusions, assignments, queue)


def complete(db: Transaction) -> list[Row]:
    """The sources that count, oldest first."""
    return list(db.execute(select(sources).where(sources.c.complete).order_by(sources.c.id)))


def get(db: Transaction, source: int) -> Row | None:
    """Read a source, if a complete one has this id."""
    query = select(sources).where(sources.c.id == source, sources.c.complete)
    return db.execute(query).first() if 0 < source <= MAX_ID else None


def start(db: Transaction, **values: Any) -> int:
    """Store an incomplete source, and return its id."""
    return int(db.execute(insert(sources).returning(sources.c.id), values).scalar_one())


def change(db: Transaction, ids: Sequence[int], **values: Any) -> None:
    """Set columns of these sources."""
    db.execute(update(sources).where(sources.c.id.in_(ids)).values(values))


def attribute(db: Transaction, source_of: dict[int, int]) -> None:
    """Note the source of each of these items."""
    rows = [{"item_id": item, "source_id": source} for item, source in source_of.items()]
    db.execute(insert(item_sources), rows)


def count_used(db: Transaction, source: int, now: float) -> int:
    """How many of a source's items have been read or settled, or are in a worker's hands."""
    theirs = item_sources.c.item_id
    is_used = or_(
        exists().where(readings.c.item_id == theirs),
        exists().where(schema.items.c.id == theirs, schema.items.c.settled_by.is_not(None)),
        theirs.in_(
            select(assignments.c.item_id).where(text(IS_OPEN), assignments.c.expires_at > now)
        ),
    )
    query = select(func.count(theirs)).where(item_sources.c.source_id == source, is_used)
    return db.execute(query).scalar_one()


def has_older_items(db: Transaction, source: int) -> bool:
    """Whether it stands for items that were added before sources were kept."""
    is_older = records.c.own_item_id.is_not(None) & ~exists().where(_OF_OWN_ITEM)
    return bool(db.scalar(select(exists().where(records.c.source_id == source, is_older))))


def hand_back(db: Transaction, source: int) -> None:
    """Move each of a source's records to the source of its own item. If none is left, it goes."""
    theirs = records.c.source_id == source
    homes = select(item_sources.c.source_id, func.count()).join(records, _OF_OWN_ITEM).where(theirs)
    for home, count in db.execute(homes.group_by(item_sources.c.source_id)).all():
        change(db, [home], records=sources.c.records + count)
        change(db, [home], plain_items=sources.c.plain_items - count)
        change(db, [source], records=sources.c.records - count)
    new = select(item_sources.c.source_id).where(_OF_OWN_ITEM).scalar_subquery()
    db.execute(update(records).where(theirs).values(source_id=func.coalesce(new, source)))
    db.execute(delete(sources).where(sources.c.id == source, sources.c.records == 0))


def withdraw(db: Transaction, source: int) -> None:
    """Make a source count no more, and retire its items, so that `sweep` will delete it all."""
    change(db, [source], complete=False)
    items.retire(db, _items_of([source]))
    theirs = select(records.c.id).where(records.c.source_id == source)
    has_one = or_(pairs.c.first_id.in_(theirs), pairs.c.second_id.in_(theirs))
    db.execute(update(pairs).where(pairs.c.source_id != source, has_one).values(source_id=source))


def any_incomplete(db: Transaction) -> bool:
    """Whether there is anything to sweep."""
    return db.scalar(INCOMPLETE.limit(1)) is not None


def images_to_sweep(db: Transaction) -> set[str]:
    """The images that only the items of incomplete sources have."""
    images = select(schema.items.c.image).where(schema.items.c.image != "")
    is_going = schema.items.c.id.in_(_items_of(INCOMPLETE))

    def named(which: Any) -> set[str]:
        return {name for cell in db.scalars(images.where(which)) for name in cell.split("\n")}

    going = named(is_going)
    return going and going - named(~is_going)


def sweep(db: Transaction) -> bool:
    """Delete a batch of what belongs to incomplete sources, and say whether more is left."""
    if ids := _some(db, pairs):
        db.execute(delete(pairs).where(pairs.c.id.in_(ids)))
    elif ids := _some(db, records):
        db.execute(delete(records).where(records.c.id.in_(ids)))
    elif ids := list(db.scalars(_items_of(INCOMPLETE).limit(BATCH))):
        for table in _OF_AN_ITEM:
            db.execute(delete(table).where(table.c.item_id.in_(ids)))
        db.execute(delete(schema.items).where(schema.items.c.id.in_(ids)))
    else:
        db.execute(delete(sources).where(~sources.c.complete))
    return bool(ids)


def _items_of(these: Any) -> Select[tuple[int]]:
    return select(item_sources.c.item_id).where(item_sources.c.source_id.in_(these))


def _some(db: Transaction, table: Table) -> list[int]:
    return list(
        db.scalars(select(table.c.id).where(table.c.source_id.in_(INCOMPLETE)).limit(BATCH))
    )
