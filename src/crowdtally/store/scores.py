"""The scores of readings of training and gold items, which follow those items' answers."""

from typing import NamedTuple

from sqlalchemy import bindparam, select, text, update

from crowdtally.store.database import Row, Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import IS_SKIPPED, assignments, items, readings

_SKIPPED_GOLD = Prepared(
    select(assignments.c.skipped_before)
    .join_from(assignments, items)
    .where(assignments.c.worker_id == bindparam("worker"), text(IS_SKIPPED))
    .where(assignments.c.role == "gold", items.c.gold.is_not(None))
)
_ON_GOLD = Prepared(
    select(readings.c.position, readings.c.score)
    .join_from(readings, assignments)
    .where(readings.c.worker_id == bindparam("worker"), readings.c.score.is_not(None))
    .where(assignments.c.role == "gold")
    .order_by(readings.c.position)
)


class GoldScore(NamedTuple):
    """A score, and the `position` of its reading among the worker's."""

    position: int
    score: float


def of_item(db: Transaction, item: int) -> list[Row]:
    """The readings that were made of an item as training or gold."""
    query = select(*readings.c["assignment_id", "worker_id", "answer", "score"]).join(assignments)
    graded = query.where(readings.c.item_id == item, assignments.c.role != "regular")
    return list(db.execute(graded))


def on_gold(db: Transaction, worker: int) -> list[GoldScore]:
    """A worker's scores on gold, in order. A skip scores 0, just before the next reading."""
    skips = [GoldScore(position, 0.0) for (position,) in _SKIPPED_GOLD(db, worker=worker)]
    return sorted(skips + [GoldScore(*row) for row in _ON_GOLD(db, worker=worker)])


def change(db: Transaction, assignment: int, score: float | None) -> None:
    """Give a reading another score, or none."""
    db.execute(update(readings).where(readings.c.assignment_id == assignment).values(score=score))
