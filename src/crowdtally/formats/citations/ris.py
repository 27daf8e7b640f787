"""RIS, as reference managers and databases export it."""

import re

from crowdtally.formats.citations.citation import PMID, Citation, Tags, citation_table, read_tagged
from crowdtally.formats.registry import Content, Format
from crowdtally.formats.source import Source
from crowdtally.formats.tables.table import Table

_TAG = re.compile(r" ?([A-Z][A-Z0-9])(?:\s\s[-–]|\s-(?=\s|$))")


def _detect(source: Source) -> Content | None:
    return (
        "items"
        if any(re.match(r" ?TY\s+-(\s|$)", line) for line in source.head_lines[:30])
        else None
    )


def _items(source: Source) -> Table:
    records = [tags for tags in read_tagged(source, _TAG, "TY") if tags.keys() - {"ER"}]
    if records and "ER" not in records[-1]:
        source.warnings.add("Records with no end (ER), as in a file cut short", records[-1].line)
    numbered = all(tags.first("ID") for tags in records)
    citations = (
        Citation(
            tags.line,
            tags.first("ID") if numbered else _pmid(tags),
            tags.joined("TI", "T1", "CT", "BT", "ST"),
            tags.joined("AB", "N2"),
            tags.first("PY", "Y1", "DA"),
            tags.first("JF", "T2", "JO", "JA", "J2"),
            tags.first("DO", "DI"),
        )
        for tags in records
    )
    return citation_table(citations, source)


def _pmid(tags: Tags) -> str:
    """Each exporter has its own place for a PubMed id, and uses it for other things too."""
    origin = " ".join(tags.joined(tag) for tag in ("DB", "DP", "UR")).lower()
    places = ["PM"] + ["C5"] * ("embase" in origin)
    places += ["AN"] * ("embase" not in origin and bool(re.search("pubmed|medline|nlm", origin)))
    return next((v for tag in places if re.fullmatch(PMID, v := tags.first(tag))), "")


FORMAT = Format(detect=_detect, items=_items)
