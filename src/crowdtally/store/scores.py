"""The scores of readings of training and gold items, which follow those items' answers."""

from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from crowdtally.store.database import Row, Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import assignments, readings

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
    """A worker's scores on gold, in order."""
    return [GoldScore(*row) for row in _ON_GOLD(db, worker=worker)]


def change(db: Transaction, assignment: int, score: float | None) -> None:
    """Give a reading another score, or none."""
    db.execute(update(readings).where(readings.c.assignment_id == assignment).values(score=score))
