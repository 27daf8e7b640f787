"""An index of each item's folded words: FTS5 on SQLite, and a text search vector on PostgreSQL.

The two differ too much for the schema to declare, so migration 0005 alone makes the table.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Integer, column, false, select, table, text

from crowdtally.store.database import Transaction

TABLE = "item_words"

_LONGEST_WORD = 40
_MOST_WORDS = 20_000
"""With the length above, this keeps a usual document within PostgreSQL's megabyte."""

words = table(TABLE, column("rowid", Integer))

_ADD = {
    "sqlite": f"INSERT INTO {TABLE} (rowid, words) VALUES (:item, :words)",
    "postgresql": f"INSERT INTO {TABLE} VALUES "
    "(:item, array_to_tsvector(string_to_array(:words, ' ')))",
}
_CLEAR = {
    "sqlite": f"INSERT INTO {TABLE} ({TABLE}) VALUES ('delete-all')",
    "postgresql": f"DELETE FROM {TABLE}",
}


def add(db: Transaction, found: Mapping[int, Iterable[str]]) -> None:
    """Index the words of each item, unless that has been done. An item's text never changes."""
    known = set(db.scalars(select(words.c.rowid).where(words.c.rowid.in_(found))))
    rows = [{"item": item, "words": _joined(found[item])} for item in found if item not in known]
    if rows:
        db.execute(text(_ADD[db.dialect.name]), rows)


def clear(db: Transaction) -> None:
    """Empty the index."""
    db.execute(text(_CLEAR[db.dialect.name]))


def has_all(db: Transaction, starts: Sequence[str]) -> Any:
    """The condition on `words` that each of these folded words starts one of an item's.

    One of a letter or two must be a whole word, since nearly every text has a word that it starts.
    """
    if not starts:
        return false()
    terms = [(start[:_LONGEST_WORD], len(start) > 2) for start in starts]
    if db.dialect.name == "sqlite":
        query = " ".join(f'"{word}"' + "*" * is_open for word, is_open in terms)
        return text(f"{TABLE} MATCH :starts").bindparams(starts=query)
    query = " & ".join(f"'{word}'" + ":*" * is_open for word, is_open in terms)
    return text(f"{TABLE}.words @@ CAST(:starts AS tsquery)").bindparams(starts=query)


def _joined(found: Iterable[str]) -> str:
    return " ".join([word[:_LONGEST_WORD] for word in dict.fromkeys(found)][:_MOST_WORDS])
