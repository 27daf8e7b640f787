"""Finding an item that a worker has not read.

Each query walks an index from one end and stops at the first item that it can use, so its cost
does not depend on the number of items.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Integer, bindparam, exists, func, select, text

from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared, first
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

_PLACE = Prepared(_PLACES.where(queue.c.item_id == bindparam("item")))
_TRAINING_TOTAL = Prepared(select(func.count()).where(queue.c.role == "training"))
_OFFERED = Prepared(
    _UNREAD.join_from(offers, queue, offers.c.item_id == queue.c.item_id)
    .where(offers.c.group_name == bindparam("group"))
    .order_by(offers.c.priority.desc(), offers.c.item_id.desc())
    .limit(bindparam("limit", type_=Integer))
)


def _first_unread(*conditions: Any, by: Sequence[Any]) -> Callable[..., Place | None]:
    """Make a search, to call with a transaction, a worker, and any parameters of the conditions."""
    search = Prepared(_UNREAD.where(*conditions).order_by(*by).limit(1))
    return lambda db, worker, **values: first(Place, search(db, worker=worker, **values))


least_read = _first_unread(text(HAS_ROOM), by=_BY_READINGS)
"""The least read of the items below their quota."""

unjudged = _first_unread(text(IS_FRESH), queue.c.taken < bindparam("most"), by=_BY_READINGS)
"""The least read of the items that have changed since the last fit, and have under `most`."""

gold = _first_unread(queue.c.role == "gold", by=_BY_READINGS)
"""The least read gold item."""

training = _first_unread(queue.c.role == "training", by=[queue.c.position])
"""The next training item."""

_from_lot = _first_unread(text(HAS_ROOM), queue.c.lot >= bindparam("lot"), by=[queue.c.lot])


def at_random(db: Transaction, worker: int, lot: float) -> Place | None:
    """The item below its quota whose lot comes next after this one, going round."""
    return _from_lot(db, worker, lot=lot) or _from_lot(db, worker, lot=0.0)


def offered(db: Transaction, worker: int, group: str, limit: int) -> list[Place]:
    """The items on which the last fit most wants another reading from this group."""
    return [Place(*row) for row in _OFFERED(db, worker=worker, group=group, limit=limit)]


def place(db: Transaction, item: int) -> Place:
    """Read an item's place."""
    return Place._make(_PLACE(db, item=item)[0])


def count_training(db: Transaction) -> int:
    """How many training items there are."""
    return int(_TRAINING_TOTAL(db)[0][0])
