"""What every format of citations shares: a citation, and a table of them."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl

from crowdtally.data.dois import DOI
from crowdtally.formats.base import Format
from crowdtally.formats.citations.identity import distinct_ids, title_ids
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.markup import MARKUP, plain_text
from crowdtally.formats.tables.table import Table

PMID = "[1-9][0-9]{0,8}"
"""The pattern of a PubMed id."""

NOTHING_TO_SHOW = "Records left out for having no title or abstract"


class Citation(NamedTuple):
    """One record. `item` is the id that its file gives it, or empty; `; ` parts its authors."""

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


def citation_format(
    recognise: Callable[[Source], bool], parse: Callable[[Source], Iterable[Citation]]
) -> Format:
    """Make a format of citations from its parser."""
    return Format(
        detect=lambda source: "items" if recognise(source) else None,
        items=lambda source: citation_table(parse(source), source),
    )


def citation_table(citations: Iterable[Citation], source: Source) -> Table:
    """Make a table of items. A record with no id takes its DOI, or one made from its title.

    The columns from `authors` on are there only if some record has them.
    """
    rows = []
    for citation in citations:
        if citation.title or citation.abstract:
            source.warnings.add("Records with no abstract", citation.line, not citation.abstract)
            source.warnings.add("Records with no title", citation.line, not citation.title)
            rows.append(citation)
        else:
            source.warnings.add(NOTHING_TO_SHOW, citation.line)
    schema = dict.fromkeys(Citation._fields, pl.String()) | {"line": pl.Int64()}
    raw = pl.DataFrame(rows, schema, orient="row")
    lines = raw.drop_in_place("line")
    frame = pl.DataFrame(map(tidy_field, raw))
    ids = frame["item"].fill_null(frame["doi"].str.to_lowercase())
    if ids.has_nulls():
        ids = ids.fill_null(title_ids(raw["title"], raw["abstract"]))
    papers = raw.with_columns(frame["doi"], frame["year"]).fill_null("")
    frame = frame.with_columns(item=distinct_ids(ids, papers, lines.to_list(), source.warnings))
    unused = [name for name in Citation._field_defaults if frame[name].count() == 0]
    return Table(frame.drop(unused), source.path, lines)


def tidy_field(values: pl.Series) -> pl.Series:
    """Tidy a column that is named for a field of `Citation`. What is empty becomes null."""
    if pattern := {"year": "[0-9]{4}", "doi": DOI}.get(values.name):
        return values.str.extract(pattern, 0)
    if values.name != "item" and (rows := values.str.contains(MARKUP).arg_true()).len():
        values = values.clone().scatter(rows, [plain_text(text) for text in values.gather(rows)])
    return values.replace("", None)


def names(authors: Iterable[str]) -> str:
    """Put authors in one field."""
    return "; ".join(filter(None, (author.strip(" ,;") for author in authors)))


def page_range(first: str, last: str) -> str:
    """Put pages in one field. Some exporters give the whole range as the first page."""
    return f"{first}-{last}" if first and last and not re.search("[-‐–]", first) else first
