"""MEDLINE, which PubMed saves as `.nbib` or as its own text format."""

from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, has_line, read_tagged
from crowdtally.formats.source import Source

_TAG = r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})\s*[-–]"
_FIELDS = Fields(
    title="TI,BTI,TT",
    abstract="AB,OAB",
    year="DP",
    journal="JT,TA",
    doi="",  # Its tags hold other ids too.
    authors="FAU,AU,CN",
    volume="VI",
    issue="IP",
    first_page="PG",
    pmid="PMID",
)


def _recognise(source: Source) -> bool:
    return has_line(source, "PMID-")


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "PMID"):
        doi = next((v for tag in ("AID", "LID") for v in tags.every(tag) if "[doi]" in v), "")
        found = _FIELDS.citation(tags, tags.first("PMID").partition(" ")[0])
        yield found._replace(doi=doi, database="PubMed", fields=tags.fields(" "))


FORMAT = citation_format(_recognise, _parse)
