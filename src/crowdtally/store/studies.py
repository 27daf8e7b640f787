"""What Prolific last said of the campaign's studies."""

from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from crowdtally.store.database import Transaction
from crowdtally.store.schema import payout_lines, payouts, sittings, studies
from crowdtally.store.totals import total

_ZERO = Decimal("0.00")


class Known(NamedTuple):
    """A study's row. The schema explains its columns."""

    study: str
    is_draft: bool
    had_sitting: bool
    rewards: Decimal
    fees: Decimal
    bonuses: Decimal
    unreviewed_since: float | None
    read_at: float


def every(db: Transaction) -> dict[str, Known]:
    """The studies, by id."""
    return {row.study: Known._make(row) for row in db.execute(select(*studies.c[Known._fields]))}


def put(db: Transaction, known: Known) -> None:
    """Store a study, in place of what was known of it."""
    remove(db, known.study)
    db.execute(insert(studies), known._asdict())


def change(db: Transaction, study: str, **values: Any) -> None:
    """Set columns of a study."""
    db.execute(update(studies).where(studies.c.study == study), values)


def remove(db: Transaction, study: str) -> None:
    """Forget a study."""
    db.execute(delete(studies).where(studies.c.study == study))


def top_ups(db: Transaction) -> Decimal:
    """The bonuses that Prolific has paid, beyond those that settled the ledger."""
    sent = (
        select(total(payout_lines.c.amount))
        .join_from(payout_lines, payouts)
        .where(payouts.c.study == studies.c.study, payouts.c.state.in_(("sending", "paid")))
    )
    rows = db.execute(select(studies.c.bonuses, sent.scalar_subquery()))
    return sum((max(bonuses - pay, _ZERO) for bonuses, pay in rows), _ZERO)


def first_unread_ending(db: Transaction, after: float) -> float | None:
    """When the first submission ended, of those that did since their study was last read."""
    query = (
        select(func.min(sittings.c.ended_at))
        .select_from(sittings.outerjoin(studies, studies.c.study == sittings.c.study))
        .where(sittings.c.submission != "", sittings.c.ended_at > after)
        .where(sittings.c.ended_at > func.coalesce(studies.c.read_at, 0))
    )
    first: float | None = db.scalar(query)
    return first
