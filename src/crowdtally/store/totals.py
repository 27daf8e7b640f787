"""Sums over the whole campaign, for the organiser's overview."""

from decimal import Decimal
from typing import Any

from sqlalchemy import exists, func, select, text

from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import (
    IS_OPEN,
    IS_PERSON,
    assignments,
    estimates,
    readings,
    sittings,
    workers,
)

_LOOK_BACK = 20
"""For each recent reading, so many of the latest leases are looked at: most may be models'."""


def total(column: Any) -> Any:
    """The sum of a column, which is zero and not null when there are no rows."""
    return func.coalesce(func.sum(column), 0)


def funnel(db: Transaction, training_items: int) -> Row:
    """Count the people at each stage."""
    past_training = workers.c.readings > workers.c.trained
    is_present = ~workers.c.blocked & ~workers.c.erased
    stages = {
        "consented": workers.c.consented_at.is_not(None),
        "quizzed": workers.c.quiz_tries > 0,
        "qualified": workers.c.qualified,
        "surveyed": workers.c.surveyed,
        "trained": (workers.c.trained >= training_items) | past_training,
        "working": past_training & is_present,
        "out_of_gold": workers.c.out_of_gold & is_present,
    }
    counts = (func.count().filter(reached).label(name) for name, reached in stages.items())
    query = select(func.count(workers.c.id).label("joined"), *counts)
    return db.execute(query.where(IS_PERSON)).one()


def sent_away(db: Transaction, since: float) -> dict[str, int]:
    """How many people's latest sitting has ended since then, for each reason."""
    query = select(sittings.c.ending, func.count()).where(sittings.c.ended_at > since)
    latest = query.join_from(workers, sittings, sittings.c.id == workers.c.sitting_id)
    return dict(db.execute(latest.where(IS_PERSON).group_by(sittings.c.ending)).all())


def groups_at_work(db: Transaction) -> list[str]:
    """The groups of the workers who may still read."""
    query = select(workers.c.group_name).where(~workers.c.blocked, ~workers.c.erased)
    return list(db.scalars(query.distinct()))


def flagged(db: Transaction) -> int:
    """How many workers have a warning sign, and are not blocked."""
    query = select(func.count(estimates.c.warning_sign)).join_from(estimates, workers)
    return db.execute(query.where(~workers.c.blocked)).scalar_one()


def erased(db: Transaction) -> int:
    """How many workers have been erased. It never falls."""
    return db.execute(select(func.count()).where(workers.c.erased)).scalar_one()


def workers_and_readings(db: Transaction) -> Row:
    """How many workers have joined, and how many readings they have made."""
    return db.execute(select(func.count(), total(workers.c.readings))).one()


def spent(db: Transaction) -> Decimal:
    """The ledger's total, which is what the workers have earned."""
    return Decimal(db.execute(select(total(workers.c.earned))).scalar_one())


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
    """People's latest readings: when each came in, how long it took, and what it paid."""
    query = select(readings.c.submitted_at, readings.c.seconds, assignments.c.price)
    latest = query.join_from(readings, assignments).order_by(readings.c.assignment_id.desc())
    is_persons = exists().where(workers.c.id == readings.c.worker_id, IS_PERSON)
    newest = select(func.max(readings.c.assignment_id)).correlate(None).scalar_subquery()
    is_near = readings.c.assignment_id > newest - _LOOK_BACK * limit
    return list(db.execute(latest.where(is_near, is_persons).limit(limit)))
