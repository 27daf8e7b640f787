"""MEDLINE, which PubMed saves as `.nbib` or as its own text format."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format, read_tagged
from crowdtally.formats.source import Source

_TAG = re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})\s*[-–]")


def _recognise(source: Source) -> bool:
    return any(line.startswith("PMID-") for line in source.head_lines[:30])


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "PMID"):
        yield Citation(
            line=tags.line,
            item=tags.first("PMID").partition(" ")[0],
            title=tags.joined("TI", "BTI", "TT"),
            abstract=tags.joined("AB", "OAB"),
            year=tags.first("DP"),
            journal=tags.first("JT", "TA"),
            doi=next((v for tag in ("AID", "LID") for v in tags.get(tag, ()) if "[doi]" in v), ""),
        )


FORMAT = citation_format(_recognise, _parse)
