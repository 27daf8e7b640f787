"""What the tables are declared with."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

MAX_ID = 2**31 - 1


class Money(sa.TypeDecorator[Decimal]):
    """An exact amount, stored as a whole number of ten-thousandths."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value * 10_000)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Decimal | None:
        return None if value is None else _amount(int(value))


@lru_cache(1024)
def _amount(value: int) -> Decimal:
    cents, rest = divmod(value, 100)
    return Decimal(value).scaleb(-4) if rest else Decimal(cents).scaleb(-2)


class Cost(sa.TypeDecorator[Decimal]):
    """What a model's answers cost, stored in billionths: one may cost far less than `Money`."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else round(value * 10**9)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Decimal | None:
        return None if value is None else Decimal(int(value)) / 10**9


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
Json = sa.JSON(none_as_null=True)


def table(name: str, *parts: Any, **options: Any) -> sa.Table:
    """Declare a table. Unless it has a key of its own, its rows are numbered in an `id` column."""
    if not any(isinstance(part, sa.Column) and part.primary_key for part in parts):
        parts = (sa.Column("id", sa.Integer, primary_key=True), *parts)
    return sa.Table(name, metadata, *parts, **options)


def required(name: str, sql_type: Any, default: Any = None) -> sa.Column[Any]:
    """A column that is never null."""
    return sa.Column(name, sql_type, nullable=False, default=default)


def link(name: str, to: str, *, key: bool = False) -> sa.Column[int]:
    """A column that holds the id of a row in another table."""
    return sa.Column(name, sa.ForeignKey(f"{to}.id"), nullable=False, primary_key=key)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    """An index of the rows that meet a condition."""
    only = sa.text(where)
    return sa.Index(name, *columns, unique=unique, sqlite_where=only, postgresql_where=only)
