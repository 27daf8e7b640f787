"""EndNote's tagged text (`.enw`, also called Refer), and its XML."""

from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format, names
from crowdtally.formats.citations.tagged import Fields, has_line, read_tagged
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.xml_elements import LINE, first_text, leaves, read_elements, root_tag

_TAG = r"(%\S)(?:\s|$)"
_FIELDS = Fields(
    title="%T,%Q,%!",
    abstract="%X",
    year="%D,%8",
    journal="%J,%B",
    doi="%R",
    authors="%A",
    volume="%V",
    issue="%N",
    first_page="%P",
    database="%~,%W",
)


def _recognise_tagged(source: Source) -> bool:
    return has_line(source, "%0 [A-Za-z]")


def _parse_tagged(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "%0"):
        found = _FIELDS.citation(tags, tags.first("%M"))
        yield found._replace(pmid=_pmid(found.item, found.database))


def _pmid(accession: str, database: str) -> str:
    """EndNote keeps a PubMed id as the accession number, where other databases' ids go too."""
    return accession if database.lower() in ("pubmed", "medline", "nlm") else ""


def _recognise_xml(source: Source) -> bool:
    return root_tag(source) in ("xml", "records") and "<titles" in source.head


def _parse_xml(source: Source) -> Iterator[Citation]:
    for record in read_elements(source.pieces(), {"record"}, source):
        authors = record.iterfind("contributors/authors/author")
        database = first_text(record, "remote-database-name", "remote-database-provider")
        yield Citation(
            line=int(record.attrib[LINE]),
            item=first_text(record, "rec-number"),
            title=first_text(record, "titles/title", "titles/translated-title"),
            abstract=first_text(record, "abstract"),
            year=first_text(record, "dates/year", "dates/pub-dates/date"),
            journal=first_text(record, "periodical/full-title", "titles/secondary-title"),
            doi=first_text(record, "electronic-resource-num"),
            authors=names(first_text(author, ".") for author in authors),
            volume=first_text(record, "volume"),
            issue=first_text(record, "number", "issue"),
            pages=first_text(record, "pages"),
            pmid=_pmid(first_text(record, "accession-num"), database),
            database=database,
            fields=leaves(record),
        )


TAGGED = citation_format(_recognise_tagged, _parse_tagged)
XML = citation_format(_recognise_xml, _parse_xml)
