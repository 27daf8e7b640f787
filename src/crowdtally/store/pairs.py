"""Pairs of records that are, may be, or are not the same study."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from sqlalchemy import delete, func, insert, or_, select, update

from crowdtally.store.database import Row, Transaction
from crowdtally.store.schema import MAX_ID
from crowdtally.store.schema.records import pairs, sources
from crowdtally.store.sources import INCOMPLETE

PairState = Literal["doubtful", "joined", "apart"]

_COUNTS = pairs.c.source_id.not_in(INCOMPLETE)
_PAIRS = select(pairs).where(_COUNTS)


def add(db: Transaction, rows: Sequence[dict[str, Any]]) -> None:
    """Store pairs."""
    db.execute(insert(pairs), rows)


def get(db: Transaction, pair: int) -> Row | None:
    """Read a pair, if there is one with this id."""
    return db.execute(_PAIRS.where(pairs.c.id == pair)).first() if 0 < pair <= MAX_ID else None


def unjoined(db: Transaction) -> list[Row]:
    """Every pair that is doubtful or apart."""
    return list(db.execute(_PAIRS.where(pairs.c.state.in_(("doubtful", "apart")))))


def touching(db: Transaction, records: Iterable[int]) -> list[Row]:
    """The pairs that have one of these records."""
    ids = list(records)
    either = or_(pairs.c.first_id.in_(ids), pairs.c.second_id.in_(ids))
    return list(db.execute(_PAIRS.where(either).order_by(pairs.c.id)))


def change(db: Transaction, pair: int, **values: Any) -> None:
    """Set columns of a pair."""
    db.execute(update(pairs).where(pairs.c.id == pair).values(values))


def remove(db: Transaction, ids: Iterable[int]) -> None:
    """Delete pairs."""
    db.execute(delete(pairs).where(pairs.c.id.in_(ids)))


def doubtful_count(db: Transaction) -> int:
    """How many pairs wait for a decision."""
    return count(db, "doubtful")


def count(db: Transaction, state: PairState) -> int:
    """How many pairs are in a state. Joins can be many, but there is one for each duplicate."""
    if state == "joined":
        return int(db.scalar(select(func.sum(sources.c.duplicates)).where(sources.c.complete)) or 0)
    return db.scalar(select(func.count(pairs.c.id)).where(pairs.c.state == state, _COUNTS)) or 0


def latest(db: Transaction, state: PairState, skip: int, limit: int) -> list[Row]:
    """Some of the pairs in a state, those that came to it last first."""
    order = pairs.c.changed_at.desc(), pairs.c.id.desc()
    ids = select(pairs.c.id).where(pairs.c.state == state, _COUNTS).order_by(*order)
    wanted = list(db.scalars(ids.offset(skip).limit(limit)))
    return list(db.execute(select(pairs).where(pairs.c.id.in_(wanted)).order_by(*order)))
