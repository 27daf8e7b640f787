"""The columns that databases and reference managers give a table of citations."""

import re

import polars as pl

from crowdtally.formats.citations.citation import page_range
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import Table

NO_ABSTRACT = "[No abstract available]"
"""Scopus's empty cell."""

FIELD_COLUMN = re.compile(r"([a-z-]+):(\S.*)")
"""How crowdtally heads a column that keeps a field of another format, as in `ris:KW`."""

# For each field of a citation, its names from the best down.
_FIELDS = {
    "year": "year publicationyear pubyear publishedyear yearpublished yearofpublication py yr "
    "publicationdate datepublished dateofpublication pubdate coverdate jahr année año ano",
    "journal": "journal journaltitle journalname journalbook sourcetitle publicationtitle pubtitle "
    "periodicalfull periodicalabbrev secondarytitle publicationname containertitle so jf jo "
    "zeitschrift revue revista periódico",
    "doi": "doi itemdoi digitalobjectidentifier di do",
    "authors": "authors author authornames authorsprimary primaryauthors firstauthors af au "
    "autoren autor auteurs auteur autores",
    "volume": "volume journalvolume vl",
    "issue": "issue journalissue is",
    "pages": "pages pagination",
}
# These mean a field only among an export's other columns.
_VAGUE = {"year": "date", "journal": "source venue", "authors": "contributors"}
_PAGES = ("startpage pagestart firstpage bp sp", "endpage pageend lastpage otherpages ep")
_ORIGINS = {
    "pmid": "pmid pubmedid medlinepmid pm",
    "database": "database nameofdatabase databasename db",
}

_OWN_IDS = (
    "ut utuniquewosid eid referenceid refid covidence centralid publicationid pui lensid "
    "embaseaccessionid medlinepmid internalid storeid nctnumber ui accessionnumber an"
)
_MARKS = [*(names.split() for names in _FIELDS.values()), _OWN_IDS.split(), ["referencetype"]]


def is_export(table: Table) -> bool:
    """Whether a table has titles or abstracts, and two or more other parts of a reference."""
    keys = {*map(name_key, table.frame.columns), *_named_fields(table)}
    marks = sum(not keys.isdisjoint(names) for names in _MARKS)
    return marks > 1 and (table.has("title") or table.has("abstract"))


def holds_citations(table: Table) -> bool:
    """Whether a table's rows are papers."""
    is_told = not _named_parts(table).isdisjoint(("title", "abstract"))
    return is_told or is_export(table) or (table.has("title") and table.has("abstract"))


def holds_other_texts(table: Table) -> bool:
    """Whether each row's body is a `text`, with no abstract, DOI, PMID or journal beside it.

    News, reviews and posts have titles, authors and dates too.
    """
    body = table.find("text")
    if body is None or table.has("abstract"):
        return False
    is_link = name_key(body) == "fulltext" and not table.options.text  # As in some exports.
    signs = _FIELDS["doi"], _FIELDS["journal"], _ORIGINS["pmid"]
    return not (is_link or "journal" in _named_parts(table) or _filled(table, " ".join(signs)))


def field_columns(table: Table) -> dict[str, str]:
    """The column that holds each field of a citation, with `first_page` and `last_page`."""
    names = dict(_FIELDS)
    if is_export(table):
        names |= {field: f"{names[field]} {more}" for field, more in _VAGUE.items()}
    names |= zip(("first_page", "last_page"), _PAGES, strict=True)
    found = {field: _filled(table, spellings) for field, spellings in names.items()}
    usual = {field: columns[0] for field, columns in found.items() if columns}
    return usual | _named_fields(table)


def field_cells(table: Table) -> dict[str, pl.Series]:
    """The cells of each field of a citation that a table has, with the pages as one field."""
    found = {field: table.text(name) for field, name in field_columns(table).items()}
    blank = pl.repeat("", table.frame.height, eager=True)
    starts, ends = (found.pop(name, blank).fill_null("") for name in ("first_page", "last_page"))
    if "pages" not in found and (starts != "").any():
        found["pages"] = pl.Series(map(page_range, starts, ends))
    return found


def origin_cells(table: Table) -> dict[str, pl.Series]:
    """The cells of `pmid` and `database`, where a table has them."""
    found = {field: _filled(table, spellings) for field, spellings in _ORIGINS.items()}
    # Scopus's `Source` names the database, but others' is the journal or a whole reference.
    found["database"] += [
        name
        for name in _filled(table, "source")
        if name not in field_columns(table).values()
        and not table.text(name).str.contains("[0-9]").any()
    ]
    return {field: table.text(columns[0]) for field, columns in found.items() if columns}


def own_id_columns(table: Table) -> list[str]:
    """The columns that may hold a database's or a manager's own ids, from the best down."""
    return _filled(table, _OWN_IDS)


def has_field_tags(table: Table) -> bool:
    """Whether the headers are Web of Science's or Ovid's tags, among which `ID` means keywords."""
    keys = set(map(name_key, table.frame.columns))
    return "ti" in keys and not keys.isdisjoint(("pt", "ut", "ui"))


def is_from_refworks(table: Table) -> bool:
    """Whether this is RefWorks' table, whose `User 1` to `User 15` are spare fields, not people."""
    return "titleprimary" in map(name_key, table.frame.columns)


def _named_parts(table: Table) -> set[str]:
    return set() if table.companion else set(table.options.named_columns())


def _named_fields(table: Table) -> dict[str, str]:
    return {field: table.require(field) for field in _FIELDS if field in _named_parts(table)}


def _filled(table: Table, spellings: str) -> list[str]:
    frame = table.frame
    by_key = {name_key(name): name for name in reversed(frame.columns)}
    found = (frame[by_key[key]] for key in spellings.split() if key in by_key)
    return [column.name for column in found if column.count() and not column.dtype.is_nested()]
