"""Who has joined lately, and what those who have not yet passed gold hold between them."""

from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import case, func, select

from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import IS_PERSON, workers
from crowdtally.store.totals import total

_NOT_WRITTEN_OFF = workers.c.blocked_by.is_distinct_from("organiser")


class Holdings(NamedTuple):
    """What newcomers have earned or been allowed: the `uninvited`, and those of `one_origin`.

    `at_work` counts those whose allowance still stands.
    """

    uninvited: Decimal
    one_origin: Decimal
    at_work: int


def holdings(db: Transaction, now: float, origin: str | None = None, but: int = 0) -> Holdings:
    """Add up the newcomers, `but` one. Those whom the organiser has blocked are written off.

    One who passed gold and was later blocked by it counts again, against their own origin only.
    """
    at_work = workers.c.allowance_until > now
    is_allowed_more = at_work & (workers.c.allowance > workers.c.earned)
    held = case((is_allowed_more, workers.c.allowance), else_=workers.c.earned)
    uninvited = case((workers.c.newcomer & workers.c.invitation_id.is_(None), held))
    of_origin = case((workers.c.origin == (origin or ""), held))
    query = select(total(uninvited), total(of_origin), func.count().filter(at_work))
    is_counted = (workers.c.newcomer & _NOT_WRITTEN_OFF) | (workers.c.blocked_by == "gold")
    return Holdings._make(db.execute(query.where(is_counted, workers.c.id != but)).one())


def arrivals(db: Transaction, since: float) -> list[Row]:
    """Those who have joined since then, and whom the organiser has not blocked, earliest first.

    Models that came by an invitation are left out.
    """
    query = select(*workers.c["id", "origin", "joined_at", "newcomer"]).order_by(workers.c.id)
    query = query.where(IS_PERSON | workers.c.invitation_id.is_(None))
    return list(db.execute(query.where(workers.c.joined_at > since, _NOT_WRITTEN_OFF)))


def joins_since(db: Transaction, origin: str, since: float) -> list[float]:
    """When each worker of this origin joined, earliest first."""
    joined = workers.c.joined_at
    query = select(joined).where(workers.c.origin == origin, joined > since)
    return list(db.scalars(query.order_by(joined)))
