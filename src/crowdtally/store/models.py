"""The workers that are models: their prompts, and which of them are at work."""

from collections.abc import Sequence
from decimal import Decimal

from sqlalchemy import bindparam, func, insert, select, text, update

from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import IS_MODEL, assignments, prompts, queue, workers

_AT_WORK = Prepared(
    select(workers.c.group_name).where(text(IS_MODEL), workers.c.busy_until > bindparam("now"))
)
_LOT = select(queue.c.audit_lot).where(queue.c.item_id == bindparam("item")).scalar_subquery()
_REACH = Prepared(
    update(workers).where(workers.c.id == bindparam("worker")).values(reached_lot=_LOT)
)


def add_prompt(db: Transaction, worker: int, prompt: str) -> None:
    """Store the standing prompt of a model that has just joined."""
    db.execute(insert(prompts).values(worker_id=worker, prompt=prompt))


def groups(db: Transaction) -> set[str]:
    """The groups that a model has joined."""
    return set(db.scalars(select(workers.c.group_name).where(text(IS_MODEL))))


def groups_at_work(db: Transaction, now: float) -> set[str]:
    """The groups that have a model at work."""
    return {group for (group,) in _AT_WORK(db, now=now)}


def groups_on(db: Transaction, items: Sequence[int]) -> set[tuple[int, str]]:
    """Each of these items, with each group of which a model has read it or skipped it."""
    query = select(assignments.c.item_id, workers.c.group_name).join_from(assignments, workers)
    query = query.where(assignments.c.item_id.in_(items), assignments.c.state != "lapsed")
    return set(map(tuple, db.execute(query.where(text(IS_MODEL), ~workers.c.set_aside))))


def mean_costs(db: Transaction) -> dict[int, Decimal]:
    """What a reading has cost on average, for each model that has reported costs."""
    cost, worker = assignments.c.cost, assignments.c.worker_id
    query = select(worker, func.sum(cost), func.count()).group_by(worker)
    rows = db.execute(query.where(cost.is_not(None), assignments.c.state == "done"))
    return {model: total / readings for model, total, readings in rows}


def reach(db: Transaction, worker: int, item: int) -> None:
    """Note that a model's round of all the items has come to this one."""
    _REACH(db, worker=worker, item=item)
