"""Items from a list of PubMed ids."""

import re
from collections.abc import Sequence

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items.kept_batches import KeptBatches
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.citation import PMID, Citation, citation_table
from crowdtally.formats.citations.pmids import HEADERS, check_count
from crowdtally.formats.citations.pubmed_xml import read_citations
from crowdtally.formats.items import items_in
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import open_table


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


def fetch_items(pmids: Sequence[str], *, api_key: str | None = None) -> pl.DataFrame:
    """Fetch citations, in the order asked and as `read_items` returns them.

    Ids that PubMed does not know are reported and left out.
    """
    wanted = _checked(pmids)
    source = Source("PubMed")
    found = {citation.item: citation for citation in _fetch(wanted, source, api_key)}
    if not found.keys() & wanted:
        raise InputError("PubMed knows none of these ids.", "Check that they are PMIDs.")
    if missing := [pmid for pmid in wanted if pmid not in found]:
        listed = ", ".join(missing[:10]) + (" and others" if missing[10:] else "")
        notices.warn(f"PubMed has no record for {len(missing):,} of the ids: {listed}.")
    table = citation_table((found[p]._replace(line=None) for p in wanted if p in found), source)
    source.warnings.report()
    return table.frame


def _fetch(pmids: Sequence[str], source: Source, api_key: str | None) -> list[Citation]:
    """Fetch each batch that an earlier, broken run did not."""
    from crowdtally.services.pubmed import BATCH, PubMed, PubMedError  # Late: httpx loads slowly.

    batches = [pmids[start : start + BATCH] for start in range(0, len(pmids), BATCH)]
    found = []
    with PubMed(api_key) as pubmed, notices.progress("Fetching from PubMed", len(pmids)) as advance:
        kept = KeptBatches(pubmed.url)
        try:
            for batch in batches:
                if (citations := kept.get(batch)) is None:
                    citations = pubmed.fetch(batch, lambda xml: list(read_citations([xml], source)))
                    kept.keep(batch, citations)
                found += citations
                advance(len(batch))
        except PubMedError as error:
            if count := kept.count(batches):
                error.remedy += f" The same command will go on from the {count:,} already fetched."
            raise
    kept.discard(batches)
    return found


def _checked(pmids: Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys(map(str, pmids)))
    check_count(len(wanted))
    for pmid in wanted:
        if not re.fullmatch(PMID, pmid):
            raise InputError(f"{pmid[:40]!r} is not a PMID.", "Mend or remove it.")
    return wanted
