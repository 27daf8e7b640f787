"""RIS, as reference managers and databases export it."""

import re
from collections.abc import Iterator

from crowdtally.formats.citations.citation import PMID, Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, Tags, has_line, read_tagged
from crowdtally.formats.source import Source

_TAG = r" ?([A-Z][A-Z0-9])(?:\s\s[-–]|\s-(?=\s|$))"
_PUBMED_LINK = re.compile(rf"(?:pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed)/({PMID})\b")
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
    for tags in read_tagged(source, _TAG, "TY", "ER"):
        pmid, links = _pmid(tags), tags.joined("UR")
        yield _FIELDS.citation(tags, pmid)._replace(
            pmid=pmid or _other_pmid(tags),
            database="Embase" if "embase.com" in links else tags.first("DB", "DP"),
            serial=tags.first("ID"),
            fields=((tag, "\n".join(lines)) for tag, lines in tags.in_order),
        )


def _pmid(tags: Tags) -> str:
    """Each exporter has its own place for a PubMed id, and uses it for other things too."""
    origin = " ".join(tags.joined(tag) for tag in ("DB", "DP", "UR")).lower()
    places = ["PM"] + ["C5"] * ("embase" in origin)
    places += ["AN"] * ("embase" not in origin and bool(re.search("pubmed|medline|nlm", origin)))
    return next((v for tag in places if re.fullmatch(PMID, v := tags.first(tag))), "")


def _other_pmid(tags: Tags) -> str:
    """A PubMed id that helps to find duplicates, but is never an item's id."""
    if linked := _PUBMED_LINK.search(tags.joined("UR")):
        return linked[1]
    return tags.first("C2") if tags.first("DB") == "Scopus" else ""


FORMAT = citation_format(_recognise, _parse)
