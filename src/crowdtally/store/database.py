"""Connections and transactions, alike on SQLite and PostgreSQL.

Writers take turns, across threads and processes. A write transaction therefore sees nothing
change under it, and the rules above this layer need no reasoning about races. Readers see a
snapshot, and wait for nobody.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError

from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.store.schema import REVISION, metadata, queue
from crowdtally.store.schema.results import outcome_totals, outcomes

Transaction: TypeAlias = sa.Connection
Row: TypeAlias = sa.Row[*tuple[Any, ...]]
"""A named tuple, whose fields are the columns and labels in its query."""

_OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""
_WAIT_SECONDS = 60
_REST_SHARE = 0.5
_COPY_BATCH = 2000
_LOCK_KEY = int.from_bytes(b"crowdtly")
_BEGIN_WRITE = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"SELECT pg_advisory_xact_lock({_LOCK_KEY})",
}
_BEGIN_READ = {
    "sqlite": "BEGIN",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}


class StorageError(CrowdtallyError):
    """The database could not be reached or written. The transaction left no trace."""


class Database:
    """A campaign's database, brought up to the newest schema.

    Args:
        place: The path of a SQLite file, or a PostgreSQL URL.
        scratch: The SQLite file is a temporary one, so commits need not wait for the disk.
    """

    def __init__(self, place: Path | str, *, scratch: bool = False) -> None:
        self._engine = _sqlite(place, scratch) if isinstance(place, Path) else _postgresql(place)
        self._turn = threading.Lock()
        self.name = str(place if isinstance(place, Path) else self._engine.url.set(query={}))
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The only write transaction. It is on disk when the block ends, or is undone whole."""
        with self._turn, self._transaction(_BEGIN_WRITE) as db:
            yield db

    @contextmanager
    def background_write(self) -> Iterator[Transaction]:
        """One of a long run of writes. It rests afterwards, so that workers get their turns."""
        with self.write() as db:
            started = time.monotonic()
            yield db
        time.sleep((time.monotonic() - started) * _REST_SHARE)

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent view of everything committed so far."""
        return self._transaction(_BEGIN_READ)

    def scrub(self) -> None:
        """Clear old copies of deleted data out of SQLite's log."""
        if self._engine.name == "sqlite":
            with self._turn, self._engine.connect() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close every connection."""
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: dict[str, str]) -> Iterator[Transaction]:
        driver = self._engine.dialect.loaded_dbapi
        try:
            with self._engine.begin() as db:
                db.connection.cursor().execute(begin[self._engine.name])
                yield db
        except (IntegrityError, driver.IntegrityError):
            raise  # A broken constraint is our fault, and not the user's to mend.
        except (DatabaseError, driver.DatabaseError) as error:
            reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StorageError(
                f"The database cannot be used ({reason}).",
                "Check that it is reachable and has space. If it is damaged, restore a backup.",
                source=self.name,
            ) from error

    def _upgrade(self) -> None:
        with self.read() as db:
            versioned = sa.inspect(db).has_table("alembic_version")
            found = db.scalar(sa.text("SELECT * FROM alembic_version")) if versioned else None
        if found == REVISION:
            return
        if found is not None and found > REVISION:
            raise InputError(
                "This database was made by a newer crowdtally, or by another program.",
                "Upgrade crowdtally, or give the campaign a database of its own.",
                source=self.name,
            )
        from crowdtally.store.migrations import upgrade  # Alembic is slow to import.

        with self.write() as db:
            upgrade(db)


def copy_all(source: Transaction, target: Transaction) -> None:
    """Copy every row into a database, of either kind, that holds no campaign.

    The outcomes are left to be made again, since the index of words cannot be copied with them.
    """
    for table in metadata.sorted_tables:
        if table in (outcomes, outcome_totals):
            continue
        rows = source.execute(table.select().execution_options(yield_per=_COPY_BATCH))
        keys = table.c.keys()
        for batch in rows.partitions():
            target.execute(table.insert(), [dict(zip(keys, row, strict=True)) for row in batch])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
    target.execute(queue.update().values(stale=True))


def _sqlite(path: Path, scratch: bool) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StorageError(
            f"A campaign needs SQLite {_OLDEST_SQLITE[0]}.{_OLDEST_SQLITE[1]} or later, and this "
            f"Python uses {sqlite3.sqlite_version}.",
            "Upgrade the system's SQLite library, or install crowdtally on a Python that brings "
            "its own, as those of uv and conda do.",
        )
    with suppress(OSError):  # It exists, or SQLite will say what is wrong.
        path.touch(0o600, exist_ok=False)  # It holds personal data, and the cookies' key.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": _WAIT_SECONDS},
        paramstyle="named",  # As on PostgreSQL, so that `Prepared` can treat the two alike.
        pool_size=0,
        pool_use_lifo=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        waiting = "synchronous=OFF" if scratch else "synchronous=FULL"
        for pragma in ("journal_mode=WAL", waiting, "foreign_keys=1", "secure_delete=1"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError(
            "The database URL is not a PostgreSQL one.",
            "Write postgresql://user:password@host/name, or leave it empty to use SQLite.",
        )
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 10},
            isolation_level="READ COMMITTED",  # So that a writer sees all that preceded its turn.
            max_overflow=5,
            pool_pre_ping=True,
            pool_timeout=_WAIT_SECONDS,
            pool_use_lifo=True,
        )
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs its driver.", "Install it: pip install 'psycopg[binary]'."
        ) from error
