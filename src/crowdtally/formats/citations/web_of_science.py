"""Web of Science's plain text, which it also saves as `.ciw` for EndNote."""

from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, Field, citation_format, names
from crowdtally.formats.citations.tagged import Fields, Tags, has_line, read_tagged
from crowdtally.formats.source import Source

_TAG = r"(?!FN|VR|EF)([A-Z][A-Z0-9])(?:\s|$)"  # Those three start and end the file.
_FIELDS = Fields(
    title="TI,Z1",
    abstract="AB,Z4",
    year="PY,EA",
    journal="SO",
    doi="DI",
    authors="",  # Each has a line, and only the first has the tag.
    volume="VL",
    issue="IS",
    first_page="BP,AR",
    last_page="EP",
    pmid="PM",
)
_LISTS = ("AU", "AF", "BA", "BF", "BE", "CA", "GP", "C1", "CR")  # A line for each value.


def _recognise(source: Source) -> bool:
    if has_line(source, "FN .") and has_line(source, "VR 1"):
        return True
    return has_line(source, r"PT [A-Z]\s*$") and has_line(source, r"(AU|TI) \w.")


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "PT", "ER"):
        values = tags.get("AF") or tags.get("AU") or tags.get("CA", [])
        authors = names(line for lines in values for line in lines)
        found = _FIELDS.citation(tags, tags.first("UT", "PM"))
        yield found._replace(authors=authors, database="Web of Science", fields=_fields(tags))


def _fields(tags: Tags) -> Iterator[Field]:
    for tag, value in tags.fields():
        values = value.split("\n") if tag in _LISTS else [value.replace("\n", " ")]
        yield from ((tag, one) for one in values)


FORMAT = citation_format(_recognise, _parse)
