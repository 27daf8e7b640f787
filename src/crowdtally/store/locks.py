"""Locks between threads and processes, which end with their holder however it ends.

Each is a transaction on an empty SQLite file, since Python has no other that works on every system.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from crowdtally.errors import OutputError

ADDING = ".adding.lock"
"""The lock, in a campaign's folder, of whoever is changing which items it has."""


@contextmanager
def trying(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Wait so long for a lock, and yield whether the block holds it."""
    try:
        connection = sqlite3.connect(path, seconds, isolation_level=None)
    except sqlite3.Error as error:
        raise _unwritable(path) from error
    with closing(connection):
        is_ours = True
        try:
            connection.execute("PRAGMA journal_mode=OFF")
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise _unwritable(path) from error
            is_ours = False
        yield is_ours


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Hold a lock, after as long a wait as it takes. Ctrl-C ends the wait."""
    while True:
        with trying(path, 0.5) as is_ours:
            if is_ours:
                yield
                return


def is_held(path: Path) -> bool:
    """Whether somebody holds a lock just now."""
    with suppress(OutputError):
        if path.exists():
            with trying(path) as is_free:
                return not is_free
    return False


def _unwritable(path: Path) -> OutputError:
    remedy = "Check that it exists, has space and may be written in."
    return OutputError("Cannot write in this folder.", remedy, source=path.parent)
