"""A list of PubMed ids: one a line, or with commas or spaces between."""

import re
from collections.abc import Iterator

import polars as pl

from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.base import Content, Format, Record
from crowdtally.formats.citations.citation import PMID
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import Table

HEADERS = ("pmid", "pmids", "pubmedid", "pubmedids")
_PMID = re.compile(rf"(?:https?://[\w.]*ncbi\.nlm\.nih\.gov/(?:pubmed/)?)?({PMID})/?")


def _words(line: str) -> list[str]:
    if name_key(line) in HEADERS:
        return []
    return re.findall(r"""[^\s,;"']+""", re.sub(r"(?i)\bPMID:?", " ", line.partition("#")[0]))


def _detect(source: Source) -> Content | None:
    rows = [words for line in source.head_lines if (words := _words(line))]
    words = [word for row in rows for word in row]
    valid = [word for word in words if _PMID.fullmatch(word)]
    if not valid or not _PMID.fullmatch(words[0]) or len(valid) < 0.6 * len(words):
        return None
    is_table = len(words) > len(rows) > 1 and min(map(len, words)) < 4
    return None if is_table else "items"


def check_count(count: int, path: StrPath | None = None) -> None:
    """Refuse more different PMIDs than can be fetched."""
    if count > limits.PMIDS:
        problem = f"These are more than the limit of {limits.PMIDS:,} PMIDs."
        raise InputError(problem, "Use PubMed's baseline XML files instead.", source=path)


def _items(source: Source) -> Table:
    rows, distinct = [], set()
    for number, line in source.lines():
        for word in _words(line):
            if not (found := _PMID.fullmatch(word)):
                raise source.error(f"{word[:40]!r} is not a PMID.", "Mend or remove it.", number)
            rows.append((found[1], number))
            distinct.add(found[1])
            check_count(len(distinct), source.path)
    frame = pl.DataFrame(rows, {"item": pl.String, "line": pl.Int64}, orient="row")
    return Table(frame.drop("line"), source.path, frame["line"])


def _records(source: Source) -> Iterator[Record]:
    remedy = "`crowdtally add` fetches the abstracts; or export them from PubMed."
    raise source.error("This is a list of PMIDs, with no text.", remedy)


FORMAT = Format(detect=_detect, records=_records, items=_items)
