"""What every format of citations shares: a citation, and a table of them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import polars as pl

from crowdtally.data.dois import DOI
from crowdtally.formats.base import Format
from crowdtally.formats.citations.identity import distinct_ids, title_ids
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.markup import MARKUP, plain_text
from crowdtally.formats.tables.table import Table

PMID = "[1-9][0-9]{0,8}"
"""The pattern of a PubMed id."""

NOTHING_TO_SHOW = "Records left out for having no title or abstract"

HAS_TEXT = (pl.col("title") != "") | (pl.col("abstract") != "")
"""Whether a record has something to screen."""

_USUAL = ("item", "title", "abstract", "year", "journal", "doi")
_OPTIONAL = ("authors", "volume", "issue", "pages")
_PATTERNS = {
    "year": "([0-9]{4})",
    "doi": f"({DOI})",
    "pmid": rf"(?i)^\s*(?:PMID:? ?|PUBMED:? ?)?({PMID})(?:\.0?)?(?:\s|$)",
}
_BATCH = 5_000

Field = tuple[str, str]
"""A field's name in its file, and its value."""


class Citation(NamedTuple):
    """One record. `item` is the id that its file gives it, or empty; `; ` parts its authors.

    Attributes:
        database: Where the file says that it comes from.
        serial: An id that takes the place of `item`, if every record in the file has one.
        fields: Every field as it came. Give a generator: reading items never runs it.
    """

    line: int | None
    item: str
    title: str
    abstract: str
    year: str
    journal: str
    doi: str
    authors: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    pmid: str = ""
    database: str = ""
    serial: str = ""
    fields: Iterable[Field] = ()


@dataclass(frozen=True, kw_only=True)
class CitationFormat(Format):
    """A format whose files are lists of citations, which `parse` yields."""

    parse: Callable[[Source], Iterable[Citation]]


def citation_format(
    recognise: Callable[[Source], bool], parse: Callable[[Source], Iterable[Citation]]
) -> CitationFormat:
    """Make a format of citations from its parser."""
    return CitationFormat(
        detect=lambda source: "items" if recognise(source) else None,
        items=lambda source: citation_table(parse(source), source),
        parse=parse,
    )


def citation_table(citations: Iterable[Citation], source: Source) -> Table:
    """Make a table of items. Columns from `authors` on are there only if some record has them."""
    raw = citation_frame(citations, spell=lambda fields: "")
    for line, no_title, no_abstract in raw.select("line", pl.col("title", "abstract") == "").rows():
        if no_title and no_abstract:
            source.warnings.add(NOTHING_TO_SHOW, line)
        else:
            source.warnings.add("Records with no abstract", line, no_abstract)
            source.warnings.add("Records with no title", line, no_title)
    raw = raw.filter(HAS_TEXT)
    frame = pl.DataFrame(map(tidy_field, raw.select(*_USUAL, *_OPTIONAL)))
    frame = frame.with_columns(item=item_ids(raw, source.warnings))
    unused = [name for name in _OPTIONAL if frame[name].count() == 0]
    return Table(frame.drop(unused), source.path, raw["line"])


def citation_frame(
    citations: Iterable[Citation], spell: Callable[[Iterable[Field]], str]
) -> pl.DataFrame:
    """A row for each citation, not yet tidied, with its fields as `spell` writes them."""
    schema = dict.fromkeys(Citation._fields, pl.String()) | {"line": pl.Int64()}
    rows = ((*citation[:-1], spell(citation.fields)) for citation in citations)
    parts = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH)):
        parts.append(pl.DataFrame(batch, schema, orient="row"))
    frame = pl.concat(parts)
    serials = frame.drop_in_place("serial")
    return frame.with_columns(item=serials) if (serials != "").all() else frame


def item_ids(raw: pl.DataFrame, warnings: WarningCounts) -> pl.Series:
    """The ids of the items that these rows of `citation_frame` make.

    A record with no id takes its DOI, or one made from its title.
    """
    dois = tidy_field(raw["doi"])
    ids = tidy_field(raw["item"]).fill_null(dois.str.to_lowercase())
    if ids.has_nulls():
        ids = ids.fill_null(title_ids(raw["title"], raw["abstract"]))
    papers = raw.with_columns(dois, tidy_field(raw["year"])).fill_null("")
    return distinct_ids(ids, papers, raw["line"].to_list(), warnings)


def tidy_field(values: pl.Series) -> pl.Series:
    """Tidy a column that is named for a field of `Citation`. What is empty becomes null."""
    if pattern := _PATTERNS.get(values.name):
        return values.str.extract(pattern)
    if values.name != "item" and (rows := values.str.contains(MARKUP).arg_true()).len():
        values = values.clone().scatter(rows, [plain_text(text) for text in values.gather(rows)])
    return values.replace("", None)


def names(authors: Iterable[str]) -> str:
    """Put authors in one field."""
    return "; ".join(filter(None, (author.strip(" ,;") for author in authors)))


def page_range(first: str, last: str) -> str:
    """Put pages in one field. Some exporters give the whole range as the first page."""
    return f"{first}-{last}" if first and last and not re.search("[-‐–]", first) else first
