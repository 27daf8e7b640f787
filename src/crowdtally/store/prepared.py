"""Statements on a worker's path, compiled once and then handed straight to the driver.

A submit and the next lease run some thirty small statements. Sent through `Connection.execute`,
even from its compiled cache, they add a third to the server's CPU for a reading. SQLAlchemy
still writes their SQL and converts their values, and only its public API is used for that.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import BindParameter, Delete, Dialect, Insert, Select, Update
from sqlalchemy.sql import visitors
from sqlalchemy.types import NullType

from crowdtally.store.access import Transaction, cursor_of, expect_writing

_Record = TypeVar("_Record")
_Convert = Callable[[Any], Any]
_Plan = tuple[str, dict[str, Any], dict[str, _Convert]]
"""The SQL, the values of its constants, and a converter for each parameter that needs one."""


class Prepared:
    """A statement to call with a transaction and named parameters. It returns its rows.

    As in SQLAlchemy, an insert or update sets the columns that the parameters name. Columns'
    Python-side defaults are not applied, so an insert must name them too. In an expression, a
    value that needs converting, such as money, must be a parameter and not a constant.
    """

    def __init__(self, statement: Select[*tuple[Any, ...]] | Insert | Update | Delete) -> None:
        self._statement = statement
        self._has_rows = bool(statement.exported_columns)
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._readers: dict[str, dict[int, _Convert]] = {}

    def __call__(self, db: Transaction, /, **parameters: Any) -> list[list[Any]]:
        if self._statement.is_dml:
            expect_writing(db)
        dialect = db.dialect
        key = (dialect.name, *parameters)
        if (plan := self._plans.get(key)) is None:
            plan = self._plans[key] = self._plan(dialect, parameters)
        sql, constants, writers = plan
        values = constants | parameters
        for name, write in writers.items():
            values[name] = write(values[name])
        cursor = cursor_of(db)
        cursor.execute(sql, values)
        if not self._has_rows:
            return []
        if dialect.name not in self._readers:
            self._readers[dialect.name] = self._column_readers(dialect, cursor.description)
        rows = list(map(list, cursor.fetchall()))
        for index, read in self._readers[dialect.name].items():
            for row in rows:
                row[index] = read(row[index])
        return rows

    def _plan(self, dialect: Dialect, parameters: dict[str, Any]) -> _Plan:
        statement = self._statement
        compiled = statement.compile(dialect=dialect, column_keys=list(parameters))
        values = compiled.construct_params(parameters) or {}  # It raises if one is missing.
        types = {e.key: e.type for e in visitors.iterate(statement) if isinstance(e, BindParameter)}
        if not isinstance(statement, Select):
            types |= {c.key: c.type for c in statement.table.c if c.key in values}
        assert not any(isinstance(types[name], NullType) for name in parameters), "Give `type_`."
        writers: dict[str, _Convert] = {}
        for name, sql_type in types.items():
            if write := sql_type.dialect_impl(dialect).bind_processor(dialect):
                assert name in values, "Make this constant a parameter."
                writers[name] = write
        constants = {name: value for name, value in values.items() if name not in parameters}
        return str(compiled), constants, writers

    def _column_readers(self, dialect: Dialect, description: Any) -> dict[int, _Convert]:
        columns = zip(self._statement.exported_columns, description, strict=True)
        readers = (
            column.type.dialect_impl(dialect).result_processor(dialect, type_code)
            for column, (_, type_code, *_) in columns
        )
        return {index: read for index, read in enumerate(readers) if read}


def first(record: Callable[..., _Record], rows: list[list[Any]]) -> _Record | None:
    """Make a record of the first row, if there is one."""
    return record(*rows[0]) if rows else None
