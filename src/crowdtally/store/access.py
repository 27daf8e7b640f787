"""What a transaction may do, and how it says that it must be run again."""

from typing import Any, Literal, TypeAlias

import sqlalchemy as sa

from crowdtally.store.engines import StorageError

Transaction: TypeAlias = sa.Connection

Access = Literal["read", "beside", "alone", "statement"]
"""One that writes `alone` sees nothing change under it. One that writes `beside` others, which only
happens on PostgreSQL, must lock any row that it goes by."""


class MustWrite(Exception):
    """A transaction that was begun as a read has come to something that it must write."""


class Contended(StorageError):
    """Other transactions hold, or have just changed, all the rows that this one could use."""

    def __init__(self) -> None:
        super().__init__("The database was busy with other requests.", "Try again.")


def cursor_of(db: Transaction) -> Any:
    """The driver's cursor, which is kept for as long as its connection."""
    if "cursor" not in (kept := db.info):
        kept["cursor"] = db.connection.cursor()
    return kept["cursor"]


def is_beside(db: Transaction) -> bool:
    """Whether others may be writing too."""
    return bool(db.info["access"] == "beside")


def expect_writing(db: Transaction) -> None:
    """Give up a transaction that was begun as a read."""
    if db.info["access"] == "read":
        raise MustWrite
