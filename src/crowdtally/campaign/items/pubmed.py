"""Items from a list of PubMed ids."""

import re
from collections.abc import Sequence

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items.kept_batches import KeptBatches
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.citation import PMID, Citation, citation_table
from crowdtally.formats.citations.pmids import FORMAT, HEADERS, check_count
from crowdtally.formats.citations.pubmed_xml import read_citations
from crowdtally.formats.citations.records import records_of
from crowdtally.formats.items import items_in
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import header_keys, open_table

_NAME = "PubMed"


def read_pmids(path: StrPath) -> list[str] | None:
    """Return the distinct ids in a list of PMIDs, or None if the file is something else."""
    source = Source(path)
    with notices.collecting(quiet=True):  # If it is something else, its own reader will speak.
        try:
            if source.syntax == "text" and not _may_list_pmids(source):
                return None  # To tell what else it is, a table would be read whole.
            name = detect(source).name
        except InputError:
            return None
    if name in ("csv", "tsv", "excel"):
        columns = open_table(source).frame.columns
        name = "pmids" if len(columns) == 1 and name_key(columns[0]) in HEADERS else name
    return items_in(source)["item"].to_list() if name == "pmids" else None


def fetch_records(pmids: Sequence[str], *, api_key: str | None = None) -> pl.DataFrame:
    """Fetch whole records, in the order asked and as `read_records` returns them, with no `line`.

    Ids that PubMed does not know are reported and left out.
    """
    wanted = _checked(pmids)
    if not wanted:
        raise InputError("There are no PMIDs to fetch.", "Give at least one.")
    found = pl.concat(_fetch(wanted, api_key)).unique("item", keep="last")
    records = pl.DataFrame({"item": wanted}).join(found, on="item", maintain_order="left")
    if records.is_empty():
        raise InputError("PubMed knows none of these ids.", "Check that they are PMIDs.")
    known = set(records["item"])
    if missing := [pmid for pmid in wanted if pmid not in known]:
        listed = ", ".join(missing[:10]) + (" and others" if missing[10:] else "")
        notices.warn(f"PubMed has no record for {len(missing):,} of the ids: {listed}.")
    return records.with_columns(line=pl.lit(None, pl.Int64))


def items_of(records: pl.DataFrame) -> pl.DataFrame:
    """The items that fetched records make, as `read_items` returns them."""
    source = Source(_NAME)
    rows = records.drop("format", "fields").iter_rows(named=True)
    table = citation_table((Citation(**row) for row in rows), source)
    source.warnings.report()
    return table.frame


def _may_list_pmids(source: Source) -> bool:
    return bool(FORMAT.detect(source)) or not header_keys(source).keys().isdisjoint(HEADERS)


def _parse(xml: str) -> pl.DataFrame:
    source = Source(_NAME)
    return records_of(read_citations([xml], source), "pubmed-xml", source.warnings)


def _fetch(pmids: Sequence[str], api_key: str | None) -> list[pl.DataFrame]:
    """Fetch each batch that an earlier, broken run did not."""
    from crowdtally.services.pubmed import BATCH, PubMed, PubMedError  # Late: httpx loads slowly.

    batches = [pmids[start : start + BATCH] for start in range(0, len(pmids), BATCH)]
    found = []
    with PubMed(api_key) as pubmed, notices.progress("Fetching from PubMed", len(pmids)) as advance:
        kept = KeptBatches(pubmed.url)
        try:
            for batch in batches:
                if (records := kept.get(batch)) is None:
                    records = pubmed.fetch(batch, _parse)
                    kept.keep(batch, records)
                found.append(records)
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
