"""Transactions, alike on SQLite and PostgreSQL.

Readers see a snapshot, and wait for nobody. A `write` runs alone, across threads and processes, so
the organiser's rules need no reasoning about races. On PostgreSQL, what goes on all the time does
not: workers' requests and the fitter's results are written side by side, and lock rows.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import sqlalchemy as sa
from sqlalchemy.exc import DatabaseError, IntegrityError

from crowdtally.errors import InputError
from crowdtally.store import engines
from crowdtally.store.access import Access, Contended, MustWrite, Transaction, cursor_of, is_beside
from crowdtally.store.engines import StorageError
from crowdtally.store.schema import REVISION

__all__ = ["Database", "Row", "StorageError", "Transaction", "go_alone", "take_turn"]

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
"""A named tuple, whose fields are the columns and labels in its query."""

Job = Literal["joining", "newcomers", "results", "adding", "storing"]
"""Things that go on beside workers' requests, but of each only one at a time."""

_Result = TypeVar("_Result")

_REST_SHARE = 0.5
_TRIES_BESIDE = 3
_DEADLOCK = "40P01"
_GATE = int.from_bytes(b"crowdtly")
_TURNS = {job: _GATE + number for number, job in enumerate(get_args(Job), 1)}
_LOCK = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock"
_BEGIN = {
    ("sqlite", "read"): "BEGIN",
    ("sqlite", "alone"): "BEGIN IMMEDIATE",
    ("postgresql", "read"): "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    ("postgresql", "beside"): f"{_LOCK}_shared({_GATE})",
    ("postgresql", "alone"): f"{_LOCK}({_GATE})",
}


class _Batch(threading.local):
    """While a thread is in `Database.batch`: its connection, and whether it has begun to write."""

    db: Transaction | None = None
    is_writing = False
    until_the_end: ExitStack


