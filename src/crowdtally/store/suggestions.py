"""Items' suggested answers, and the record of who was shown them."""

from collections.abc import Iterator, Mapping

from sqlalchemy import bindparam, select, update

from crowdtally.data.items import StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import assignments, items, readings

_THIS_ITEM = items.c.id == bindparam("item")
_OF_ITEM = Prepared(select(items.c.suggested).where(_THIS_ITEM))


def of_item(db: Transaction, item: int) -> StoredAnswer | None:
    """An item's suggested answer, if it has one."""
    return _OF_ITEM(db, item=item)[0][0]


def exist(db: Transaction) -> bool:
    """Whether any item has one."""
    return db.scalar(select(items.c.id).where(items.c.suggested.is_not(None)).limit(1)) is not None


def change(db: Transaction, answers: Mapping[int, StoredAnswer]) -> None:
    """Give these items suggestions. A lease keeps the one that it was granted with."""
    rows = [{"item": item, "suggested": answer} for item, answer in answers.items()]
    db.execute(update(items).where(_THIS_ITEM), rows)


def of_readings(db: Transaction) -> Iterator[tuple[int, int, Suggestion]]:
    """The item, the worker and the suggestion of each reading for which one was drawn."""
    query = select(*readings.c["item_id", "worker_id", "seconds"], assignments.c.suggestion)
    query = query.join_from(readings, assignments).where(assignments.c.suggestion.is_not(None))
    for row in db.execute(query):
        answer, shown = row.suggestion
        yield row.item_id, row.worker_id, Suggestion(answer, shown, row.seconds)
