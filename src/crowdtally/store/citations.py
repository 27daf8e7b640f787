"""Who wrote an item, and where it appeared, from the record that it was made from."""

from sqlalchemy import bindparam, func, select

from crowdtally.data.items import Role
from crowdtally.store.database import Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import queue
from crowdtally.store.schema.records import records

DETAILS = ("authors", "journal", "year", "doi")
_SAMPLE = 100

_OF_ITEM = Prepared(
    select(*records.c[DETAILS]).where(records.c.item_id == bindparam("item"), records.c.shown)
)
_PRESENT = Prepared(
    select(*(func.coalesce(records.c[name], "") != "" for name in DETAILS))
    .outerjoin_from(queue, records, (records.c.item_id == queue.c.item_id) & records.c.shown)
    .where(queue.c.role == bindparam("role"))
    .order_by(queue.c.taken, queue.c.lot)
    .limit(_SAMPLE)
)


def details(db: Transaction, item: int) -> dict[str, str]:
    """Those of an item's `DETAILS` that are known."""
    rows = _OF_ITEM(db, item=item)
    return {name: text for row in rows for name, text in zip(DETAILS, row, strict=True) if text}


def presence(db: Transaction, role: Role) -> list[list[bool]]:
    """For each of the least read items in a role, whether it has each of the `DETAILS`."""
    return _PRESENT(db, role=role)
