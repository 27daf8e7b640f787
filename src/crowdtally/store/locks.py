"""Locks between threads and processes, which end with their holder however it ends.

Each is a transaction on an empty SQLite file, since Python has no other that works on every system.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from crowdtally.errors import OutputError


@contextmanager
def trying(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Wait so long for a lock, and yield whether the block holds it."""
    try:
        connection = sqlite3.connect(path, seconds, isolation_level=None)
    except sqlite3.Error as error:
        raise _unwritable(path) from error
    with closing(connection):
        is_held = True
        try:
            connection.execute("PRAGMA journal_mode=OFF")
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise _unwritable(path) from error
            is_held = False
        yield is_held


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Hold a lock, after as long a wait as it takes. Ctrl-C ends the wait."""
    while True:
        with trying(path, 0.5) as is_held:
            if is_held:
                yield
                return


def _unwritable(path: Path) -> OutputError:
    remedy = "Check that it exists, has space and may be written in."
    return OutputError("Cannot write in this folder.", remedy, source=path.parent)
