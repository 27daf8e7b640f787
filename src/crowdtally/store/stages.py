"""How far each item has come, and why it has stopped if it has."""

from typing import Any, Literal

from sqlalchemy import Label, case, exists, func, select, text

from crowdtally.store.database import Transaction
from crowdtally.store.schema import IS_OPEN, assignments, offers, queue, readings, workers

Stage = Literal[
    "short", "being_read", "in_doubt", "unjudged", "full", "settled", "decided", "known"
]
"""An ordinary item is `short` of its quota, or beyond that `being_read` or still `in_doubt`. It is
`unjudged` while the model has yet to weigh its last reading. It stops when it is `full`, when the
model finds it `settled`, or when the organiser has `decided` it. Other answers were `known`."""

FINISHED: tuple[Stage, ...] = ("full", "settled", "decided")

_ORDINARY_READINGS = (
    select(func.count())
    .join_from(readings, assignments)
    .join(workers, workers.c.id == readings.c.worker_id)
    .where(readings.c.item_id == queue.c.item_id)
    .where(assignments.c.role == "regular", ~workers.c.set_aside)
    .scalar_subquery()
)
_IS_REGULAR = queue.c.role == "regular"
IS_HELD = exists().where(assignments.c.item_id == queue.c.item_id, text(IS_OPEN))
"""Whether a person or a model has a lease on a row of the queue."""


def of_item(most: int | None) -> Label[Any]:
    """The `Stage` of a row of the queue.

    Args:
        most: The most people that an item can get, or None if that is just its quota.
    """
    stage = case(
        (queue.c.role == "settled", "decided"),
        (~_IS_REGULAR, case((_ORDINARY_READINGS > 0, "decided"), else_="known")),
        (queue.c.readings >= (most or queue.c.wanted), "full"),
        (queue.c.readings < queue.c.wanted, "short"),
        (IS_HELD, "being_read"),
        (exists().where(offers.c.item_id == queue.c.item_id), "in_doubt"),
        (queue.c.fresh, "unjudged"),
        else_="settled",
    )
    return stage.label("stage")


def stage_of(db: Transaction, item: int, most: int | None) -> Stage:
    """The stage of one item."""
    stage: Stage = db.execute(select(of_item(most)).where(queue.c.item_id == item)).scalar_one()
    return stage
