"""MEDLINE, which PubMed saves as `.nbib` or as its own text format."""

import re

from crowdtally.formats.citations.citation import Citation, citation_table, read_tagged
from crowdtally.formats.registry import Content, Format
from crowdtally.formats.source import Source
from crowdtally.formats.tables.table import Table

_TAG = re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})\s*[-–]")


def _detect(source: Source) -> Content | None:
    return "items" if any(line.startswith("PMID-") for line in source.head_lines[:30]) else None


def _items(source: Source) -> Table:
    citations = (
        Citation(
            tags.line,
            tags.first("PMID").partition(" ")[0],
            tags.joined("TI", "BTI", "TT"),
            tags.joined("AB", "OAB"),
            tags.first("DP"),
            tags.first("JT", "TA"),
            next((v for tag in ("AID", "LID") for v in tags.get(tag, ()) if "[doi]" in v), ""),
        )
        for tags in read_tagged(source, _TAG, "PMID")
    )
    return citation_table(citations, source)


FORMAT = Format(detect=_detect, items=_items)
