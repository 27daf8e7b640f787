"""Each item's outcome, and the totals of them, so that no page has to look at every item.

A worker's request only marks its item `stale`. The outcome follows a moment later, or when it is
next wanted.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select, text, update

from crowdtally.data.items import Remark, StoredAnswer
from crowdtally.store import audits, search, stages
from crowdtally.store.access import is_beside
from crowdtally.store.database import Row, Transaction
from crowdtally.store.records import IS_ADDED
from crowdtally.store.schema import (
    IS_STALE,
    assignments,
    conclusions,
    items,
    offers,
    queue,
    readings,
    workers,
)
from crowdtally.store.schema.records import records
from crowdtally.store.schema.results import outcome_totals, outcomes

_BEHIND = 100
_TOTALS = select(*outcome_totals.c["name", "total"])


class Count(NamedTuple):
    """How many `items` are alike in the other fields, which are those of their outcomes."""

    role: str
    stage: stages.Stage
    answer: str
    settled_by: str
    reason: str
    queued: bool
    items: int


class ModelRead(NamedTuple):
    """How many ordinary `items` that a model has read are alike. `is_alone`: no person has."""

    is_alone: bool
    answer: str
    settled_by: str
    items: int


class Outcome(NamedTuple):
    """A row of `outcomes`. `shares` has what it adds to each total, under the total's name."""

    item_id: int
    role: str
    stage: str
    answer: str
    whole_answer: StoredAnswer | None
    probability: float | None
    settled_by: str
    reason: str
    votes: str
    readings: int
    model_readings: int
    queued: bool
    turn: float
    title: str
    shares: dict[str, int]


class Stale(NamedTuple):
    """An item whose outcome is out of date, with all that the new one follows from.

    The item's `title` is that of its old outcome, if it has one. `offered_to` names groups.
    """

    item: Row
    readings: list[Row]
    offered_to: list[str]


def stale_ids(db: Transaction, limit: int) -> list[int]:
    """The first items whose outcomes are out of date. Beside others, it locks free ones."""
    query = select(queue.c.item_id).where(text(IS_STALE)).order_by(queue.c.item_id)
    if is_beside(db):
        query = query.with_for_update(skip_locked=True, key_share=True)
    return list(db.scalars(query.limit(limit)))


def is_far_behind(db: Transaction) -> bool:
    """Whether more outcomes are out of date than a moment's work explains."""
    return len(stale_ids(db, _BEHIND)) == _BEHIND


def stale(db: Transaction, ids: Sequence[int], most: int | None) -> list[Stale]:
    """Read these items. `most` is as for `stages.of_item`."""
    found = (
        select(*queue.c["item_id", "role", "wanted", "fresh", "skipped_at"], stages.of_item(most))
        .add_columns(*items.c["gold", "settled_by", "exclusion_reason"], outcomes.c.title)
        .add_columns(*conclusions.c["answer", "doubt"])
        .join_from(queue, items)
        .outerjoin(conclusions, conclusions.c.item_id == queue.c.item_id)
        .outerjoin(outcomes, outcomes.c.item_id == queue.c.item_id)
    )
    given = (
        select(
            *readings.c["item_id", "worker_id", "answer", "exclusion_reason"], workers.c.set_aside
        )
        .add_columns(*assignments.c["role", "reason"], workers.c.model)
        .join_from(readings, assignments)
        .join(workers, workers.c.id == readings.c.worker_id)
        .order_by(readings.c.assignment_id)
    )
    read, offered = defaultdict(list), defaultdict(list)
    for reading in db.execute(given.where(readings.c.item_id.in_(ids))):
        read[reading.item_id].append(reading)
    for offer in db.execute(select(offers).where(offers.c.item_id.in_(ids))):
        offered[offer.item_id].append(offer.group_name)
    rows = db.execute(found.where(queue.c.item_id.in_(ids)))
    return [Stale(row, read[row.item_id], offered[row.item_id]) for row in rows]


