"""Finding an item that a worker has not read.

Each query walks an index from one end and stops at the first item that it can use, so its cost
does not depend on the number of items.
"""

from typing import Any, NamedTuple

from sqlalchemy import Integer, bindparam, exists, func, select, text

from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import HAS_ROOM, IS_FRESH, offers, queue, readings


class Place(NamedTuple):
    """An item's place in the queue. `taken` counts its readings and open leases."""

    item: int
    role: str
    taken: int
    wanted: int


_PLACES = select(*queue.c["item_id", "role", "taken", "wanted"])
_UNREAD = _PLACES.where(
    ~exists().where(
        readings.c.worker_id == bindparam("worker"), readings.c.item_id == queue.c.item_id
    )
)
_BY_READINGS = (queue.c.taken, queue.c.lot)
_BELOW_MOST = queue.c.taken < bindparam("most")

_PLACE = Prepared(_PLACES.where(queue.c.item_id == bindparam("item")))
_RANDOM = Prepared(
    _UNREAD.where(text(HAS_ROOM), queue.c.lot >= bindparam("lot")).order_by(queue.c.lot).limit(1)
)
_LEAST_READ = Prepared(_UNREAD.where(text(HAS_ROOM)).order_by(*_BY_READINGS).limit(1))
_FRESH = Prepared(_UNREAD.where(text(IS_FRESH), _BELOW_MOST).order_by(*_BY_READINGS).limit(1))
_GOLD = Prepared(_UNREAD.where(queue.c.role == "gold").order_by(*_BY_READINGS).limit(1))
_TRAINING = Prepared(_UNREAD.where(queue.c.role == "training").order_by(queue.c.position).limit(1))
_TRAINING_TOTAL = Prepared(select(func.count()).where(queue.c.role == "training"))
_OFFERED = Prepared(
    _UNREAD.join_from(offers, queue, offers.c.item_id == queue.c.item_id)
    .where(offers.c.group_name == bindparam("group"))
    .order_by(offers.c.priority.desc(), offers.c.item_id.desc())
    .limit(bindparam("limit", type_=Integer))
)


def place(db: Transaction, item: int) -> Place:
    """Read an item's place."""
    return Place._make(_PLACE(db, item=item)[0])


def at_random(db: Transaction, worker: int, lot: float) -> Place | None:
    """The item below its quota whose lot comes next after this one, going round."""
    return _first(_RANDOM(db, worker=worker, lot=lot) or _RANDOM(db, worker=worker, lot=0.0))


def least_read(db: Transaction, worker: int) -> Place | None:
    """The least read of the items below their quota."""
    return _first(_LEAST_READ(db, worker=worker))


def unjudged(db: Transaction, worker: int, most: int) -> Place | None:
    """The least read of the items that have changed since the last fit and have room for more."""
    return _first(_FRESH(db, worker=worker, most=most))


def gold(db: Transaction, worker: int) -> Place | None:
    """The least read gold item."""
    return _first(_GOLD(db, worker=worker))


def training(db: Transaction, worker: int) -> Place | None:
    """The next training item."""
    return _first(_TRAINING(db, worker=worker))


def count_training(db: Transaction) -> int:
    """How many training items there are."""
    return int(_TRAINING_TOTAL(db)[0][0])


def offered(db: Transaction, worker: int, group: str, limit: int) -> list[Place]:
    """The items on which the last fit most wants another reading from this group."""
    rows = _OFFERED(db, worker=worker, group=group, limit=limit)
    return [Place._make(row) for row in rows]


def _first(rows: list[list[Any]]) -> Place | None:
    return Place._make(rows[0]) if rows else None
