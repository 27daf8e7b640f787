"""Ovid's text, for MEDLINE, Embase, PsycInfo and others: with tags, or with a heading a field."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format, names
from crowdtally.formats.citations.tagged import Fields, read_tagged
from crowdtally.formats.source import Source

_NUMBER = r"(<)[0-9]+\.? ?>\s*"
_TAG = rf"{_NUMBER}$|([A-Z][A-Z0-9])\s{{1,2}}[-–](?:\s|$)|([A-Z][\w /()&,-]{{1,60}}?)\s*$"
_FIELDS = Fields(
    title="TI,Title,OT,Original Title",
    abstract="AB,Abstract",
    year="YR,Year of Publication,DP,Date of Publication,Publication Date",
    journal="JN,JT,Journal Name,SO,Source",
    doi="DO,DI,Digital Object Identifier,DOI,DOI Number",
    authors="FA,Authors Full Name,AU,Authors,Author",
    volume="VO,VI,Volume",
    issue="IP,Issue/Part",
    first_page="PG,Pagination,Pages",
    pmid="PM,PMID,PubMed ID",
    database="DB,Database",
)


def _recognise(source: Source) -> bool:
    return bool(re.search(rf"(?:^|[\r\n]){_NUMBER}[\r\n][A-Z]", source.head))


def _is_medline(database: str) -> bool:
    return bool(re.match("(?i)(ovid )?medline", database))


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "<"):
        item = tags.first("UI", "Unique Identifier", "AN", "Accession Number").rstrip(".")
        found = _FIELDS.citation(tags, item)
        # The source is a whole reference: "Journal. 12(3):45-6, 2020 Jan."
        years = re.findall(r"\b(?:19|20)[0-9]{2}\b", tags.first("SO", "Source"))
        yield found._replace(
            year=found.year or "".join(years[-1:]),
            journal=found.journal.partition(". ")[0].rstrip("."),
            authors=names(re.split(r";|  ", found.authors)),
            pmid=found.pmid or (item if _is_medline(found.database) else ""),
        )


FORMAT = citation_format(_recognise, _parse)
