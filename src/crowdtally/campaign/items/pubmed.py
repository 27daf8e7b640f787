"""Fetching abstracts from PubMed's E-utilities, within NCBI's limits."""

import os
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from crowdtally import notices
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.citations.citation import PMID, Citation, citation_table
from crowdtally.formats.citations.pmids import HEADERS
from crowdtally.formats.citations.pubmed_xml import read_citations
from crowdtally.formats.detect import detect
from crowdtally.formats.items import items_in
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import open_table

if TYPE_CHECKING:
    import httpx

EUTILS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"

_BATCH = 200
_TRIES = 5
_LONGEST_WAIT = 60.0
_REPLY_CHARACTERS = 2**28


def read_pmids(path: StrPath) -> list[str] | None:
    """Return the distinct ids in a list of PMIDs, or None if the file is something else."""
    source = Source(path)
    with notices.collecting(quiet=True):  # If it is something else, its own reader will speak.
        try:
            name = detect(source).name
        except InputError:
            return None
    if name in ("csv", "tsv", "excel"):
        columns = open_table(source).frame.columns
        name = "pmids" if len(columns) == 1 and name_key(columns[0]) in HEADERS else name
    return items_in(source)["item"].to_list() if name == "pmids" else None


def fetch_items(
    pmids: Sequence[str], *, api_key: str | None = None, base_url: str | None = None
) -> pl.DataFrame:
    """Fetch citations, in the order asked and as `read_items` returns them.

    Ids that PubMed does not know are reported and left out.

    Args:
        pmids: The ids.
        api_key: The user's NCBI key, which raises the rate from 3 requests a second to 10. By
            default, the environment's NCBI_API_KEY.
        base_url: Where E-utilities are. By default, the environment's CROWDTALLY_PUBMED_URL, or
            else NCBI.
    """
    import httpx

    wanted = _checked(pmids)
    found: dict[str, Citation] = {}
    with (
        httpx.Client(timeout=60) as client,
        notices.progress("Fetching from PubMed", len(wanted)) as advance,
    ):
        url = base_url or os.environ.get("CROWDTALLY_PUBMED_URL") or EUTILS
        fetcher = _Fetcher(client, url, api_key or os.environ.get("NCBI_API_KEY"))
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            found |= {citation.item: citation for citation in fetcher.fetch(batch)}
            advance(len(batch))
    if not found.keys() & wanted:
        raise InputError("PubMed knows none of these ids.", "Check that they are PMIDs.")
    if missing := [pmid for pmid in wanted if pmid not in found]:
        listed = ", ".join(missing[:10]) + (" and others" if missing[10:] else "")
        notices.warn(f"PubMed has no record for {len(missing):,} of the ids: {listed}.")
    source = Source("PubMed")
    table = citation_table((found[p]._replace(line=None) for p in wanted if p in found), source)
    source.warnings.report()
    return table.frame


def _checked(pmids: Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys(map(str, pmids)))
    if len(wanted) > limits.PMIDS:
        problem = f"{len(wanted):,} PMIDs are more than the limit of {limits.PMIDS:,}."
        raise InputError(problem, "Use PubMed's baseline XML files instead.")
    for pmid in wanted:
        if not re.fullmatch(PMID, pmid):
            raise InputError(f"{pmid[:40]!r} is not a PMID.", "Mend or remove it.")
    return wanted


class _Fetcher:
    """Sends one request at a time, spaced to NCBI's rate, and tries again if turned away."""

    def __init__(self, client: "httpx.Client", base_url: str, api_key: str | None) -> None:
        self._client, self._url = client, f"{base_url.rstrip('/')}/efetch.fcgi"
        self._fields = {"db": "pubmed", "retmode": "xml", "tool": "crowdtally"}
        self._fields |= {"api_key": api_key} if api_key else {}
        self._interval = 1 / 10 if api_key else 1 / 3
        self._not_before = 0.0

    def fetch(self, pmids: list[str]) -> list[Citation]:
        import httpx

        for attempt in range(_TRIES):
            time.sleep(max(self._not_before - time.monotonic(), 0))
            wait = self._interval * 2 ** (attempt + 1)
            try:
                fields = self._fields | {"id": ",".join(pmids)}
                with self._client.stream("POST", self._url, data=fields) as reply:
                    if reply.is_success:
                        citations = self._parse(reply)
                        self._not_before = time.monotonic() + self._interval
                        return citations
                fault = f"status {reply.status_code}"
                if reply.status_code != 429 and not reply.is_server_error:
                    break
                asked = reply.headers.get("Retry-After", "")
                wait = max(wait, float(asked)) if asked.isdecimal() else wait
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                fault = type(error).__name__
            except InputError as error:
                fault = error.problem.rstrip(".")
            self._not_before = time.monotonic() + min(wait, _LONGEST_WAIT)
        raise CrowdtallyError(
            f"PubMed did not send the abstracts ({fault}).",
            "Check the connection and NCBI_API_KEY, or export them from PubMed as a file.",
        )

    def _parse(self, reply: "httpx.Response") -> list[Citation]:
        pieces, size = [], 0
        for piece in reply.iter_text():
            pieces.append(piece)
            if (size := size + len(piece)) > _REPLY_CHARACTERS:
                raise InputError("the reply is too long")
        text = "".join(pieces)
        if "<PubmedArticleSet" not in text:  # NCBI reports some faults with status 200.
            raise InputError("the reply is not PubMed XML")
        return list(read_citations([text], Source("PubMed")))
