"""What the last fit concluded. Requests read it, and never fit anything themselves."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, insert, select, update

from crowdtally.data.items import Conclusion
from crowdtally.store.database import Transaction
from crowdtally.store.schema import conclusions, estimates, offers, queue, reading_values


class Verdict(NamedTuple):
    """A conclusion drawn from so many readings, and its priority for each group worth asking."""

    item: int
    readings: int
    conclusion: Conclusion
    priorities: Mapping[str, float]


def publish_items(db: Transaction, verdicts: Sequence[Verdict]) -> None:
    """Replace what is known of these items. One leased or read since the fit gets no offer."""
    ids = [verdict.item for verdict in verdicts]
    query = select(*queue.c["item_id", "role", "taken", "readings"]).where(queue.c.item_id.in_(ids))
    places = {row.item_id: row for row in db.execute(query)}
    judged = [v for v in verdicts if v.readings == places[v.item].readings]
    is_judged = queue.c.item_id.in_([verdict.item for verdict in judged])
    db.execute(update(queue).where(is_judged, queue.c.fresh).values(fresh=False))
    concluded = [{"item_id": v.item, **v.conclusion._asdict()} for v in verdicts]
    _replace(db, conclusions, concluded, conclusions.c.item_id.in_(ids))
    offered = [
        {"item_id": v.item, "group_name": group, "priority": priority}
        for v in judged
        if places[v.item].role == "regular" and places[v.item].taken == v.readings
        for group, priority in v.priorities.items()
    ]
    _replace(db, offers, offered, offers.c.item_id.in_(ids))


def publish_workers(db: Transaction, rates: Mapping[int, list[dict[str, Any]]]) -> None:
    """Replace the estimates of all workers."""
    _replace(db, estimates, [{"worker_id": w, "rates": r} for w, r in rates.items()])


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
