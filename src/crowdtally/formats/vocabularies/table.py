"""A vocabulary as a table: a row for each name, or a row for each concept as in CTD's files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import polars as pl

from crowdtally import notices
from crowdtally.formats.options import TableOptions
from crowdtally.formats.syntax.choice_cells import listed
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import MISSING, Table, first
from crowdtally.formats.vocabularies.entries import MOST_NAMES, Entry, too_many_names

# For each role, tiers of names from the surest down. Two columns in one tier are ambiguous.
_COLUMNS = {
    "concept": (
        "conceptid diseaseid chemicalid",
        "concept",
        "id identifier termid classid curie",
        "cui code conceptcode meshid descriptorui ui geneid",
        "taxid",
    ),
    "name": (
        "name diseasename chemicalname",
        "conceptname preferredname preferredlabel preferredterm preflabel termname descriptorname",
        "term label str nametxt symbol",
    ),
    "synonyms": (
        "synonyms synonym aliases alias altlabel altlabels entryterms meshsynonyms",
        "ctdcuratedsynonyms",
    ),
    "alternatives": ("altdiseaseids altids altid alternativeids",),
}
_LIST = r"""^(\[|c\()\s*['"\]]"""  # As JSON, Python and R write one into a cell.
ACCEPTED = "Give a table with the columns concept and name, an OBO file, or CTD's MEDIC table."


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
    synonyms = _columns(table, " ".join(_COLUMNS["synonyms"]))
    others = _column(table, "alternatives")
    # Beside further columns, synonyms alone would mean that the column of names was missed.
    if concept is None or not (name or (synonyms and table.frame.width == len(synonyms) + 1)):
        role = "name" if concept else "concept"
        raise table.error(f"There is no {role} column among {table.listing()}.", ACCEPTED)
    table = _without_comments(table)
    _refuse_runaway_cells(table, [*filter(None, [name]), *synonyms])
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


def _refuse_runaway_cells(table: Table, of_names: list[str]) -> None:
    """A stray quotation mark in a file with no quoting would swallow the rows below it."""
    for column, dtype in table.frame.schema.items():
        if dtype in (pl.String, pl.Categorical):
            row = r"[\r\n].*[\t,;]" if column in of_names else r"[\r\n].*\t"
            runs_on = table.frame[column].cast(pl.String).str.contains(row)
            if runs_on.any():
                problem = f"This cell under {column!r} runs on into other rows."
                remedy = "Close its quotation mark, or keep the cell to one line."
                raise table.error(problem, remedy, first(runs_on))


def _lists(table: Table, column: str) -> Iterator[list[str]]:
    """The parts of each cell. Bars part them, or semicolons in a plural column with no bar."""
    if table.frame[column].dtype == pl.List(pl.String):
        return (cell or [] for cell in table.frame[column].list.drop_nulls().to_list())
    cells = table.text(column).cast(pl.String).replace([*MISSING, "-"], None).fill_null("")
    is_plural = name_key(column).endswith("s") and name_key(column) != "alias"
    plain = cells.filter(~cells.str.contains(_LIST))
    marks = [mark for mark in "|;," if plain.str.contains(mark, literal=True).any()]
    if is_plural and marks == [","]:
        message = f"Commas under {column!r} were kept, as part of a name. Put | between names."
        notices.warn(message, table.source)
    between = re.compile(r"[;\r\n]" if is_plural and marks[:1] == [";"] else r"[|\r\n]")
    return (
        names
        if re.match(_LIST, cell) and (names := listed(cell)) is not None
        else between.split(cell)
        for cell in cells
    )
