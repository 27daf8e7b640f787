"""What the last fit concluded. Requests read it, and never fit anything themselves."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select, update

from crowdtally.data.items import Conclusion
from crowdtally.store import items, models, stages
from crowdtally.store.access import is_beside
from crowdtally.store.database import Transaction
from crowdtally.store.items import Quota
from crowdtally.store.prepared import Prepared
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
_OFFER = Prepared(insert(offers))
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


def changed_items(db: Transaction, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Those of some verdicts that are news. Finding them takes no lock."""
    ids = [verdict.item for verdict in verdicts]
    query = select(*queue.c["item_id", "excluded"]).where(queue.c.item_id.in_(ids), ~queue.c.fresh)
    excluded: dict[int, bool] = dict(db.execute(query).all())
    old, offered = _conclusions(db, ids), _offers(db, ids)
    return [
        v
        for v in verdicts
        if excluded.get(v.item) != v.excluded
        or not _is_alike(old.get(v.item), v.conclusion)
        or not _is_alike(offered[v.item], v.priorities)
    ]


def publish_items(db: Transaction, verdicts: Sequence[Verdict], quota: Quota) -> None:
    """Replace what is known of these items. One that has been read since keeps its own offers."""
    ids = [verdict.item for verdict in verdicts]
    if is_beside(db):
        rows = select(queue.c.item_id).where(queue.c.item_id.in_(ids)).order_by(queue.c.item_id)
        db.execute(rows.with_for_update(key_share=True))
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
    changed = _conclude(db, ids, concluded) | _offer(db, [v.item for v in judged], offered)
    db.execute(update(queue).where(queue.c.item_id.in_(changed), ~queue.c.stale).values(stale=True))


def offer(db: Transaction, item: int, priorities: Mapping[str, float]) -> None:
    """Offer an item to these groups, in the transaction that has just changed its place."""
    for group, priority in priorities.items():
        _OFFER(db, item_id=item, group_name=group, priority=priority)


def _conclusions(db: Transaction, ids: list[int]) -> dict[int, Conclusion]:
    query = select(conclusions.c.item_id, *conclusions.c[Conclusion._fields])
    rows = db.execute(query.where(conclusions.c.item_id.in_(ids)))
    return {item: Conclusion(*fields) for item, *fields in rows}


def _offers(db: Transaction, ids: list[int]) -> defaultdict[int, dict[str, float]]:
    found: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for item, group, priority in db.execute(select(offers).where(offers.c.item_id.in_(ids))):
        found[item][group] = priority
    return found


def _conclude(db: Transaction, ids: list[int], new: Mapping[int, Conclusion]) -> set[int]:
    """Replace the conclusions that have moved enough to show, and return their items."""
    old = _conclusions(db, ids)
    changed = {i for i in old.keys() | new.keys() if not _is_alike(old.get(i), new.get(i))}
    concluded = [{"item_id": item, **new[item]._asdict()} for item in new if item in changed]
    _replace(db, conclusions, concluded, conclusions.c.item_id.in_(changed))
    return changed


def _is_alike(old: Any, new: Any) -> bool:
    """Whether two values, made as JSON is, differ only in figures that have hardly moved."""
    if old == new:
        return True
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) < _UNSEEN
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_is_alike(old[key], new[key]) for key in old)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_is_alike, old, new))
    return False


def _offer(db: Transaction, ids: list[int], new: list[dict[str, Any]]) -> set[int]:
    """Replace these items' offers, and return the items that are now offered to other groups."""
    old = {(item, group) for item, groups in _offers(db, ids).items() for group in groups}
    _replace(db, offers, new, offers.c.item_id.in_(ids))
    return {item for item, _ in old ^ {(row["item_id"], row["group_name"]) for row in new}}


def changed_workers(db: Transaction, found: Sequence[Estimate]) -> dict[int, Estimate | None]:
    """Those of all workers' estimates that are news, with None for any that has none now."""
    rows = db.execute(select(*estimates.c[Estimate._fields]))
    old, new = ({each[0]: Estimate._make(each) for each in some} for some in (rows, found))
    changed = (w for w in old.keys() | new.keys() if not _is_alike(old.get(w), new.get(w)))
    return {worker: new.get(worker) for worker in sorted(changed)}


def publish_workers(db: Transaction, changed: Mapping[int, Estimate | None]) -> None:
    """Replace these workers' estimates."""
    rows = [estimate._asdict() for estimate in changed.values() if estimate]
    _replace(db, estimates, rows, estimates.c.worker_id.in_(changed))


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


def publish_values(db: Transaction, contents: bytes) -> None:
    """Replace the values of readings, through which other processes match workers to items."""
    _replace(db, reading_values, [{"revision": time.time_ns(), "contents": contents}])


def other_values(db: Transaction, revision: int) -> tuple[int, bytes] | None:
    """The values of readings and their revision, unless it is this one."""
    row = db.execute(select(reading_values).where(reading_values.c.revision != revision)).first()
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
