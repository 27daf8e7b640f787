"""Each item's folded words, indexed by FTS5 on SQLite and as a text search vector on PostgreSQL.

The two differ too much for the schema to declare, so migration 0005 alone makes the tables.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Integer, Text, and_, column, exists, false, func, select, table, text

from crowdtally.store.database import Transaction

TABLE = "item_words"

_INDEX = f"{TABLE}_index"
_LONGEST_WORD = 40
_MOST_WORDS = 20_000
"""With the length above, this keeps a usual document within PostgreSQL's megabyte."""
_SAMPLE = 50
_TEST_COST = 4
"""Testing one item's words takes about as long as reading so many matches from the index."""

words = table(TABLE, column("rowid", Integer), column("words", Text))

_ADD = {
    "sqlite": [
        f"INSERT INTO {name} (rowid, words) VALUES (:item, ' ' || :words || ' ')"
        for name in (TABLE, _INDEX)
    ],
    "postgresql": [
        f"INSERT INTO {TABLE} VALUES (:item, array_to_tsvector(string_to_array(:words, ' ')))"
    ],
}
_CLEAR = {
    "sqlite": [f"DELETE FROM {TABLE}", f"INSERT INTO {_INDEX} ({_INDEX}) VALUES ('delete-all')"],
    "postgresql": [f"DELETE FROM {TABLE}"],
}


def add(db: Transaction, found: Mapping[int, Iterable[str]]) -> None:
    """Index the words of each item, unless that has been done. An item's text never changes."""
    known = set(db.scalars(select(words.c.rowid).where(words.c.rowid.in_(found))))
    rows = [{"item": item, "words": _joined(found[item])} for item in found if item not in known]
    if rows:
        for statement in _ADD[db.dialect.name]:
            db.execute(text(statement), rows)


def clear(db: Transaction) -> None:
    """Empty the index."""
    for statement in _CLEAR[db.dialect.name]:
        db.execute(text(statement))


def last_item(db: Transaction) -> int:
    """The highest id that was indexed, or 0."""
    return db.scalar(select(func.max(words.c.rowid))) or 0


def matching(db: Transaction, item: Any, starts: Sequence[str]) -> Any:
    """The query, through the index, for the values of a column of ids that match a search.

    Each of the folded `starts` must start one of the item's words. One of a letter or two must be
    a whole word, since nearly every text has a word that it starts.
    """
    if db.dialect.name == "sqlite":
        name, condition = _INDEX, f"{_INDEX} MATCH :starts"
        query = " ".join(f'"{word}"' + "*" * is_open for word, is_open in _terms(starts))
    else:
        name, condition = TABLE, f"{TABLE}.words @@ CAST(:starts AS tsquery)"
        query = " & ".join(f"'{word}'" + ":*" * is_open for word, is_open in _terms(starts))
    index = table(name, column("rowid", Integer))
    found = select(index.c.rowid).join_from(index, item.table, item == index.c.rowid)
    return found.where(text(condition).bindparams(starts=query) if starts else false())


def is_match(item: Any, starts: Sequence[str]) -> Any:
    """The same search on SQLite as a test of one item after another, without the index."""
    return exists().where(words.c.rowid == item, _has_all(starts))


def is_common(db: Transaction, starts: Sequence[str], wanted: int) -> bool:
    """Whether so many items match that `is_match` is the quicker way to the first `wanted`.

    A sample of the items decides. PostgreSQL makes this choice by itself.
    """
    if db.dialect.name != "sqlite" or not starts or (last := last_item(db)) <= _TEST_COST * wanted:
        return False
    sample = [1 + last * step // _SAMPLE for step in range(_SAMPLE)]
    hits = select(func.count()).where(words.c.rowid.in_(sample), _has_all(starts))
    share: float = db.execute(hits).scalar_one() / _SAMPLE
    return share > 0 and _TEST_COST * wanted / share < share * last


def _terms(starts: Sequence[str]) -> list[tuple[str, bool]]:
    """Each word as it is indexed, and whether a longer one matches too."""
    return [(start[:_LONGEST_WORD], len(start) > 2) for start in starts]


def _has_all(starts: Sequence[str]) -> Any:
    parts = (f" {word}" if is_open else f" {word} " for word, is_open in _terms(starts))
    return and_(*(func.instr(words.c.words, part) > 0 for part in parts))


def _joined(found: Iterable[str]) -> str:
    return " ".join([word[:_LONGEST_WORD] for word in dict.fromkeys(found)][:_MOST_WORDS])
