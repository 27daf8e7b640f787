"""RIS, as reference managers and databases export it."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import PMID, Citation, Tags, citation_format, read_tagged
from crowdtally.formats.source import Source

_TAG = re.compile(r" ?([A-Z][A-Z0-9])(?:\s\s[-–]|\s-(?=\s|$))")


def _recognise(source: Source) -> bool:
    return any(re.match(r" ?TY\s+-(\s|$)", line) for line in source.head_lines[:30])


def _parse(source: Source) -> Iterator[Citation]:
    records = [tags for tags in read_tagged(source, _TAG, "TY") if tags.keys() - {"ER"}]
    if records and "ER" not in records[-1]:
        source.warnings.add("Records with no end (ER), as in a file cut short", records[-1].line)
    numbered = all(tags.first("ID") for tags in records)
    for tags in records:
        yield Citation(
            line=tags.line,
            item=tags.first("ID") if numbered else _pmid(tags),
            title=tags.joined("TI", "T1", "CT", "BT", "ST"),
            abstract=tags.joined("AB", "N2"),
            year=tags.first("PY", "Y1", "DA"),
            journal=tags.first("JF", "T2", "JO", "JA", "J2"),
            doi=tags.first("DO", "DI"),
        )


def _pmid(tags: Tags) -> str:
    """Each exporter has its own place for a PubMed id, and uses it for other things too."""
    origin = " ".join(tags.joined(tag) for tag in ("DB", "DP", "UR")).lower()
    places = ["PM"] + ["C5"] * ("embase" in origin)
    places += ["AN"] * ("embase" not in origin and bool(re.search("pubmed|medline|nlm", origin)))
    return next((v for tag in places if re.fullmatch(PMID, v := tags.first(tag))), "")


FORMAT = citation_format(_recognise, _parse)
