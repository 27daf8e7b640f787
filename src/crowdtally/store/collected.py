"""The live items and the readings that count, read from the database as they are gone through."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from sqlalchemy import exists, or_, select

from crowdtally.data.collected import Collected
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.store import items, schema, streams
from crowdtally.store.database import Transaction
from crowdtally.store.schema import assignments, queue, readings, workers
from crowdtally.store.streams import as_text

T = TypeVar("T")

_IS_LIVE = queue.c.role != "duplicate"
_WHOSE = readings.c["item_id", "worker_id"]
_ANSWERS = select(*_WHOSE, as_text(readings.c.answer))
_ITEMS = (
    select(*schema.items.c["name", "title", "text", "image"], queue.c.role)
    .add_columns(*map(as_text, schema.items.c["passages", "payload", "gold", "suggested"]))
    .join_from(schema.items, queue)
    .where(_IS_LIVE)
    .order_by(schema.items.c.id)
)


class Counted:
    """What counts in results, by name. It can be used for as long as the transaction lasts.

    The names are looked up here, since a join would fetch an item's page for each of its readings.
    """

    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._items = streams.by_id(db, schema.items.c.name)
        for item in db.scalars(select(queue.c.item_id).where(queue.c.role == "duplicate")):
            self._items[item] = None
        self._workers = streams.by_id(db, workers.c.name, ~workers.c.set_aside)

    def collected(self) -> Collected:
        """All that a task exports."""
        gold = {self._items[item]: each for item, each in sorted(items.answers(self._db).items())}
        passes = _Passes(self._live_items), _Passes(self._readings)
        return Collected(*passes, gold, _Passes(self._suggestions))

    def said(
        self, *, remarked_only: bool = False
    ) -> Iterator[tuple[str, str, StoredAnswer, str | None, str | None]]:
        """The item, worker, answer, reason and note of each reading, by item."""
        remarks = readings.c["exclusion_reason", "note"]
        query = _ANSWERS.add_columns(*remarks)
        if remarked_only:
            query = query.where(or_(*(remark.is_not(None) for remark in remarks)))
        # The sum keeps SQLite from following an index, which is slower than to sort.
        return self._named(query.order_by(readings.c.item_id + 0, readings.c.assignment_id))

    def _live_items(self) -> Iterator[Item]:
        parse = streams.parser()
        for name, title, text, image, role, *unparsed in streams.rows(self._db, _ITEMS):
            passages, payload, gold, suggested = map(parse, unparsed)
            yield Item(name, title, text, passages, image, payload, gold, suggested, role)

    def _readings(self) -> Iterator[tuple[str, str, StoredAnswer]]:
        return self._named(_ANSWERS.order_by(readings.c.assignment_id))

    def _suggestions(self) -> Iterator[tuple[str, str, Suggestion]]:
        drawn = assignments.c.suggestion
        query = select(*_WHOSE, as_text(drawn), readings.c.seconds).join_from(assignments, readings)
        query = query.where(drawn.is_not(None)).order_by(assignments.c.id)
        for item, worker, (answer, shown), seconds in self._named(query):
            yield item, worker, Suggestion(answer, shown, seconds)

    def _named(self, query: Any) -> Iterator[Any]:
        """The rows that count. Each starts with an item, a worker and some JSON."""
        parse, item_names, names = streams.parser(), self._items, self._workers
        for row in streams.rows(self._db, query):
            if (item := item_names[row[0]]) is not None and (worker := names[row[1]]) is not None:
                yield (item, worker, parse(row[2])) + row[3:]  # noqa: RUF005 - This is quicker.


def readers(db: Transaction) -> set[int]:
    """The workers who have a reading that counts."""
    theirs = readings.c.worker_id == workers.c.id, queue.c.item_id == readings.c.item_id, _IS_LIVE
    query = select(workers.c.id).where(~workers.c.set_aside, exists().where(*theirs))
    return set(db.scalars(query))


class _Passes(Generic[T]):
    def __init__(self, start: Callable[[], Iterator[T]]) -> None:
        self._start = start

    def __iter__(self) -> Iterator[T]:
        return self._start()
