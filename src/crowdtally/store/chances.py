"""The order in which items that nobody has begun are handed out, when the likeliest come first."""

from collections.abc import Mapping, Sequence

from sqlalchemy import bindparam, select, text, update

from crowdtally.data.items import Item
from crowdtally.store.database import Transaction
from crowdtally.store.schema import HAS_ROOM, items, queue

_IS_UNBEGUN = queue.c.taken == 0


def of_unbegun(db: Transaction) -> dict[int, float]:
    """The chance of each item that wants readings, and that nobody has read or holds."""
    return _of_unbegun(db, "chance")


def fingerprints(db: Transaction) -> dict[int, float]:
    """For each of those, a number that tells it from a deleted item that had the same id."""
    return _of_unbegun(db, "audit_lot")


def texts(db: Transaction, ids: Sequence[int]) -> list[Item]:
    """The title and text of these items, each named by its id."""
    query = select(*items.c["id", "title", "text"]).where(items.c.id.in_(ids)).order_by(items.c.id)
    return [Item(str(number), title, body) for number, title, body in db.execute(query)]


def publish(db: Transaction, chances: Mapping[int, float]) -> None:
    """Set these items' chances. One that has been begun meanwhile keeps the chance that it had."""
    change = update(queue).where(queue.c.item_id == bindparam("item"), _IS_UNBEGUN)
    rows = [{"item": item, "chance": chance} for item, chance in chances.items()]
    db.execute(change.values(stale=queue.c.stale), rows)


def _of_unbegun(db: Transaction, column: str) -> dict[int, float]:
    query = select(queue.c.item_id, queue.c[column]).where(text(HAS_ROOM), _IS_UNBEGUN)
    return dict(sorted(map(tuple, db.execute(query))))
