"""PubMed XML, from E-utilities or the yearly baseline."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from crowdtally.formats.citations.citation import Citation, citation_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.xml_elements import LINE, read_elements, root_tag

_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_DOI = "*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"


def read_citations(pieces: Iterable[str], source: Source) -> Iterator[Citation]:
    """Yield each article. Markup is dropped, and an abstract's sections keep their headings."""
    for record in read_elements(pieces, _RECORDS, source):
        own = record.findall(".//Abstract/AbstractText")
        sections = own or record.findall(".//OtherAbstract[1]/AbstractText")
        yield Citation(
            line=int(record.attrib[LINE]),
            item=_first(record, "*/PMID"),
            title=_first(record, ".//ArticleTitle", ".//BookTitle", ".//VernacularTitle"),
            abstract=" ".join(filter(None, map(_section, sections))),
            year=_first(record, ".//PubDate/Year", ".//PubDate/MedlineDate"),
            journal=_first(record, ".//Journal/Title"),
            doi=_first(record, *_DOI),
        )


def _section(element: Element) -> str:
    heading, text = element.get("Label", ""), _text(element)
    return f"{heading}: {text}" if text and heading not in ("", "UNLABELLED") else text


def _first(record: Element, *paths: str) -> str:
    return next((text for path in paths for e in record.iterfind(path) if (text := _text(e))), "")


def _text(element: Element) -> str:
    for formula in list(element.iter("math")):  # The space between MathML's tags is only layout.
        formula.text = "".join(piece.strip() for piece in formula.itertext())
        del formula[:]
    return re.sub(r"[ \t\r\n]+", " ", "".join(element.itertext())).strip()


def _recognise(source: Source) -> bool:
    return root_tag(source).removesuffix("Set") in _RECORDS


FORMAT = citation_format(_recognise, lambda source: read_citations(source.pieces(), source))
