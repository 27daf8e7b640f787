"""The live items and the readings that count, read from the database as they are gone through."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Generic, TypeVar

from sqlalchemy import exists, or_, select

from crowdtally.data.collected import Collected
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.store import streams
from crowdtally.store.database import Transaction
from crowdtally.store.schema import assignments, items, queue, readings, workers
from crowdtally.store.streams import as_text

T = TypeVar("T")

_IS_LIVE = queue.c.role != "duplicate"
_WHOSE = readings.c["item_id", "worker_id"]
_ANSWER = as_text(readings.c.answer)
_ITEMS = select(*items.c["name", "title", "text", "image"], queue.c.role).add_columns(
    *map(as_text, items.c["passages", "payload", "gold", "suggested"])
)


class _Passes(Generic[T]):
    def __init__(self, start: Callable[[], Iterator[T]]) -> None:
        self._start = start

    def __iter__(self) -> Iterator[T]:
        return self._start()


def collected(db: Transaction) -> Collected:
    """All that a task exports. It can be gone through for as long as the transaction lasts."""
    live = select(*items.c["id", "name"]).join(queue).where(_IS_LIVE)
    counted = select(*workers.c["id", "name"]).where(~workers.c.set_aside)
    names = dict(streams.rows(db, live)), dict(streams.rows(db, counted))
    known = live.with_only_columns(*items.c["name", "gold"]).where(queue.c.role != "regular")
    return Collected(
        items=_Passes(partial(_items, db)),
        readings=_Passes(partial(_readings, db, *names)),
        gold=dict(db.execute(known.where(items.c.gold.is_not(None)).order_by(items.c.id)).all()),
        suggestions=_Passes(partial(_suggestions, db, *names)),
    )


def readers(db: Transaction) -> set[int]:
    """The workers who have a reading that counts."""
    theirs = readings.c.worker_id == workers.c.id, queue.c.item_id == readings.c.item_id, _IS_LIVE
    return set(
        db.scalars(select(workers.c.id).where(~workers.c.set_aside, exists().where(*theirs)))
    )


def said(
    db: Transaction, *, remarked_only: bool = False
) -> Iterator[tuple[str, str, StoredAnswer, str | None, str | None]]:
    """The item, worker, answer, reason and note of each reading that counts, by item."""
    remarks = readings.c["exclusion_reason", "note"]
    query = select(items.c.name, workers.c.name, _ANSWER, *remarks).join_from(readings, workers)
    query = query.join(items, items.c.id == readings.c.item_id).join(queue)
    query = query.where(~workers.c.set_aside, _IS_LIVE)
    if remarked_only:
        query = query.where(or_(*(remark.is_not(None) for remark in remarks)))
    parse, order = streams.parser(), (readings.c.item_id + 0, readings.c.assignment_id)
    for item, worker, answer, reason, note in streams.rows(db, query.order_by(*order)):
        yield item, worker, parse(answer), reason, note


def _items(db: Transaction) -> Iterator[Item]:
    parse, query = streams.parser(), _ITEMS.join(queue).where(_IS_LIVE).order_by(items.c.id)
    for name, title, text, image, role, *unparsed in streams.rows(db, query):
        passages, payload, gold, suggested = map(parse, unparsed)
        yield Item(name, title, text, passages, image, payload, gold, suggested, role)


def _readings(
    db: Transaction, live: dict[int, str], counted: dict[int, str]
) -> Iterator[tuple[str, str, StoredAnswer]]:
    parse, query = streams.parser(), select(*_WHOSE, _ANSWER).order_by(readings.c.assignment_id)
    for item, worker, answer in streams.rows(db, query):
        if item in live and worker in counted:
            yield live[item], counted[worker], parse(answer)


def _suggestions(
    db: Transaction, live: dict[int, str], counted: dict[int, str]
) -> Iterator[tuple[str, str, Suggestion]]:
    parse, drawn = streams.parser(), assignments.c.suggestion
    query = select(*_WHOSE, readings.c.seconds, as_text(drawn)).join_from(readings, assignments)
    query = query.where(drawn.is_not(None)).order_by(assignments.c.id)
    for item, worker, seconds, suggestion in streams.rows(db, query):
        if item in live and worker in counted:
            answer, shown = parse(suggestion)
            yield live[item], counted[worker], Suggestion(answer, shown, seconds)
