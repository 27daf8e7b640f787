"""The records that a campaign has, against which a new search is matched."""

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crowdtally.campaign.items.clashes import paper_of
from crowdtally.campaign.items.intake import Intake
from crowdtally.data.items import StoredAnswer
from crowdtally.formats.citations.records import SCHEMA, TABLE
from crowdtally.store import items, pairs, records, sources, stand_ins
from crowdtally.store.database import Row, Transaction

ADOPTED = "Added earlier"
"""The source of the records that are made for items whose own source is not known."""

_COLUMNS = pl.Schema(
    dict.fromkeys(records.LINKS, pl.Int64())
    | {"shown": pl.Boolean()}
    | dict.fromkeys(("item", *records.DETAILS), pl.String())
)


@dataclass(frozen=True)
class Stock:
    """A campaign's studies at one moment.

    Attributes:
        table: The records that have an item, in the order of their ids.
        adopted: New records, which `table` ends with, for the texts that had none.
        next_id: The id for the first record of a new file.
        unjoined: The pairs that are doubtful or apart.
        answers: Known answers, by their item's id.
        by_digest: The sources, by the digests of their records.
        stand_ins: The records that were made for items from before records were kept.
    """

    table: pl.DataFrame
    adopted: Intake | None
    next_id: int
    unjoined: list[Row]
    answers: dict[int, StoredAnswer]
    by_digest: dict[str, Row]
    stand_ins: set[int]

    def studies(self) -> dict[int, int]:
        """For each record, the one that its study's item was made from."""
        shown = dict(self.table.filter("shown").select("item_id", "id").iter_rows())
        return {record: shown[item] for record, item in self.table["id", "item_id"].iter_rows()}


def take_stock(db: Transaction, *, afresh: bool) -> Stock:
    """Read what a campaign has, or with `afresh` nothing, since its items are about to go."""
    start = records.next_id(db)
    if afresh:
        return Stock(_COLUMNS.to_frame(), None, start, [], {}, {}, set())
    parts = [pl.DataFrame(rows, _COLUMNS, orient="row") for rows in records.in_studies(db)]
    adopted = _adopt(db, start)
    if adopted and adopted.records is not None:
        parts.append(adopted.records.select(pl.col(name).cast(to) for name, to in _COLUMNS.items()))
        start += adopted.records.height
    table = pl.concat([_COLUMNS.to_frame(), *parts])
    by_digest = {source.digest: source for source in sources.complete(db)}
    from_files = [source.id for source in by_digest.values() if source.digest]
    is_made = ~pl.col("source_id").is_in(from_files).fill_null(False)
    made = set(table.filter(is_made, pl.col("own_item_id").is_in(stand_ins.older_items(db)))["id"])
    return Stock(table, adopted, start, pairs.unjoined(db), items.answers(db), by_digest, made)


def _adopt(db: Transaction, start: int) -> Intake | None:
    """A corpus's items have no records, nor have those that an older crowdtally added."""
    rows = []
    for number, item in items.some(db, records.items_without(db)):
        if not (item.image or item.payload):
            title, abstract = paper_of(item)[:2] if paper_of(item).title else ("", item.text)
            fields = {"item": item.name, "title": title, "abstract": abstract}
            spelled = json.dumps([*fields.items()], ensure_ascii=False)
            rows.append({**fields, "fields": spelled, "format": TABLE, "item_id": number})
    if not rows:
        return None
    table = pl.DataFrame(rows, SCHEMA | {"item_id": pl.Int64}).with_columns(
        pl.col(pl.String).fill_null(""),
        id=pl.int_range(start, start + len(rows)),
        source_id=None,
        own_item_id="item_id",
        shown=True,
    )
    return Intake(Path(), [], table, ADOPTED, "other")
