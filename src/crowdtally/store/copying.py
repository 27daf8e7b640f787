"""Copying every row of a campaign into a database that holds none.

The outcomes are left to be made again, since the index of words cannot be copied with them.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from crowdtally.store import streams
from crowdtally.store.database import Database, StorageError, Transaction
from crowdtally.store.schema import metadata
from crowdtally.store.schema.results import outcome_totals, outcomes

_TABLES = [table for table in metadata.sorted_tables if table not in (outcomes, outcome_totals)]
_ALL_STALE = "UPDATE queue SET stale = true WHERE NOT stale"
_IN_HASTE = "PRAGMA main.journal_mode=OFF; PRAGMA synchronous=OFF"
_INDEXES_AND_LINKS = sa.text("""
    SELECT format('DROP INDEX %s', indexrelid::regclass) AS removal,
        pg_get_indexdef(indexrelid) AS making
    FROM pg_index WHERE NOT indisunique AND indrelid = ANY(CAST(:tables AS regclass[]))
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I ', conrelid::regclass, conname)
            || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(CAST(:tables AS regclass[]))
""")


def copy_to_file(source: Database, path: Path) -> None:
    """Make a SQLite file of one moment's rows. Nothing that was ever deleted comes with them."""
    Database(path, scratch=True).close()
    try:
        with closing(sqlite3.connect(path)) as target:
            target.executescript(_IN_HASTE)
            if source.is_file:
                _transfer(source.name, target)
            else:
                with source.read() as db:
                    _insert(db, target)
            target.execute(_ALL_STALE)
            target.commit()
    except sqlite3.Error as error:
        raise StorageError(
            f"The database cannot be copied ({error}).",
            "Check that there is space for the copy. If the database is damaged, restore a backup.",
            source=source.name,
        ) from error


def copy_to_postgresql(source: Transaction, target: Transaction) -> None:
    """Copy the rows of a SQLite file."""
    driver: Any = target.connection.driver_connection
    with _without_indexes_and_links(target):
        for table in _TABLES:
            statement = f"COPY {table.name} ({_names(table)}) FROM STDIN"
            with driver.cursor().copy(statement) as copy:
                for row in streams.rows(source, table.select()):
                    copy.write_row(row)
            if "id" in table.c:
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
        target.exec_driver_sql(_ALL_STALE)
    target.exec_driver_sql(f"ANALYZE {', '.join(table.name for table in _TABLES)}")


def _transfer(source: str, target: sqlite3.Connection) -> None:
    """Given just this statement, SQLite copies a table and its indexes without decoding a row.

    The same migrations made both files, so their columns are in the same order.
    """
    target.execute("ATTACH ? AS source", [source])
    target.execute("BEGIN")
    for table in _TABLES:
        target.execute(f"INSERT INTO main.{table.name} SELECT * FROM source.{table.name}")


def _insert(source: Transaction, target: sqlite3.Connection) -> None:
    """An index is far quicker to make from all its rows than to keep up as they come."""
    target.execute("PRAGMA cache_size=-64000")
    declared = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
    indexes = dict(target.execute(declared))
    for name in indexes:
        target.execute(f"DROP INDEX {name}")
    for table in _TABLES:
        columns = (streams.as_text(c) if isinstance(c.type, sa.JSON) else c for c in table.c)
        marks = ", ".join("?" * len(table.c))
        statement = f"INSERT INTO {table.name} ({_names(table)}) VALUES ({marks})"
        target.executemany(statement, streams.rows(source, sa.select(*columns)))
    for statement in indexes.values():
        target.execute(statement)


@contextmanager
def _without_indexes_and_links(db: Transaction) -> Iterator[None]:
    """Make each index, and check each foreign key, once for all the rows that the block adds."""
    found = db.execute(_INDEXES_AND_LINKS, {"tables": [table.name for table in _TABLES]}).all()
    for each in found:
        db.exec_driver_sql(each.removal)
    yield
    for each in found:
        db.exec_driver_sql(each.making)


def _names(table: sa.Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.c)
