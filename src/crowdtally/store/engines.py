"""Pools of connections to SQLite and to PostgreSQL. Neither begins a transaction by itself."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from crowdtally.errors import CrowdtallyError, InputError

_OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`."""
_WAIT_SECONDS = 60
_PRAGMAS = ("foreign_keys=1", "secure_delete=1", "cache_size=-8000")


class StorageError(CrowdtallyError):
    """The database could not be reached or written. The transaction left no trace."""


def sqlite(path: Path, scratch: bool) -> sa.Engine:
    """Commits to a `scratch` file do not wait for the disk."""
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
        for pragma in ("journal_mode=WAL", waiting, *_PRAGMAS):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def postgresql(address: str) -> sa.Engine:
    """A pool of up to ten connections."""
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
            isolation_level="AUTOCOMMIT",
            max_overflow=5,
            pool_pre_ping=True,
            pool_timeout=_WAIT_SECONDS,
            pool_use_lifo=True,
        )
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs its driver.", "Install it: pip install 'psycopg[binary]'."
        ) from error
