"""What the last fit concluded. Requests read it, and never fit anything themselves."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select, update

from crowdtally.data.items import Conclusion
from crowdtally.store import items, models, stages
from crowdtally.store.database import Transaction
from crowdtally.store.items import Quota
from crowdtally.store.schema import (
    IS_READ,
    conclusions,
    estimates,
    offers,
    queue,
    reading_values,
    readings,
)

_UNSEEN = 0.0005
"""A probability that has moved by less is left as it is: each new one costs a new outcome."""

_READINGS = (queue.c.readings + queue.c.model_readings).label("readings")
_IS_HELD = stages.IS_HELD.label("is_held")


class Verdict(NamedTuple):
    """A conclusion drawn from so many readings, and its priority for each group worth asking.

    It is `excluded` if a model has read it, and a model or the conclusion excludes it.
    """

    item: int
    readings: int
    conclusion: Conclusion
    priorities: Mapping[str, float]
    excluded: bool = False


class Estimate(NamedTuple):
    """What a fit makes of a worker. `rates` has a row for each question."""

    worker_id: int
    rates: list[dict[str, Any]]
    quality: float | None
    warning_sign: str | None


def publish_items(db: Transaction, verdicts: Sequence[Verdict], quota: Quota) -> None:
    """Replace what is known of these items. One leased or read since the fit gets no offer."""
    ids = [verdict.item for verdict in verdicts]
    query = select(*queue.c["item_id", "role", "excluded"], _READINGS, _IS_HELD)
    places = {row.item_id: row for row in db.execute(query.where(queue.c.item_id.in_(ids)))}
    verdicts = [v for v in verdicts if v.item in places]  # A source may have been removed.
    judged = [v for v in verdicts if v.readings == places[v.item].readings]
    is_judged = queue.c.item_id.in_([verdict.item for verdict in judged])
    db.execute(update(queue).where(is_judged, queue.c.fresh).values(fresh=False))
    if turned := [v for v in judged if v.excluded != places[v.item].excluded]:
        for excluded in (False, True):
            items.mark_excluded(db, [v.item for v in turned if v.excluded == excluded], excluded)
        items.requote(db, quota, [verdict.item for verdict in turned])
    # A verdict on more readings than there are rests on some that have since been set aside.
    sound = [v for v in verdicts if v.readings <= places[v.item].readings]
    concluded = {verdict.item: verdict.conclusion for verdict in sound}
    asked = models.groups_on(db, [verdict.item for verdict in judged if verdict.priorities])
    offered = [
        {"item_id": v.item, "group_name": group, "priority": priority}
        for v in judged
        if places[v.item].role == "regular" and not places[v.item].is_held
        for group, priority in v.priorities.items()
        if (v.item, group) not in asked  # A group of models is asked once.
    ]
    changed = _conclude(db, ids, concluded) | _offer(db, ids, offered)
    db.execute(update(queue).where(queue.c.item_id.in_(changed)).values(stale=True))


def _conclude(db: Transaction, ids: list[int], new: Mapping[int, Conclusion]) -> set[int]:
    """Replace the conclusions that have moved enough to show, and return their items."""
    query = select(conclusions.c.item_id, *conclusions.c[Conclusion._fields])
    rows = db.execute(query.where(conclusions.c.item_id.in_(ids)))
    old = {item: Conclusion(*fields) for item, *fields in rows}
    kept = {item for item in old.keys() & new.keys() if _is_alike(old[item], new[item])}
    changed = (old.keys() | new.keys()) - kept
    concluded = [{"item_id": item, **new[item]._asdict()} for item in new if item in changed]
    _replace(db, conclusions, concluded, conclusions.c.item_id.in_(changed))
    return changed


def _is_alike(old: Conclusion, new: Conclusion) -> bool:
    figures = zip((old.doubt, *old.probabilities), (new.doubt, *new.probabilities), strict=False)
    return old.answer == new.answer and all(abs(a - b) < _UNSEEN for a, b in figures)


def _offer(db: Transaction, ids: list[int], new: list[dict[str, Any]]) -> set[int]:
    """Replace these items' offers, and return the items that are now offered to other groups."""
    these = offers.c.item_id.in_(ids)
    old = set(map(tuple, db.execute(select(*offers.c["item_id", "group_name"]).where(these))))
    _replace(db, offers, new, these)
    return {item for item, _ in old ^ {(row["item_id"], row["group_name"]) for row in new}}


def publish_workers(db: Transaction, found: Sequence[Estimate]) -> None:
    """Replace the estimates of all workers."""
    _replace(db, estimates, [estimate._asdict() for estimate in found])


def reopen_items(db: Transaction, worker: int) -> None:
    """Forget what was concluded of the items that a worker read, and have them judged again."""
    theirs = select(readings.c.item_id).where(readings.c.worker_id == worker)
    for table in (conclusions, offers):
        db.execute(delete(table).where(table.c.item_id.in_(theirs)))
    is_fresh = (queue.c.role == "regular") & IS_READ
    db.execute(update(queue).where(queue.c.item_id.in_(theirs)).values(fresh=is_fresh))


def discard_values(db: Transaction) -> None:
    """Do without the values of readings until the next fit."""
    db.execute(delete(reading_values))


def publish_values(db: Transaction, revision: int, contents: bytes) -> None:
    """Replace the values of readings, through which other processes match workers to items."""
    _replace(db, reading_values, [{"revision": revision, "contents": contents}])


def newer_values(db: Transaction, revision: int) -> tuple[int, bytes] | None:
    """The values of readings and their revision, if it is newer than this one."""
    row = db.execute(select(reading_values).where(reading_values.c.revision > revision)).first()
    return None if row is None else (row.revision, row.contents)


def conclusion(db: Transaction, item: int) -> Conclusion | None:
    """What the last fit made of an item, if it saw any reading of it."""
    query = select(*conclusions.c[Conclusion._fields]).where(conclusions.c.item_id == item)
    row = db.execute(query).first()
    return None if row is None else Conclusion._make(row)


def _replace(db: Transaction, table: Table, rows: list[dict[str, Any]], *where: Any) -> None:
    db.execute(delete(table).where(*where))
    if rows:
        db.execute(insert(table), rows)
