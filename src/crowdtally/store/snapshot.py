"""What the last fit concluded. Requests read it, and never fit anything themselves."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select, update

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
    places = {
        row.item_id: row
        for row in db.execute(
            select(*queue.c["item_id", "role", "taken", "readings"]).where(queue.c.item_id.in_(ids))
        )
    }
    judged = [v for v in verdicts if v.readings == places[v.item].readings]
    db.execute(
        update(queue)
        .where(queue.c.item_id.in_([verdict.item for verdict in judged]), queue.c.fresh)
        .values(fresh=False)
    )
    db.execute(delete(conclusions).where(conclusions.c.item_id.in_(ids)))
    db.execute(
        insert(conclusions), [{"item_id": v.item, **v.conclusion._asdict()} for v in verdicts]
    )
    db.execute(delete(offers).where(offers.c.item_id.in_(ids)))
    offered = [
        {"item_id": v.item, "group_name": group, "priority": priority}
        for v in judged
        if places[v.item].role == "regular" and places[v.item].taken == v.readings
        for group, priority in v.priorities.items()
    ]
    if offered:
        db.execute(insert(offers), offered)


def publish_workers(db: Transaction, rates: Mapping[int, list[dict[str, Any]]]) -> None:
    """Replace the estimates of all workers."""
    db.execute(delete(estimates))
    if rates:
        db.execute(insert(estimates), [{"worker_id": w, "rates": r} for w, r in rates.items()])


def discard_values(db: Transaction) -> None:
    """Do without the values of readings until the next fit."""
    db.execute(delete(reading_values))


def publish_values(db: Transaction, revision: int, contents: bytes) -> None:
    """Replace the values of readings, through which other processes match workers to items."""
    discard_values(db)
    db.execute(insert(reading_values).values(revision=revision, contents=contents))


def newer_values(db: Transaction, revision: int) -> tuple[int, bytes] | None:
    """The values of readings and their revision, if it is newer than this one."""
    row = db.execute(select(reading_values).where(reading_values.c.revision > revision)).first()
    return None if row is None else (row.revision, row.contents)


def conclusion(db: Transaction, item: int) -> Conclusion | None:
    """What the last fit made of an item, if it saw any reading of it."""
    query = select(*conclusions.c[Conclusion._fields]).where(conclusions.c.item_id == item)
    row = db.execute(query).first()
    return None if row is None else Conclusion._make(row)
