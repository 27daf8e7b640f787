"""Tables of spans: our own annotations.csv, spans.csv and gold."""

from collections.abc import Iterator
from itertools import islice, repeat

import polars as pl

from crowdtally.data.documents import NOBODY
from crowdtally.errors import InputError
from crowdtally.formats.base import PARTS, RawSpan, Record, Target
from crowdtally.formats.output import append_csv
from crowdtally.formats.tables.doubts import report_doubts
from crowdtally.formats.tables.table import MISSING, Table

_SCHEMA = {
    "doc": pl.String,
    "worker": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "label": pl.String,
    "text": pl.String,
    "probability": pl.Float64,
    "concept": pl.String,
    PARTS: pl.String,
}


def has_spans(table: Table) -> bool:
    """Whether a table has offsets. Columns `start` and `end` that hold times do not count."""
    if table.options.layout != "auto" or not (table.has("start") and table.has("end")):
        return False
    sample = table.text(table.require("start")).drop_nulls().head(100)
    return 2 * sample.str.contains(r"[0-9][-/:][0-9]|[0-9]{10}").sum() <= len(sample)


def span_records(table: Table) -> Iterator[Record]:
    """Yield a record for each document that the table names."""
    report_doubts(table)
    faults: dict[int, InputError] = {}
    starts, ends = _offsets(table, "start", faults), _offsets(table, "end", faults)
    labels = _optional(table, "label")
    labels = labels.zip_with(starts.is_not_null(), labels.replace(MISSING, None))
    half = (starts.is_null() != ends.is_null()) | (starts.is_null() & labels.is_not_null())
    for row in half.arg_true():
        remedy = "Give start and end, or leave start, end and label empty for no marks."
        faults.setdefault(row, table.error("This span lacks an offset.", remedy, row))
    anonymous = _optional(table, "worker").null_count() == table.frame.height
    quotes = table.text(name).str.strip_chars() if (name := table.find("text")) else repeat(None)
    rows = zip(
        table.line_numbers(),
        table.ids("item").cast(pl.String).to_list(),
        repeat(NOBODY) if anonymous else table.ids("worker").cast(pl.String).to_list(),
        starts.to_list(),
        ends.to_list(),
        labels.fill_null("").to_list(),
        quotes,
        _optional(table, "concept").fill_null("").to_list(),
        table.plain_numbers(_optional(table, "probability")).fill_null("").to_list(),
        _optional(table, "parts").fill_null("").to_list(),
        strict=False,
    )
    records: dict[str, Record] = {}
    for row, (line, doc, worker, start, end, label, quote, concept, chance, parts) in enumerate(
        rows
    ):
        record = records.get(doc) or records.setdefault(doc, Record(doc, None, line))
        marks = record.marks.setdefault(worker, [])
        if row in faults:
            record.faults.append(faults[row])
        elif start is not None:
            marks.append(RawSpan(start, end, label, line, quote, concept, chance, parts))
    return iter(records.values())


def write_spans(target: Target) -> None:
    """Write a row for each span, and an empty row for each reading with no marks."""
    optional = {"worker": "workers", "probability": "probabilities", "concept": "concepts"}
    optional[PARTS] = "parts"
    absent = [column for column, feature in optional.items() if feature not in target.features]
    delimiter = "\t" if target.path.suffix.lower() == ".tsv" else ","
    rows = _rows(target)
    with target.path.open("wb") as file:
        while (batch := list(islice(rows, 20_000))) or not file.tell():
            frame = pl.DataFrame(batch, schema=_SCHEMA, orient="row").drop(absent)
            append_csv(frame, file, header=not file.tell(), delimiter=delimiter)


def _rows(target: Target) -> Iterator[tuple[object, ...]]:
    for document, readings in target.corpus:
        for _, worker, spans in readings:
            if not spans:
                yield document.id, worker, *[None] * 7
            for span in spans:
                start, end, label, concept, probability = span
                quote, parts = document.text[start:end], target.parts_of(document.id, span)
                yield document.id, worker, start, end, label, quote, probability, concept, parts


def _optional(table: Table, role: str) -> pl.Series:
    if name := table.find(role):
        return table.values(name).cast(pl.String)
    return pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)


def _offsets(table: Table, role: str, faults: dict[int, InputError]) -> pl.Series:
    """A column of offsets. Those that are none are null, and get a fault under their row."""
    values = table.values(table.require(role)).cast(pl.String)
    values = values.replace(MISSING, None)
    numbers = values.str.replace(r",0{1,2}$", "").cast(pl.Float64, strict=False)
    whole = ((numbers == numbers.floor()) & (numbers.abs() < 1e15)).fill_null(False)
    for row in (~whole & values.is_not_null()).arg_true():
        problem = f"The {role} offset {values[row][:40]!r} is not a whole number."
        faults.setdefault(row, table.error(problem, "Offsets count characters from 0.", row))
    return pl.select(pl.when(whole).then(numbers)).to_series().cast(pl.Int64)
