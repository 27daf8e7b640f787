"""Sums over the whole campaign, for the organiser's overview."""

from decimal import Decimal
from typing import Any

from sqlalchemy import case, exists, func, select, text

from crowdtally.store.database import Row, Transaction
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


def total(column: Any) -> Any:
    """The sum of a column, which is zero and not null when there are no rows."""
    return func.coalesce(func.sum(column), 0)


def workload(db: Transaction) -> Row:
    """How many ordinary items are finished, how many readings they all have, and still want."""
    sums = select(func.count().filter(IS_FINISHED), total(queue.c.readings), total(_READINGS_LEFT))
    return db.execute(sums.where(queue.c.role == "regular")).one()


def funnel(db: Transaction, training_items: int) -> Row:
    """Count the workers at each stage."""
    past_training = workers.c.readings > workers.c.trained
    stages = {
        "consented": workers.c.consented_at.is_not(None),
        "quizzed": workers.c.quiz_tries > 0,
        "qualified": workers.c.qualified,
        "surveyed": workers.c.surveyed,
        "trained": (workers.c.trained >= training_items) | past_training,
        "working": past_training & ~workers.c.blocked,
        "out_of_gold": workers.c.out_of_gold & ~workers.c.blocked,
    }
    counts = (func.count().filter(reached).label(name) for name, reached in stages.items())
    return db.execute(select(func.count(workers.c.id).label("joined"), *counts)).one()


def spent(db: Transaction) -> Decimal:
    """The ledger's total."""
    return Decimal(db.execute(select(total(ledger.c.amount))).scalar_one())


def open_leases(db: Transaction, now: float) -> Row:
    """How many leases are running, and what they will cost."""
    query = select(func.count(), total(assignments.c.price))
    return db.execute(query.where(text(IS_OPEN), assignments.c.expires_at > now)).one()


def reasons(db: Transaction) -> dict[str, int]:
    """How many readings were bought for each reason."""
    query = select(assignments.c.reason, func.count()).where(assignments.c.state == "done")
    counts = db.execute(query.group_by(assignments.c.reason).order_by(assignments.c.reason))
    return dict(counts.all())


def recent_readings(db: Transaction, limit: int) -> list[Row]:
    """The latest readings: when each came in, how long it took, and what it paid."""
    query = select(readings.c.submitted_at, readings.c.seconds, assignments.c.price)
    latest = query.join_from(readings, assignments).order_by(readings.c.assignment_id.desc())
    return list(db.execute(latest.limit(limit)))
