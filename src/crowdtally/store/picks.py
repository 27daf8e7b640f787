"""Finding an item that a worker has not read.

Each query walks an index from one end and stops at the first item that it can use, so its cost
does not depend on the number of items.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Double, Integer, bindparam, case, exists, func, or_, select, text

from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared, first
from crowdtally.store.schema import HAS_ROOM, IS_FRESH, MAX_ID, offers, queue, readings


class Place(NamedTuple):
    """An item's place in the queue. `taken` counts its readings and open leases."""

    item: int
    role: str
    taken: int
    wanted: int


class Room(NamedTuple):
    """The part of an ordinary item that newcomers may hold: a `share`, or else `least` readings."""

    share: float
    least: int


ANYWHERE = Room(share=1.0, least=MAX_ID)

_PLACES = select(*queue.c["item_id", "role", "taken", "wanted"])
_SIZE = case((queue.c.taken < queue.c.wanted, queue.c.wanted), else_=queue.c.taken + 1)
_IN_ROOM = or_(
    queue.c.newcomers < bindparam("least"),
    queue.c.newcomers + 1 <= bindparam("share", type_=Double) * _SIZE,
)
_UNREAD = _PLACES.where(
    ~exists().where(
        readings.c.worker_id == bindparam("worker"), readings.c.item_id == queue.c.item_id
    )
)
_BY_READINGS = (queue.c.taken, queue.c.lot)

_PLACE = Prepared(_PLACES.where(queue.c.item_id == bindparam("item")))
_PLACE_IN_ROOM = Prepared(_PLACES.where(queue.c.item_id == bindparam("item"), _IN_ROOM))
_ANY_GOLD = Prepared(_PLACES.where(queue.c.role == "gold").limit(1))
_TRAINING_TOTAL = Prepared(select(func.count()).where(queue.c.role == "training"))
_OFFERED = Prepared(
    _UNREAD.join_from(offers, queue, offers.c.item_id == queue.c.item_id)
    .where(offers.c.group_name == bindparam("group"), _IN_ROOM)
    .order_by(offers.c.priority.desc(), offers.c.item_id.desc())
    .limit(bindparam("limit", type_=Integer))
)


def _first_unread(*conditions: Any, by: Sequence[Any]) -> Callable[..., Place | None]:
    """Make a search, to call with a transaction, a worker, and any parameters of the conditions."""
    search = Prepared(_UNREAD.where(*conditions).order_by(*by).limit(1))
    return lambda db, worker, **values: first(Place, search(db, worker=worker, **values))


_least_read = _first_unread(text(HAS_ROOM), _IN_ROOM, by=_BY_READINGS)
_unjudged = _first_unread(
    text(IS_FRESH), queue.c.taken < bindparam("most"), _IN_ROOM, by=_BY_READINGS
)
_from_lot = _first_unread(
    text(HAS_ROOM), queue.c.lot >= bindparam("lot"), _IN_ROOM, by=[queue.c.lot]
)

gold = _first_unread(queue.c.role == "gold", by=_BY_READINGS)
"""The least read gold item."""

training = _first_unread(queue.c.role == "training", by=[queue.c.position])
"""The next training item."""


def least_read(db: Transaction, worker: int, room: Room) -> Place | None:
    """The least read of the items below their quota."""
    return _least_read(db, worker, **room._asdict())


def unjudged(db: Transaction, worker: int, room: Room, most: int) -> Place | None:
    """The least read of the items that have changed since the last fit, and have under `most`."""
    return _unjudged(db, worker, most=most, **room._asdict())


def at_random(db: Transaction, worker: int, room: Room, lot: float) -> Place | None:
    """The item below its quota whose lot comes next after this one, going round."""
    search = partial(_from_lot, db, worker, **room._asdict())
    return search(lot=lot) or search(lot=0.0)


def offered(db: Transaction, worker: int, room: Room, group: str, limit: int) -> list[Place]:
    """The items on which the last fit most wants another reading from this group."""
    rows = _OFFERED(db, worker=worker, group=group, limit=limit, **room._asdict())
    return [Place(*row) for row in rows]


def is_in_room(db: Transaction, item: int, room: Room) -> bool:
    """Whether one more reading of this item would stay within the room."""
    return bool(_PLACE_IN_ROOM(db, item=item, **room._asdict()))


def any_gold(db: Transaction) -> bool:
    """Whether there is a gold item."""
    return bool(_ANY_GOLD(db))


def place(db: Transaction, item: int) -> Place:
    """Read an item's place."""
    return Place._make(_PLACE(db, item=item)[0])


def count_training(db: Transaction) -> int:
    """How many training items there are."""
    return int(_TRAINING_TOTAL(db)[0][0])
