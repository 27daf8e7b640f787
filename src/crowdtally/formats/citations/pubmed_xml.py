"""PubMed XML, from E-utilities or the yearly baseline."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from crowdtally.formats.citations.citation import Citation, citation_format, names
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.xml_elements import LINE, first_text, leaves, read_elements, root_tag

_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_DOI = "*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"


def read_citations(pieces: Iterable[str], source: Source) -> Iterator[Citation]:
    """Yield each article. An abstract's sections keep their headings."""
    for record in read_elements(pieces, _RECORDS, source):
        own = record.findall(".//Abstract/AbstractText")
        sections = own or record.findall(".//OtherAbstract[1]/AbstractText")
        pmid = first_text(record, "*/PMID")
        yield Citation(
            line=int(record.attrib[LINE]),
            item=pmid,
            title=first_text(record, ".//ArticleTitle", ".//BookTitle", ".//VernacularTitle"),
            abstract=" ".join(filter(None, map(_section, sections))),
            year=first_text(record, ".//PubDate/Year", ".//PubDate/MedlineDate"),
            journal=first_text(record, ".//Journal/Title"),
            doi=first_text(record, *_DOI),
            authors=names(map(_author, record.iterfind("*/*/AuthorList/Author"))),
            volume=first_text(record, "*/*/Journal/JournalIssue/Volume"),
            issue=first_text(record, "*/*/Journal/JournalIssue/Issue"),
            pages=first_text(record, "*/*/Pagination/MedlinePgn"),
            pmid=pmid,
            database="PubMed",
            fields=leaves(record),
        )


def _section(element: Element) -> str:
    heading, text = element.get("Label", ""), first_text(element, ".")
    return f"{heading}: {text}" if text and heading not in ("", "UNLABELLED") else text


def _author(element: Element) -> str:
    surname = first_text(element, "LastName", "CollectiveName")
    return f"{surname}, {first_text(element, 'ForeName', 'Initials')}"


def _recognise(source: Source) -> bool:
    return root_tag(source).removesuffix("Set") in _RECORDS


FORMAT = citation_format(_recognise, lambda source: read_citations(source.pieces(), source))