def texts(db: Transaction, ids: Sequence[int]) -> dict[int, list[str]]:
    """What each item can be found by: its title, text and name, then its records' details."""
    query = select(*items.c["id", "title", "text", "name"]).where(items.c.id.in_(ids))
    found = {item: parts for item, *parts in db.execute(query)}
    details = select(*records.c["item_id", "name", "authors", "year", "journal", "doi", "pmid"])
    for item, *parts in db.execute(details.where(records.c.item_id.in_(ids), IS_ADDED)):
        found[item] += parts
    return found


def replace(db: Transaction, new: Sequence[Outcome]) -> None:
    """Store these items' outcomes, and move the totals by the difference."""
    ids = [outcome.item_id for outcome in new]
    audits.follow(db, new)
    change: Counter[str] = Counter()
    for shares in db.scalars(select(outcomes.c.shares).where(outcomes.c.item_id.in_(ids))):
        change.subtract(shares)
    for outcome in new:
        change.update(outcome.shares)
    these = outcome_totals.c.name.in_(change)
    change.update(dict(db.execute(_TOTALS.where(these)).all()))
    db.execute(delete(outcome_totals).where(these))
    kept = [{"name": n, "measure": json.loads(n)[0], "total": t} for n, t in change.items() if t]
    if kept:
        db.execute(insert(outcome_totals), kept)
    db.execute(delete(outcomes).where(outcomes.c.item_id.in_(ids)))
    if live := [outcome._asdict() for outcome in new if outcome.role != "duplicate"]:
        db.execute(insert(outcomes), live)
    db.execute(update(queue).where(queue.c.item_id.in_(ids)).values(stale=False))


def remark_on(db: Transaction, item: int) -> Remark:
    """What the organiser said beside their answer to an item."""
    query = select(*items.c["exclusion_reason", "note"]).where(items.c.id == item)
    return Remark(*(said or "" for said in db.execute(query).one()))


def skip(db: Transaction, item: int, now: float) -> None:
    """Note that the organiser has put off settling an item."""
    db.execute(update(queue).where(queue.c.item_id == item).values(skipped_at=now))


def outdate_all(db: Transaction) -> None:
    """Have every outcome made again, as when the settings have changed."""
    db.execute(update(queue).where(~queue.c.stale).values(stale=True))


def clear(db: Transaction) -> None:
    """Forget every outcome and audit, as must be done before items are deleted."""
    db.execute(delete(outcomes))
    db.execute(delete(outcome_totals))
    search.clear(db)
    audits.remove_all(db)
    outdate_all(db)


@lru_cache(4096, typed=True)
def total_name(measure: str, *of: object) -> str:
    """The name of one total of a measure."""
    return json.dumps([measure, *of])


def count_roles(db: Transaction) -> dict[str, int]:
    """How many live items there are in each role."""
    roles = dict.fromkeys(("training", "gold", "regular", "settled"), 0)
    for count in counts(db):
        roles[count.role] += count.items
    return roles


def totals(db: Transaction, measure: str) -> dict[Any, int]:
    """The totals of a measure, by what each is of: one thing, or a tuple of several."""
    return {of[0] if len(of) == 1 else tuple(of): total for of, total in _totals(db, measure)}


def counts(db: Transaction) -> list[Count]:
    """How many live items there are of each sort."""
    return [Count._make([*of, total]) for of, total in _totals(db, "items")]


def read_by_models(db: Transaction) -> list[ModelRead]:
    """How many items of each sort have a model's reading that counts."""
    return [ModelRead._make([*of, total]) for of, total in _totals(db, "model_read")]


def _totals(db: Transaction, measure: str) -> Iterator[tuple[list[Any], int]]:
    query = _TOTALS.where(outcome_totals.c.measure == measure)
    for name, total in sorted(db.execute(query)):
        yield json.loads(name)[1:], total
