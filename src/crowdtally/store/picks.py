"""Finding an item that a worker has not read.

Each query walks an index from one end and stops at the first few items that it can use, so its
cost does not depend on the number of items.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, Integer, Select, bindparam, exists, func, select, text

from crowdtally.store.access import Contended, is_beside
from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import (
    AFTER_MODELS,
    BEFORE_MODELS,
    HAS_ROOM,
    IS_FRESH,
    IS_OPEN,
    IS_PERSON,
    assignments,
    offers,
    queue,
    workers,
)


class Place(NamedTuple):
    """An item's place in the queue.

    `taken` counts people's readings and open leases, and `newcomers` those that newcomers hold.
    `turns` counts those of people and models alike, so every lease changes it.
    """

    item: int
    role: str
    taken: int
    wanted: int
    newcomers: int
    model_readings: int
    turns: int


CHECK = 2.0
"""The priority of an offer that is made to check a model. That of a doubt is under 1."""

Search = Callable[..., list[Place]]
"""Takes a transaction, a worker, a limit, and any further parameters."""


def _is_unread(item: Any) -> Any:
    """Nor may the worker hold it, or have skipped it."""
    theirs = assignments.c.item_id == item, assignments.c.worker_id == bindparam("worker")
    return ~exists().where(*theirs, assignments.c.state != "lapsed")


def _places(rows: Any) -> Select[Any]:
    counters = rows.c["item_id", "role", "taken", "wanted", "newcomers", "model_readings"]
    return select(*counters, rows.c.taken + rows.c.model_taken)


_PLACES = _places(queue)
_UNREAD = _PLACES.where(_is_unread(queue.c.item_id))
_BEGUN_LOOK = 200
"""A worker who has read so many of the fullest items is taken to be ahead of all the others."""
_BY_READINGS = (queue.c.taken, queue.c.lot)

_THIS_PLACE = _PLACES.where(queue.c.item_id == bindparam("item"))
_PLACE = Prepared(_THIS_PLACE)
_LOCKED_PLACE = Prepared(_THIS_PLACE.with_for_update(key_share=True))
_WATCHED = ("item", "turns", "wanted")
_SEEN = (
    func.unnest(*(bindparam(name, type_=ARRAY(Integer)) for name in _WATCHED))
    .table_valued(*_WATCHED, with_ordinality="rank")
    .render_derived()
)
_CLAIM = Prepared(
    select(queue.c.item_id)
    .join(_SEEN, _SEEN.c.item == queue.c.item_id)
    .where(queue.c.taken + queue.c.model_taken == _SEEN.c.turns, queue.c.wanted == _SEEN.c.wanted)
    .order_by(_SEEN.c.rank)
    .limit(1)
    .with_for_update(of=queue, skip_locked=True, key_share=True)
)
_IF_UNREAD = Prepared(_UNREAD.where(queue.c.item_id == bindparam("item")))
_ANY_GOLD = Prepared(_PLACES.where(queue.c.role == "gold").limit(1))
_TRAINING_TOTAL = Prepared(select(func.count()).where(queue.c.role == "training"))
_OFFERED = Prepared(
    _UNREAD.add_columns(offers.c.priority)
    .join_from(offers, queue, offers.c.item_id == queue.c.item_id)
    .where(offers.c.group_name == bindparam("group"), queue.c.taken < bindparam("most"))
    .order_by(offers.c.priority.desc(), offers.c.item_id.desc())
    .limit(bindparam("limit", type_=Integer))
)


def _search(query: Select[Any]) -> Search:
    search = Prepared(query.limit(bindparam("limit", type_=Integer)))
    return lambda db, worker, limit, **values: [
        Place(*row) for row in search(db, worker=worker, limit=limit, **values)
    ]


def _unread(*conditions: Any, by: Sequence[Any]) -> Search:
    return _search(_UNREAD.where(*conditions).order_by(*by))


def _begun_first(*by: str) -> tuple[Search, ...]:
    """Searches to try in turn, which finish items before they begin more, from the highest `by`.

    A worker who is far ahead has read all the begun items. So that they do not step over every one
    of those each time, the whole index is walked only when no item is left to begin.
    """
    order = [queue.c[name].desc() for name in ("taken", *by)]
    begun = select(queue).where(text(HAS_ROOM), queue.c.taken > 0).order_by(*order)
    fullest = begun.limit(_BEGUN_LOOK).subquery()
    among_fullest = _places(fullest).where(_is_unread(fullest.c.item_id))
    return (
        _search(among_fullest.order_by(*(fullest.c[name].desc() for name in ("taken", *by)))),
        _unread(text(HAS_ROOM), queue.c.taken == 0, by=order),
        _unread(text(HAS_ROOM), by=order),
    )


BEGUN_THEN_RANDOM = _begun_first("lot")
BEGUN_THEN_LIKELIEST = _begun_first("chance", "lot")

least_read = _unread(text(HAS_ROOM), by=_BY_READINGS)
"""The least read of the items below their quota."""

unjudged = _unread(text(IS_FRESH), queue.c.taken < bindparam("most"), by=_BY_READINGS)
"""The least read of the items that have changed since the last fit, and have under `most`."""

before_models = _unread(text(BEFORE_MODELS), by=[queue.c.audit_lot])
"""The items below their quota that no model has had, with the audit sample first."""

_IS_HELD_BY_MODEL = exists().where(
    assignments.c.item_id == queue.c.item_id,
    text(IS_OPEN),
    assignments.c.worker_id == workers.c.id,
    ~IS_PERSON,
)
after_models = _unread(
    text(AFTER_MODELS), (queue.c.model_readings > 0) | ~_IS_HELD_BY_MODEL, by=_BY_READINGS
)
"""The least read of the items that are below their quota after a model's reading, or its skip."""

