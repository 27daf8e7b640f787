"""An ordinary table in CSV, TSV, a workbook or Parquet. Its columns say what it holds."""

from collections.abc import Iterator
from dataclasses import replace

from crowdtally.formats.base import EVERY_FEATURE, Content, Format, Record
from crowdtally.formats.corpora.relation_table import refuse_relations
from crowdtally.formats.tables.item_rows import checked_items, describes_items, item_records
from crowdtally.formats.tables.label_rows import is_wide
from crowdtally.formats.tables.opening import open_table
from crowdtally.formats.tables.pair_rows import has_pairs
from crowdtally.formats.tables.screening import decisions_only, screening_labels
from crowdtally.formats.tables.span_rows import has_spans, span_records, write_spans
from crowdtally.formats.tables.table import Table


def table_content(table: Table) -> Content:
    """Say what a table mainly holds."""
    if has_spans(table):
        return "spans"
    refuse_relations(table)
    if has_pairs(table):
        return "pairs"
    answers = decisions_only(table)
    if answers.has("worker") or table.options.worker or is_wide(answers):
        return "labels"
    if describes_items(table):
        return "items"
    bare_ids = table.has("item") and not table.has("label") and not table.nested
    return "items" if bare_ids else "labels"


def table_records(table: Table) -> Iterator[Record]:
    """Yield a table's spans, or else its documents."""
    if has_spans(table):
        return span_records(table)
    refuse_relations(table)
    if not describes_items(table):
        remedy = "Spans need doc, start, end and label; documents need doc and text."
        if table.nested:
            raise table.missing("start", remedy)
        raise table.error(f"There are neither offsets nor text among {table.listing()}.", remedy)
    return item_records(checked_items(table))


FORMAT = Format(
    detect=lambda source: table_content(open_table(source)),
    labels=lambda source: screening_labels(open_table(source)),
    records=lambda source: table_records(open_table(source)),
    items=open_table,
    write=write_spans,
    keeps=EVERY_FEATURE,
)
READ_ONLY = replace(FORMAT, write=None)  # Spans are not written to a workbook or to Parquet.
