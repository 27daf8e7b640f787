"""Whole records as a table, with a column for each field."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import polars as pl

from crowdtally.formats import limits
from crowdtally.formats.citations.records import OWN_TABLE, TABLE, Whole
from crowdtally.formats.citations.ris_tags import ris_tag
from crowdtally.formats.tables.columns import name_key

_OTHERS = "other fields"
_BATCH = 2_000


def field_table(
    wholes: Callable[[], Iterable[Whole]], front: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Yield the table in parts: the columns `front`, and then the fields as they first occur.

    `wholes` is called twice, since the header needs every field's name. Where there are very many
    names, the rarest share the last column.
    """
    keys = {name_key(name): name for name in front}
    counts = Counter(name for whole in wholes() for name in _cells(whole, keys))
    usual = dict(counts.most_common(limits.FIELD_COLUMNS))
    names = [name for name in counts if name in usual and name != _OTHERS]
    shared = len(names) < len(counts)

    def table_row(whole: Whole) -> list[str | None]:
        cells = _cells(whole, keys)
        row = [whole[0][name] or None for name in front] + [cells.pop(n, None) for n in names]
        return [*row, "\n".join(map(": ".join, cells.items())) or None] if shared else row

    schema = dict.fromkeys([*front, *names, *[_OTHERS] * shared], pl.String)
    yield pl.DataFrame(schema=schema)
    rows = map(table_row, wholes())
    while batch := list(islice(rows, _BATCH)):
        yield pl.DataFrame(batch, schema, orient="row")


def _cells(whole: Whole, front: Mapping[str, str]) -> dict[str, str]:
    """A record's fields by column. Repeats are joined with `; `, but each note has a line."""
    row, fields = whole
    by_name: dict[str, list[str]] = {}
    for name, value in fields:
        if value.strip():
            by_name.setdefault(name, []).append(value.strip())
    cells: dict[str, str] = {}
    for name, values in by_name.items():
        cell = ("\n" if values[1:] and ris_tag(row["format"], name) == "N1" else "; ").join(values)
        if row["format"] not in (TABLE, OWN_TABLE):
            column = f"{row['format']}:{name}"
        elif not (twin := front.get(name_key(name))):
            column = name
        elif cell != row[twin].strip():
            column = f"{TABLE}:{name}"
        else:
            continue
        cells[column] = f"{cells[column]}; {cell}" if column in cells else cell
    return cells
