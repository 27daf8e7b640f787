"""The Cochrane Library's plain text."""

from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, has_line, read_tagged
from crowdtally.formats.source import Source

_NUMBER = r"(Record) #[0-9]+ of [0-9]+"
_TAG = rf"{_NUMBER}|([A-Z]{{2}}|DOI):(?:\s|$)"
_FIELDS = Fields(
    title="TI",
    abstract="AB",
    year="YR",
    journal="SO",
    doi="DOI,DO",
    authors="AU",
    volume="VL",
    issue="NO",
    first_page="PG",
    pmid="PM",
)


def _recognise(source: Source) -> bool:
    return has_line(source, _NUMBER) and has_line(source, "(ID|AU|TI): ")


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "Record"):
        yield _FIELDS.citation(tags, tags.first("ID"))._replace(database="Cochrane Library")


FORMAT = citation_format(_recognise, _parse)
