"""What RIS, MEDLINE and PubMed XML share: a citation, and a table of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from crowdtally.formats.base import Format
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import name_for, title_key
from crowdtally.formats.tables.table import Table

PMID = "[1-9][0-9]{0,8}"
"""The pattern of a PubMed id."""


class Citation(NamedTuple):
    """One record. `item` is the id that its file gives it, or empty."""

    line: int | None
    item: str
    title: str
    abstract: str
    year: str
    journal: str
    doi: str


class Tags(dict[str, list[str]]):
    """A record of tagged lines, which starts on `line`."""

    def __init__(self, line: int) -> None:
        self.line = line

    def first(self, *tags: str) -> str:
        """The first value of the first of these tags that has one."""
        return next((value for tag in tags for value in self.get(tag, ()) if value), "")

    def joined(self, *tags: str) -> str:
        """All the values of the first of these tags that has any."""
        return next((text for tag in tags if (text := " ".join(self.get(tag, ())).strip())), "")


def read_tagged(source: Source, pattern: re.Pattern[str], opener: str) -> Iterator[Tags]:
    """Yield records that start at the tag `opener`. A line with no tag continues the one above."""
    record = Tags(0)
    for number, line in source.lines():
        if found := pattern.match(line):
            if record and (found[1] == opener or "ER" in record):
                yield record
                record = Tags(number)
            record.line = record.line or number
            values = record.setdefault(found[1], [])
            values.append(line[found.end() :].strip())
        elif record and line.strip():
            values[-1] = f"{values[-1]} {line.strip()}".lstrip()
    if record:
        yield record


def citation_format(
    recognise: Callable[[Source], bool], parse: Callable[[Source], Iterable[Citation]]
) -> Format:
    """Make a format of citations from its parser."""
    return Format(
        detect=lambda source: "items" if recognise(source) else None,
        items=lambda source: citation_table(parse(source), source),
    )


def citation_table(citations: Iterable[Citation], source: Source) -> Table:
    """Make a table of items. Records that have no id, or share one, get an id from their title."""
    rows = []
    for citation in citations:
        if not (citation.title or citation.abstract):
            source.warnings.add("Records left out for having no title or abstract", citation.line)
            continue
        source.warnings.add("Records with no abstract", citation.line, not citation.abstract)
        year = re.search(r"[0-9]{4}", citation.year)
        doi = re.search(r"10\.[0-9]{4,9}/\S+", citation.doi)
        rows.append(citation._replace(year=year[0] if year else "", doi=doi[0] if doi else ""))
    schema = dict.fromkeys(Citation._fields, pl.String()) | {"line": pl.Int64()}
    frame = pl.DataFrame(rows, schema, orient="row")
    keys = title_key(frame["title"]).zip_with(frame["title"] != "", frame["abstract"])
    made = pl.Series([name_for(key) for key in keys], dtype=pl.String)
    given = pl.coalesce(pl.col("item").replace("", None), pl.col("doi").str.to_lowercase())
    frame = frame.with_columns(item=given, made=made).with_columns(
        item=pl.when(pl.col("item") == "")
        .then("made")
        .when(pl.n_unique("made").over("item") > 1)  # A volume of abstracts has a single DOI.
        .then(pl.concat_str("item", "made", separator="#"))
        .otherwise("item")
    )
    cells = frame.drop("line", "made").select(pl.all().replace("", None))
    return Table(cells, source.path, frame["line"])
