"""A vocabulary as a table: a row for each name, or a row for each concept as in CTD's files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import polars as pl

from crowdtally import notices
from crowdtally.formats.options import TableOptions
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import Table
from crowdtally.formats.vocabularies.entries import MOST_NAMES, Entry, too_many_names

# For each role, tiers of names from the surest down. Two columns in one tier are ambiguous.
_COLUMNS = {
    "concept": (
        "conceptid diseaseid chemicalid",
        "concept",
        "id identifier termid classid curie",
        "cui code conceptcode meshid descriptorui ui geneid taxid",
    ),
    "name": (
        "name diseasename chemicalname",
        "conceptname preferredname preferredlabel preferredterm preflabel termname descriptorname",
        "term label str nametxt symbol",
    ),
    "synonyms": ("synonyms synonym aliases alias altlabel altlabels entryterms meshsynonyms",),
    "alternatives": ("altdiseaseids altids altid alternativeids",),
}
_REMEDY = "Give a table with the columns concept and name, an OBO file, or CTD's MEDIC table."


@dataclass(frozen=True)
class VocabularyOptions(TableOptions):
    """Options under which the table readers know a vocabulary's header when they see it."""

    def named_columns(self) -> dict[str, str]:
        """Every usual name of a column, as a role of its own."""
        return {name: name for tiers in _COLUMNS.values() for t in tiers for name in t.split()}


def table_entries(table: Table) -> Iterator[Entry]:
    """Yield each row."""
    if table.frame.height > MOST_NAMES:
        raise too_many_names(table.source)
    concept, name = _column(table, "concept"), _column(table, "name")
    synonyms, others = _columns(table, _COLUMNS["synonyms"][0]), _column(table, "alternatives")
    if concept is None or not (name or synonyms):
        role = "name" if concept else "concept"
        raise table.error(f"There is no {role} column among {table.listing()}.", _REMEDY)
    table = _without_comments(table)
    for line, id_, names, alternatives, *lists in zip(
        table.line_numbers(),
        table.ids("concept", concept).cast(pl.String),
        table.text(name) if name else repeat(None),
        _lists(table, others) if others else repeat([]),
        *(_lists(table, column) for column in synonyms),
        strict=False,
    ):
        further = [synonym for cell in lists for synonym in cell]
        yield Entry(id_, line, [names] if names else [], further, alternatives)


def _columns(table: Table, names: str) -> list[str]:
    """The columns with one of these names, perhaps numbered, as in `Synonym 2`."""
    keys = names.split()
    return [c for c in table.frame.columns if name_key(c).rstrip("0123456789") in keys]


def _column(table: Table, role: str) -> str | None:
    for tier in _COLUMNS[role]:
        if found := _columns(table, tier):
            if len(found) > 1:
                problem = f"Both {found[0]!r} and {found[1]!r} could be the {role} column."
                raise table.error(problem, "Keep one. Further names go under `synonyms`.")
            return found[0]
    return None


def _without_comments(table: Table) -> Table:
    """Drop the rows that hold nothing but a comment, such as the `#` below CTD's header."""
    opening, *rest = table.frame
    if opening.dtype not in (pl.String, pl.Categorical) or not rest:
        return table
    alone = pl.select(pl.all_horizontal(cells.is_null() for cells in rest)).to_series()
    comment = opening.cast(pl.String).str.starts_with("#").fill_null(False)
    return table.filter(~(alone & comment))


def _lists(table: Table, column: str) -> Iterator[list[str]]:
    """The parts of each cell. Bars part them, or semicolons where the column has no bar."""
    if table.frame[column].dtype == pl.List(pl.String):
        return (cell or [] for cell in table.frame[column].list.drop_nulls().to_list())
    cells = table.text(column).cast(pl.String).fill_null("")
    mark = next((mark for mark in "|;" if cells.str.contains(mark, literal=True).any()), None)
    is_plural = name_key(column).endswith(("ms", "ses", "ls", "ds"))
    if not mark and is_plural and cells.str.contains(",", literal=True).any():
        message = f"Commas under {column!r} were kept, as part of a name. Put | between names."
        notices.warn(message, table.source)
    return (cell.split(mark or "|") if cell else [] for cell in cells)
