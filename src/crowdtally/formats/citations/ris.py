"""RIS, as reference managers and databases export it."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import PMID, Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, Tags, has_line, read_tagged
from crowdtally.formats.source import Source

_TAG = r" ?([A-Z][A-Z0-9])(?:\s\s[-–]|\s-(?=\s|$))"
_FIELDS = Fields(
    title="TI,T1,CT,BT,ST",
    abstract="AB,N2",
    year="PY,Y1,DA",
    journal="JF,T2,JO,JA,J2",
    doi="DO,DI",
    authors="AU,A1",
    volume="VL",
    issue="IS",
    first_page="SP",
    last_page="EP",
)


def _recognise(source: Source) -> bool:
    if source.suffix == ".ris":  # A search's whole history may come first.
        return bool(re.search(r"(?:^|[\r\n]) ?(TY|ER)\s{1,2}[-–]", source.head))
    return has_line(source, r" ?(TY\s+[-–](\s|$)|ER  -\s*$)")


def _parse(source: Source) -> Iterator[Citation]:
    citations, numbers = [], []
    for tags in read_tagged(source, _TAG, "TY", "ER"):
        citations.append(_FIELDS.citation(tags, _pmid(tags)))
        numbers.append(tags.first("ID"))
    if not all(numbers):
        return iter(citations)
    return (one._replace(item=number) for one, number in zip(citations, numbers, strict=True))


def _pmid(tags: Tags) -> str:
    """Each exporter has its own place for a PubMed id, and uses it for other things too."""
    origin = " ".join(tags.joined(tag) for tag in ("DB", "DP", "UR")).lower()
    places = ["PM"] + ["C5"] * ("embase" in origin)
    places += ["AN"] * ("embase" not in origin and bool(re.search("pubmed|medline|nlm", origin)))
    return next((v for tag in places if re.fullmatch(PMID, v := tags.first(tag))), "")


FORMAT = citation_format(_recognise, _parse)