_any_from_lot = _unread(
    queue.c.role + "" == "regular",  # The sum keeps the planner off the index of roles.
    queue.c.audit_lot >= bindparam("lot"),
    by=[queue.c.audit_lot],
)
_gold = _unread(queue.c.role == "gold", by=_BY_READINGS)
_training = _unread(queue.c.role == "training", by=[queue.c.position])
_from_lot = _unread(text(HAS_ROOM), queue.c.lot >= bindparam("lot"), by=[queue.c.lot])


def gold(db: Transaction, worker: int) -> Place | None:
    """The least read gold item."""
    return next(iter(_gold(db, worker, 1)), None)


def training(db: Transaction, worker: int) -> Place | None:
    """The next training item."""
    return next(iter(_training(db, worker, 1)), None)


def at_random(db: Transaction, worker: int, limit: int, lot: float) -> list[Place]:
    """The items below their quota whose lots come next after this one, going round."""
    found = _from_lot(db, worker, limit, lot=lot)
    return found if len(found) == limit else found + _from_lot(db, worker, limit, lot=0.0)


def any_item(db: Transaction, worker: int, limit: int, lot: float) -> list[Place]:
    """The ordinary items, however many readings they have, from this `audit_lot` and round."""
    found = _any_from_lot(db, worker, limit, lot=lot)
    return found if found or not lot else _any_from_lot(db, worker, limit, lot=0.0)


def is_unread(db: Transaction, worker: int, item: int) -> bool:
    """Whether a worker has not read an item, does not hold it, and has not skipped it."""
    return bool(_IF_UNREAD(db, worker=worker, item=item))


def offered(db: Transaction, worker: int, limit: int, group: str, most: int) -> dict[Place, float]:
    """The items with under `most` readings that most want one from this group, with priorities."""
    rows = _OFFERED(db, worker=worker, group=group, limit=limit, most=most)
    return {Place(*place): priority for *place, priority in rows}


def place(db: Transaction, item: int) -> Place:
    """Read an item's place."""
    return Place._make(_PLACE(db, item=item)[0])


def locked_place(db: Transaction, item: int) -> Place:
    """Read an item's place, which nobody else can then change. This may wait for its row."""
    return Place._make((_LOCKED_PLACE if is_beside(db) else _PLACE)(db, item=item)[0])


def claim(db: Transaction, found: Sequence[Place]) -> Place | None:
    """The first of some places that is still as it was found, and that now nobody else can change.

    The search itself locks nothing, so an item that somebody is busy with never passes for none.
    """
    if not (found and is_beside(db)):
        return next(iter(found), None)
    seen = {name: [getattr(place, name) for place in found] for name in _WATCHED}
    for (item,) in _CLAIM(db, **seen):
        return found[seen["item"].index(item)]
    raise Contended


def any_gold(db: Transaction) -> bool:
    """Whether there is a gold item."""
    return bool(_ANY_GOLD(db))


def count_training(db: Transaction) -> int:
    """How many training items there are."""
    return int(_TRAINING_TOTAL(db)[0][0])
