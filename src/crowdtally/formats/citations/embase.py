"""The plain text of Embase's own site, with a heading above each field."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, has_line, read_tagged
from crowdtally.formats.source import Source

_TAG = r"(RECORD) [0-9]+\s*$|([A-Z][A-Z /()-]{1,60}?|AiP.*)\s*$"
_FIELDS = Fields(
    title="TITLE,ORIGINAL TITLE",
    abstract="ABSTRACT",
    year="PUBLICATION YEAR,DATE OF PUBLICATION",
    journal="SOURCE TITLE",
    doi="DOI,FULL TEXT LINK",
    authors="AUTHOR NAMES",
    volume="VOLUME",
    issue="ISSUE",
    first_page="FIRST PAGE",
    last_page="LAST PAGE",
    pmid="MEDLINE PMID",
)


def _recognise(source: Source) -> bool:
    return has_line(source, r"RECORD [0-9]+\s*$") and has_line(source, r"TITLE\s*$")


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "RECORD"):
        found = _FIELDS.citation(tags, tags.first("PUI", "MEDLINE PMID").partition(" ")[0])
        if cited := re.match(r"(.*?) \(([0-9]{4})\)", tags.first("SOURCE")):
            found = found._replace(journal=found.journal or cited[1], year=found.year or cited[2])
        yield found._replace(database="Embase")


FORMAT = citation_format(_recognise, _parse)
