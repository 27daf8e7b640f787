"""RefWorks' tagged text."""

from collections.abc import Iterator

from crowdtally.formats.citations.citation import Citation, citation_format
from crowdtally.formats.citations.tagged import Fields, has_line, read_tagged
from crowdtally.formats.source import Source

# An abstract's later lines are not indented, and may start like "CT scans", so the tags are listed.
_TAG = (
    r"(RT(?=\s[A-Z])|A[1-6BDNV]|C[DLNR]|D[BOS]|ED|FD|I[DPS]|J[FO]|K1|L[AKL]|NO|O[LPT]|P[BP]|PMC?ID"
    r"|RD|S[FLNPRT]|T[1-3]|U[0-9]{1,2}|UL|V[OV]|W[PTV]|YR)(?:\s|$)"
)
_FIELDS = Fields(
    title="T1,OT,ST",
    abstract="AB",
    year="YR,FD",
    journal="JF,JO,T2",
    doi="DO",
    authors="A1",
    volume="VO",
    issue="IS",
    first_page="SP",
    last_page="OP",
    pmid="PMID",
    database="DB",
)


def _recognise(source: Source) -> bool:
    return has_line(source, "RT [A-Z][a-z]") and has_line(source, "[AT]1 .")


def _parse(source: Source) -> Iterator[Citation]:
    for tags in read_tagged(source, _TAG, "RT"):
        yield _FIELDS.citation(tags, tags.first("ID", "PMID"))


FORMAT = citation_format(_recognise, _parse)
