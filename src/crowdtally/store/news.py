"""The readings that a fitter has not read yet.

Leases end in any order, so their numbers do not say which readings are new. Each worker's readings
are numbered without gaps, though, so it is enough to know how many of each one's have been read.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import or_, select, text

from crowdtally.data.items import StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.store import streams
from crowdtally.store.batches import batches
from crowdtally.store.database import Transaction
from crowdtally.store.schema import IS_FRESH, assignments, queue, readings, workers

Reading = tuple[int, int, StoredAnswer, Suggestion | None]
"""The item, the worker, the answer, and any suggestion that was drawn."""

_WORKERS_AT_ONCE = 200
_READINGS = (
    select(*readings.c["assignment_id", "item_id", "worker_id", "seconds"])
    .add_columns(*map(streams.as_text, (readings.c.answer, assignments.c.suggestion)))
    .join_from(readings, assignments)
)


def counts(db: Transaction) -> dict[int, int]:
    """How many readings each worker has made, if any, unless theirs are set aside."""
    query = select(*workers.c["id", "readings"]).where(workers.c.readings > 0, ~workers.c.set_aside)
    return dict(db.execute(query).all())


def between(db: Transaction, old: Mapping[int, int], new: Mapping[int, int]) -> Iterator[Reading]:
    """The readings that were made from one `counts` to the next."""
    parse = streams.parser()
    for _, item, worker, seconds, answer, drawn in _rows(db, old, new):
        if worker in new:
            yield item, worker, parse(answer), drawn and Suggestion._make([*parse(drawn), seconds])


def fresh_items(db: Transaction) -> list[int]:
    """The items that have changed since a fit last judged them."""
    return list(db.scalars(select(queue.c.item_id).where(text(IS_FRESH))))


def _rows(db: Transaction, old: Mapping[int, int], new: Mapping[int, int]) -> Iterator[Any]:
    """In the order of their leases."""
    if not old:
        return streams.rows(db, _READINGS.order_by(readings.c.assignment_id))
    later = (
        (readings.c.worker_id == worker) & (readings.c.position > old.get(worker, 0))
        for worker, count in new.items()
        if count != old.get(worker)
    )
    queries = (_READINGS.where(or_(*some)) for some in batches(later, _WORKERS_AT_ONCE))
    return iter(sorted(row for query in queries for row in streams.rows(db, query)))
