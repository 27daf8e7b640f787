"""The two counters that every reading moves, spread over rows so that no request waits for one.

A transaction that runs alone counts on the campaign's own row. One that runs beside others counts
in any purse that is free. Each purse may promise an equal part of what was left of the budget when
they were last emptied, so between them they cannot overspend.
"""

from decimal import Decimal
from typing import Any

from sqlalchemy import (
    BigInteger,
    bindparam,
    cast,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)

from crowdtally.store.access import Contended, Transaction, is_beside
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import Money, campaign, purses

PURSES = 64

_ZERO = literal_column("0", BigInteger)
_COUNTERS = ("committed", "revision")

COMMITTED, REVISION = (
    cast(own + select(func.coalesce(func.sum(spread), _ZERO)).scalar_subquery(), own.type)
    for own, spread in zip(campaign.c[_COUNTERS], purses.c[_COUNTERS], strict=True)
)
"""The whole counts."""

_BY = bindparam("by", type_=Money)
_LEFT = bindparam("budget", type_=Money) - select(campaign.c.committed).scalar_subquery()


def _counted(table: Any) -> Any:
    changes = bindparam("changes", type_=BigInteger)
    return update(table).values(
        committed=table.c.committed + _BY, revision=table.c.revision + changes
    )


def _spare(committed: Any) -> Any:
    return _LEFT - committed * literal_column(str(PURSES), BigInteger)


def _in_free_purse(*conditions: Any) -> Any:
    free = select(purses.c.id).where(*conditions).limit(1).correlate(None)
    locked = free.with_for_update(skip_locked=True, key_share=True).scalar_subquery()
    return _counted(purses).where(purses.c.id == locked).returning(purses.c.id)


_ALONE = Prepared(_counted(campaign))
_BESIDE = Prepared(_in_free_purse())
_FULLEST = select(func.max(purses.c.committed)).correlate(None).scalar_subquery()
_WITHIN_BUDGET = Prepared(
    # A budget that has been lowered can leave a purse over its part.
    _in_free_purse(_spare(purses.c.committed + _BY) >= _ZERO, _spare(_FULLEST) >= _ZERO).values(
        spare=_spare(purses.c.committed + _BY)
    )
)


def promise(db: Transaction, amount: Decimal, budget: Decimal | None) -> None:
    """Count money as promised to workers. The caller has seen that the budget covers it."""
    if not is_beside(db):
        if db.dialect.name == "postgresql":
            empty(db)
            db.execute(insert(purses), [{"id": number} for number in range(1, PURSES + 1)])
    elif budget is not None:
        if not _WITHIN_BUDGET(db, by=amount, changes=0, budget=budget):
            raise Contended
        return
    _count(db, amount, 0)


def note_change(db: Transaction, freed: Decimal = Decimal(0)) -> None:
    """Note that a lease has closed, which a fit would notice, and any money that this frees."""
    _count(db, -freed, 1)


def empty(db: Transaction) -> None:
    """Move all that the purses hold to the campaign's row, in a transaction that runs alone."""
    db.execute(update(campaign).values(committed=COMMITTED, revision=REVISION))
    db.execute(delete(purses))


def _count(db: Transaction, by: Decimal, changes: int) -> None:
    if not is_beside(db):
        _ALONE(db, by=by, changes=changes)
    elif not _BESIDE(db, by=by, changes=changes):
        raise Contended
