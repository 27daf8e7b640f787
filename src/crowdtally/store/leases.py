"""Assignments, and the readings that finish them.

An open lease holds a place on its item and its price out of the budget. These functions keep
those counters in step with the lease's state. People and models have separate counters.

Beside other transactions, a lease is changed only by one that has locked its worker's row.
"""

from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import (
    Integer,
    Text,
    bindparam,
    case,
    cast,
    delete,
    func,
    insert,
    select,
    text,
    update,
)

from crowdtally.data.items import Remark, Role, StoredAnswer
from crowdtally.store import purses
from crowdtally.store.access import is_beside
from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared, first
from crowdtally.store.schema import (
    IS_OPEN,
    IS_PERSON,
    IS_READ,
    IS_SKIPPED,
    MAX_ID,
    assignments,
    offers,
    queue,
    readings,
    workers,
)


class Lease(NamedTuple):
    """An item assigned to a worker. `role` is the one that the item had then."""

    id: int
    worker_id: int
    item_id: int
    role: Role
    price: Decimal
    state: str
    leased_at: float
    expires_at: float
    suggestion: Any


class Limits(NamedTuple):
    """What the database will not let a lease exceed: its item's `readings`, and the `budget`."""

    readings: int | None
    budget: Decimal | None


_LEASES = select(*assignments.c[Lease._fields])
_THIS_LEASE = assignments.c.id == bindparam("lease")
_GET = Prepared(_LEASES.where(_THIS_LEASE))
_PAST_TIME = _LEASES.where(text(IS_OPEN), assignments.c.expires_at <= bindparam("now"))
_OVERDUE = Prepared(_PAST_TIME)
_OVERDUE_AND_FREE = Prepared(
    _PAST_TIME.join(workers)
    .join(queue, queue.c.item_id == assignments.c.item_id)
    .with_for_update(skip_locked=True, key_share=True)
)
_HELD = Prepared(_LEASES.where(text(IS_OPEN), assignments.c.worker_id == bindparam("worker")))
_ADD = Prepared(insert(assignments).returning(*assignments.c[Lease._fields]))
_CHANGE = Prepared(update(assignments).where(_THIS_LEASE))

_PLACE = update(queue).where(queue.c.item_id == bindparam("item"))
_IS_REGULAR = queue.c.role == "regular"
_TAKEN = {
    "taken": IS_PERSON,
    "newcomers": IS_PERSON & workers.c.newcomer,
    "model_taken": ~IS_PERSON,
}
_READ = {"readings": IS_PERSON, "model_readings": ~IS_PERSON}
"""The counters of an item's leases and of its readings, each with the workers that it counts."""


def _moved(counters: dict[str, Any], by: int) -> dict[str, Any]:
    counted = select(func.count()).where(workers.c.id == bindparam("worker"))
    return {
        name: queue.c[name] + by * counted.where(who).scalar_subquery()
        for name, who in counters.items()
    }


_MOST = bindparam("most", type_=Integer)
# A request may have begun under earlier settings, with a lower maximum than the quota now is.
_SPARE = case((queue.c.wanted > _MOST, queue.c.wanted), else_=_MOST) - queue.c.taken - 1
_TAKE = Prepared(_PLACE.values(**_moved(_TAKEN, 1), spare=case((_IS_REGULAR, _SPARE))))
_FREE = Prepared(_PLACE.values(**_moved(_TAKEN, -1), fresh=_IS_REGULAR & IS_READ))
_FILL = Prepared(_PLACE.values(**_moved(_READ, 1), fresh=_IS_REGULAR))
_PASS = Prepared(_PLACE.values(fresh=_IS_REGULAR & IS_READ))
_WITHDRAW = Prepared(delete(offers).where(offers.c.item_id == bindparam("item")))

_RECORD = Prepared(insert(readings))
_SAID = readings.c["answer", "exclusion_reason", "note"]
_ANSWER = Prepared(select(*_SAID).where(readings.c.assignment_id == bindparam("lease")))
_PEOPLES = Prepared(
    select(*workers.c["id", "group_name"], readings.c.answer)
    .join_from(readings, workers)
    .where(readings.c.item_id == bindparam("item"), ~workers.c.set_aside, IS_PERSON)
    .order_by(readings.c.assignment_id)
)


def items_of(worker: Any) -> Any:
    """The query for the items that a worker has read, holds or has skipped."""
    assigned = select(assignments.c.item_id).where(assignments.c.worker_id == worker)
    read = select(readings.c.item_id).where(readings.c.worker_id == worker)
    return read.union(assigned.where(text(IS_OPEN)), assigned.where(text(IS_SKIPPED)))


def _recounted() -> dict[str, Any]:
    counted = select(func.count()).join_from(assignments, workers)
    counted = counted.where(assignments.c.item_id == queue.c.item_id, ~workers.c.set_aside)
    states = (_TAKEN, assignments.c.state != "lapsed"), (_READ, assignments.c.state == "done")
    return {
        name: counted.where(in_state, who).scalar_subquery()
        for counters, in_state in states
        for name, who in counters.items()
    }


