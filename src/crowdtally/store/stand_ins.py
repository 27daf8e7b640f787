"""Records that stand in for those of older items, until their own file is added again."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, exists, func, select, update

from crowdtally.store.batches import batches
from crowdtally.store.database import Transaction
from crowdtally.store.schema import queue
from crowdtally.store.schema.records import item_sources, pairs, records, sources

IN_ITS_PLACE = "The record that it stood for"
"""The reason of a join from a stand-in to its heir. Such a pair lasts only until `give_way`."""

_PLACES = pairs.alias("places")
_IS_PLACE = _PLACES.c.reason == IN_ITS_PLACE


def older_items(db: Transaction) -> list[int]:
    """The items that were added before sources were kept."""
    has_source = exists().where(item_sources.c.item_id == queue.c.item_id)
    return list(db.scalars(select(queue.c.item_id).where(~has_source)))


def give_way(db: Transaction, ids: Sequence[int]) -> None:
    """Give these stand-ins' items and pairs to their heirs, and delete them."""
    old = records.alias("stand_ins")
    is_heir = _IS_PLACE, _PLACES.c.first_id == old.c.id, _PLACES.c.second_id == records.c.id
    homes = select(old.c.source_id, records.c.source_id).where(*is_heir).distinct()
    moves = db.execute(homes).all()
    inherited = {name: old.c[name] for name in ("shown", "own_item_id", "own_role")}
    db.execute(update(records).where(*is_heir).values(inherited))
    for end in pairs.c["first_id", "second_id"]:
        is_theirs = _IS_PLACE, _PLACES.c.first_id == end, pairs.c.reason != IN_ITS_PLACE
        db.execute(update(pairs).where(*is_theirs).values({end: _PLACES.c.second_id}))
    db.execute(delete(pairs).where(pairs.c.reason == IN_ITS_PLACE))
    for batch in batches(ids):
        db.execute(delete(records).where(records.c.id.in_(batch)))
    is_duplicate = records.c.item_id.is_not(None) & ~records.c.shown
    counts = {"records": _count(), "duplicates": _count(is_duplicate)}
    changed = {source for move in moves for source in move}
    db.execute(update(sources).where(sources.c.id.in_(changed)).values(counts))
    for source, heirs in dict(moves).items():
        if not db.scalar(select(sources.c.records).where(sources.c.id == source)):
            db.execute(update(pairs).where(pairs.c.source_id == source).values(source_id=heirs))
            db.execute(delete(sources).where(sources.c.id == source))


def _count(*conditions: Any) -> Any:
    is_its_own = records.c.source_id == sources.c.id
    return select(func.count()).where(is_its_own, *conditions).scalar_subquery()
