"""Copying a whole campaign between databases, of either kind."""

from sqlalchemy import func, insert, select

from crowdtally.store.database import Transaction
from crowdtally.store.schema import metadata

_BATCH = 2000


def copy_all(source: Transaction, target: Transaction) -> None:
    """Copy every row into a database that holds no campaign."""
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_BATCH))
        keys = table.c.keys()
        for batch in rows.partitions():
            target.execute(insert(table), [dict(zip(keys, row, strict=True)) for row in batch])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