_IS_THEIRS = queue.c.item_id.in_(items_of(bindparam("worker")))
_RECOUNT = Prepared(update(queue).where(_IS_THEIRS).values(_recounted()))
_LOCK_ITEMS = Prepared(
    select(queue.c.item_id)
    .where(_IS_THEIRS)
    .order_by(queue.c.item_id)
    .with_for_update(key_share=True)
)


def get(db: Transaction, lease: int | None) -> Lease | None:
    """Read a lease, if there is one with this id."""
    return first(Lease, _GET(db, lease=lease)) if lease and 0 < lease <= MAX_ID else None


def held_by(db: Transaction, worker: int) -> list[Lease]:
    """A worker's open leases, oldest first. Only a model can have more than one."""
    return sorted(map(Lease._make, _HELD(db, worker=worker)))


def grant(db: Transaction, limits: Limits, lot: float, **values: Any) -> Lease:
    """Open a lease with these columns, and move its item to `lot` in the random order."""
    lease = Lease._make(_ADD(db, state="open", **values)[0])
    _hold(db, lease, limits, lot=lot)
    return lease


def renew(
    db: Transaction, limits: Limits, lease: Lease, leased_at: float, expires_at: float
) -> Lease:
    """Open a lapsed lease again."""
    values: dict[str, Any] = {"state": "open", "leased_at": leased_at, "expires_at": expires_at}
    _CHANGE(db, lease=lease.id, **values)
    _hold(db, lease, limits)
    return lease._replace(**values)


def release(db: Transaction, lease: Lease) -> None:
    """Let an open lease lapse, which frees its place and its price."""
    _CHANGE(db, lease=lease.id, state="lapsed")
    _FREE(db, item=lease.item_id, worker=lease.worker_id)
    purses.note_change(db, freed=lease.price)


def any_overdue(db: Transaction, now: float) -> bool:
    """Whether some lease's time is up, so that the next worker to ask will free its item."""
    return bool(_OVERDUE(db, now=now))


def release_overdue(db: Transaction, now: float) -> None:
    """Let every lease lapse whose time is up, unless another transaction has its rows."""
    for row in (_OVERDUE_AND_FREE if is_beside(db) else _OVERDUE)(db, now=now):
        release(db, Lease._make(row))


def finish(db: Transaction, lease: Lease, remark: Remark, **values: Any) -> None:
    """Close an open lease with a reading that has this remark, and these other columns."""
    values |= {"exclusion_reason": remark.reason or None, "note": remark.note or None}
    _RECORD(db, assignment_id=lease.id, worker_id=lease.worker_id, item_id=lease.item_id, **values)
    _CHANGE(db, lease=lease.id, state="done")
    _FILL(db, item=lease.item_id, worker=lease.worker_id)
    purses.note_change(db)


def skip(db: Transaction, lease: Lease, reason: str, before: int) -> None:
    """Close a model's open lease with no reading. Its next reading has the position `before`."""
    _CHANGE(db, lease=lease.id, state="skipped", skip_reason=reason, skipped_before=before)
    _PASS(db, item=lease.item_id)
    purses.note_change(db, freed=lease.price)


def note_usage(db: Transaction, lease: Lease, **usage: Any) -> None:
    """Store the tokens and the cost that a model has spent on a lease."""
    _CHANGE(db, lease=lease.id, **usage)


def said(db: Transaction, lease: Lease) -> tuple[StoredAnswer, Remark]:
    """The answer that closed a lease, and the remark beside it."""
    ((answer, reason, note),) = _ANSWER(db, lease=lease.id)
    return answer, Remark(reason or "", note or "")


def peoples_answers(db: Transaction, item: int) -> list[tuple[int, str, StoredAnswer]]:
    """The worker, group and answer of each reading of an item that is a person's, and counts."""
    return [tuple(row) for row in _PEOPLES(db, item=item)]


def has_varied(db: Transaction, worker: int) -> bool:
    """Whether a worker has given more than one answer, over all their readings."""
    answers = func.count(cast(readings.c.answer, Text).distinct())
    return db.execute(select(answers).where(readings.c.worker_id == worker)).scalar_one() > 1


def lock_items(db: Transaction, worker: int) -> None:
    """Lock a worker's items, in order, so that two who do so cannot wait for each other."""
    if is_beside(db):
        _LOCK_ITEMS(db, worker=worker)


def recount(db: Transaction, worker: int) -> None:
    """Count again on each item that a worker has read or holds, after their standing changed."""
    lock_items(db, worker)
    _RECOUNT(db, worker=worker)


def _hold(db: Transaction, lease: Lease, limits: Limits, **place: float) -> None:
    _TAKE(db, item=lease.item_id, worker=lease.worker_id, most=limits.readings, **place)
    _WITHDRAW(db, item=lease.item_id)  # An offer is good for one reading.
    purses.promise(db, lease.price, limits.budget)
