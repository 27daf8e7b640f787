"""Queries over whole tables, read a part at a time so that memory does not grow with them.

The rows come straight from the driver. SQLAlchemy's own, with its conversions, take half as long
again as the query.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, count
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Column, ColumnElement, Select, Text, cast, func, select

from crowdtally.store.database import Transaction

PART = 2000

_cursors = count()


def parts(db: Transaction, query: Select[*tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    """The rows as the database holds them, in lists that are never empty. Money is an integer."""
    driver: Any = db.connection.driver_connection
    if db.dialect.name == "postgresql":  # Only a cursor with a name leaves the rows on the server.
        driver.execute("SET LOCAL cursor_tuple_fraction = 1")
        cursor = driver.cursor(f"stream_{next(_cursors)}", binary=True)
    else:
        cursor = driver.cursor()
    cursor.execute(str(query.compile(db, compile_kwargs={"literal_binds": True})))
    while part := cursor.fetchmany(PART):
        yield part
    cursor.close()


def rows(db: Transaction, query: Select[*tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    """The same, one by one."""
    return chain.from_iterable(parts(db, query))


def by_id(db: Transaction, column: Column[Any], *where: ColumnElement[bool]) -> list[Any]:
    """A column's cells, each in the place that its row's id says. The other places hold None."""
    ids = column.table.c.id
    cells = [None] * ((db.scalar(select(func.max(ids))) or 0) + 1)
    for number, cell in rows(db, select(ids, column).where(*where)):
        cells[number] = cell
    return cells


def as_text(column: ColumnElement[Any]) -> ColumnElement[str]:
    """A column of JSON, which no driver is to parse."""
    return cast(column, Text)


def parser() -> Callable[[str | None], Any]:
    """Parses such text. Most answers repeat, so equal texts may give the very same object."""
    return lru_cache(4096)(lambda text: None if text is None else from_json(text))
