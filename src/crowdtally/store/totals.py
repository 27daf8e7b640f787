"""Sums over the whole campaign, for the organiser's overview."""

from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import case, exists, func, select, text

from crowdtally.store.database import Transaction
from crowdtally.store.schema import IS_OPEN, assignments, ledger, offers, queue, readings, workers

_IS_OFFERED = exists().where(offers.c.item_id == queue.c.item_id)
_READINGS_LEFT = case(
    (queue.c.role != "regular", 0),
    (queue.c.wanted > queue.c.readings, queue.c.wanted - queue.c.readings),
    ((queue.c.taken > queue.c.readings) | _IS_OFFERED, 1),
    else_=0,
)
IS_FINISHED = _READINGS_LEFT == 0
"""Whether an item wants nothing more, as far as is known now."""


class Workload(NamedTuple):
    """The ordinary items that are finished, the readings that they all have, and still want."""

    finished: int
    done: int
    left: int


class Funnel(NamedTuple):
    """How many workers have reached each stage."""

    joined: int
    consented: int
    quizzed: int
    qualified: int
    surveyed: int
    trained: int
    working: int
    blocked: int
    out_of_gold: int


class Recent(NamedTuple):
    """When a reading came in, how long it took, and what it paid."""

    submitted_at: float
    seconds: float
    price: Decimal


def workload(db: Transaction) -> Workload:
    """Sum up the ordinary items."""
    sums = (func.count().filter(IS_FINISHED), func.sum(queue.c.readings), func.sum(_READINGS_LEFT))
    row = db.execute(select(*sums).where(queue.c.role == "regular")).one()
    return Workload(*(int(value or 0) for value in row))


def funnel(db: Transaction, training_items: int) -> Funnel:
    """Count the workers at each stage."""
    past_training = workers.c.readings > workers.c.trained
    stages = (
        workers.c.consented_at.is_not(None),
        workers.c.quiz_tries > 0,
        workers.c.qualified,
        workers.c.surveyed,
        (workers.c.trained >= training_items) | past_training,
        past_training & ~workers.c.blocked,
        workers.c.blocked,
        workers.c.out_of_gold & ~workers.c.blocked,
    )
    counts = (func.count().filter(stage) for stage in stages)
    return Funnel._make(db.execute(select(func.count(), *counts).select_from(workers)).one())


def spent(db: Transaction) -> Decimal:
    """The ledger's total."""
    return db.scalar(select(func.sum(ledger.c.amount))) or Decimal("0.00")


def open_leases(db: Transaction, now: float) -> tuple[int, Decimal]:
    """How many leases are running, and what they will cost."""
    query = select(func.count(), func.sum(assignments.c.price))
    count, price = db.execute(query.where(text(IS_OPEN), assignments.c.expires_at > now)).one()
    return count, price or Decimal("0.00")


def reasons(db: Transaction) -> dict[str, int]:
    """How many readings were bought for each reason."""
    query = select(assignments.c.reason, func.count()).where(assignments.c.state == "done")
    counts = db.execute(query.group_by(assignments.c.reason).order_by(assignments.c.reason))
    return dict(counts.all())


def recent_readings(db: Transaction, limit: int) -> list[Recent]:
    """The latest readings."""
    query = select(readings.c.submitted_at, readings.c.seconds, assignments.c.price)
    latest = query.join_from(readings, assignments).order_by(readings.c.assignment_id.desc())
    return [Recent._make(row) for row in db.execute(latest.limit(limit))]