class Database:
    """A campaign's database, brought up to the newest schema.

    Args:
        place: The path of a SQLite file, or a PostgreSQL URL.
        scratch: The SQLite file is a temporary one, which nobody else waits for, and whose
            commits need not wait for the disk.
    """

    def __init__(self, place: Path | str, *, scratch: bool = False) -> None:
        self.is_file, self._is_scratch = isinstance(place, Path), scratch
        self._engine = (
            engines.sqlite(place, scratch) if isinstance(place, Path) else engines.postgresql(place)
        )
        self._turn, self._batch = threading.Lock(), _Batch()
        self.name = str(place if self.is_file else self._engine.url.set(query={}))
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent view of everything committed so far."""
        return self._transaction("read") if self._batch.db is None else self._in_batch("read")

    def write(self) -> AbstractContextManager[Transaction]:
        """The only write transaction. It is on disk when the block ends, or is undone whole."""
        return self._alone() if self._batch.db is None else self._in_batch("alone")

    def write_beside(self, job: Job) -> AbstractContextManager[Transaction]:
        """A write that keeps no worker waiting on PostgreSQL, unless for a row that it locks."""
        if self.is_file:
            return self.write()
        return self._transaction("beside", f"; SELECT pg_advisory_xact_lock({_TURNS[job]})")

    @contextmanager
    def write_in_bulk(self) -> Iterator[Transaction]:
        """A write that moves a great many rows which nobody else can reach, and then `go_alone`.

        PostgreSQL keeps nobody waiting until then. SQLite does, and so hurries: it has a larger
        cache, and checks no foreign key.
        """
        if not self.is_file:
            with self._transaction("statement") as db:
                _run(db, "BEGIN ISOLATION LEVEL READ COMMITTED")
                db.info["access"] = "beside"
                yield db
            return
        with self._turn, self._transaction("statement") as db:
            db.connection.detach()  # It is closed afterwards, and its settings go with it.
            _run(db, "PRAGMA cache_size=-200000")
            _run(db, "PRAGMA foreign_keys=0")
            _run(db, _BEGIN["sqlite", "alone"])
            db.info["access"] = "alone"
            yield db

    def write_statement(self) -> AbstractContextManager[Transaction]:
        """Each statement commits by itself, so a busy process never sits on SQLite's lock."""
        return self._transaction("statement")

    @contextmanager
    def trying(self, job: Job) -> Iterator[bool]:
        """Yield whether the block has a job to itself, among all machines that use PostgreSQL."""
        if self.is_file:
            yield True
            return
        with self._transaction("statement") as db:
            is_ours = db.scalar(sa.select(sa.func.pg_try_advisory_lock(_TURNS[job])))
            try:
                yield bool(is_ours)
            finally:
                db.execute(sa.select(sa.func.pg_advisory_unlock_all()))

    @contextmanager
    def background_write(self, job: Job | None = None) -> Iterator[Transaction]:
        """One of a long run of writes. It rests afterwards, so that workers get their turns."""
        with self.write() if job is None else self.write_beside(job) as db:
            started, held_all = time.monotonic(), not is_beside(db)
            yield db
        time.sleep((time.monotonic() - started) * _REST_SHARE * held_all)

    def for_worker(
        self, worker: int, action: Callable[[Transaction], _Result], *, is_poll: bool = False
    ) -> _Result:
        """Do one worker's request. It may be begun several times, and takes effect once.

        On PostgreSQL it locks the worker's row. One that others keep getting in the way of is
        done alone in the end.

        Args:
            is_poll: It often has nothing to write, so it is first tried as a read.
        """
        if is_poll and not (self._batch.is_writing or self._is_scratch):
            with suppress(MustWrite), self.read() as db:
                return action(db)
        own_row = f"; SELECT FROM workers WHERE id = {worker:d} FOR NO KEY UPDATE"
        for _ in range(0 if self.is_file else _TRIES_BESIDE):
            with suppress(Contended), self._transaction("beside", own_row) as db:
                return action(db)
        with self.write() as db:
            return action(db)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Let this thread's writes to a SQLite file share one commit, which ends the block.

        Each is still undone by itself if it fails, but a `StorageError` must end the block. Nobody
        may hear of any until the block is over.
        """
        batch = self._batch
        try:
            with self._explaining(), ExitStack() as batch.until_the_end:
                batch.db = batch.until_the_end.enter_context(self._engine.connect())
                yield
                if batch.is_writing:
                    _run(batch.db, "COMMIT")
        finally:
            batch.db, batch.is_writing = None, False

    def scrub(self) -> None:
        """Clear old copies of deleted data out of SQLite's log."""
        if self.is_file:
            with self._turn, self._engine.connect() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close every connection."""
        self._engine.dispose()

    @contextmanager
    def _alone(self) -> Iterator[Transaction]:
        with self._turn, self._transaction("alone") as db:
            yield db

    @contextmanager
    def _transaction(self, access: Access, then: str = "") -> Iterator[Transaction]:
        with self._explaining(), self._engine.begin() as db:
            db.info["access"] = access
            if access != "statement":
                _run(db, _BEGIN[self._engine.name, access] + then)
            yield db

    @contextmanager
    def _in_batch(self, access: Access) -> Iterator[Transaction]:
        batch, db = self._batch, self._batch.db
        assert db is not None
        db.info["access"] = access
        with self._explaining():
            if access == "read" and batch.is_writing:
                yield db
                return
            if access == "alone" and not batch.is_writing:
                batch.until_the_end.enter_context(self._turn)
                batch.until_the_end.callback(db.connection.rollback)
                batch.is_writing = True
                _run(db, "BEGIN IMMEDIATE")
            _run(db, "SAVEPOINT part")
            try:
                yield db
            except BaseException:
                _run(db, "ROLLBACK TO part")
                raise
            finally:
                _run(db, "RELEASE part")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        driver = self._engine.dialect.loaded_dbapi
        try:
            yield
        except (IntegrityError, driver.IntegrityError):
            raise  # A broken constraint is our fault, and not the user's to mend.
        except (DatabaseError, driver.DatabaseError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlstate", None) == _DEADLOCK:
                raise Contended from error
            reason = str(cause).strip().partition("\n")[0]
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


def take_turn(db: Transaction, job: Job) -> None:
    """Wait until no other transaction is at this job, and keep them from it until this one ends."""
    if is_beside(db):
        _run(db, f"SELECT pg_advisory_xact_lock({_TURNS[job]})")


def go_alone(db: Transaction) -> None:
    """Make the rest of a `write_in_bulk` the only write, unless it is already."""
    if is_beside(db):
        _run(db, f"SELECT pg_advisory_xact_lock({_GATE})")
        db.info["access"] = "alone"


def _run(db: Transaction, sql: str) -> None:
    cursor_of(db).execute(sql)
