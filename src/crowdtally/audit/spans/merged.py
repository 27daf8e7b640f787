"""A merged result of spans, as an audit needs it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from crowdtally.audit.results import read_summary
from crowdtally.data.documents import Document
from crowdtally.data.frames import Frame, to_polars
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path
from crowdtally.formats.corpus import stream_documents
from crowdtally.formats.tables.opening import read_table
from crowdtally.labels.classes import Positive
from crowdtally.spans.aggregate import SpanResult

SPAN_COLUMNS = {"start": pl.Int64, "end": pl.Int64, "label": pl.String, "probability": pl.Float64}


class MergedSpans(NamedTuple):
    """A merged corpus. `rows` has each document's `item`, `spans`, `text` and expected `errors`."""

    rows: pl.DataFrame
    labels: list[str]
    blank: Frame


def read_merged(results: SpanResult | StrPath, positive: Positive | None) -> MergedSpans:
    """Read a result, its folder or its spans.csv."""
    if not isinstance(results, SpanResult) and not is_path(results):
        problem = "A table of spans leaves out the documents that have none."
        raise InputError(problem, "Give the whole result.", source="results")
    if positive is not None:
        raise InputError("Spans have no positive class.", "Leave `--positive` out.")
    if isinstance(results, SpanResult):
        spans, candidates = to_polars(results.spans), to_polars(results.candidates)
        rows = _by_document(list(results.table.docs), spans, candidates, results.documents)
        return MergedSpans(rows, list(results.table.labels), results.spans)
    folder = Path(results) if Path(results).is_dir() else Path(results).parent
    spans, candidates = (_span_table(folder / name) for name in ("spans.csv", "candidates.csv"))
    has_text = (folder / "documents.jsonl").is_file()
    documents = {each.id: each for each in stream_documents(folder)} if has_text else {}
    labels = read_summary(folder).get("labels") or candidates["label"].drop_nulls().unique().sort()
    rows = _by_document([*spans["doc"], *candidates["doc"]], spans, candidates, documents)
    return MergedSpans(rows, list(labels), None)


def _span_table(path: Path) -> pl.DataFrame:
    try:
        return read_table(path).select(
            "doc", *(pl.col(k).cast(to) for k, to in SPAN_COLUMNS.items())
        )
    except pl.exceptions.PolarsError as error:
        problem = "This is not as `crowdtally aggregate spans` wrote it."
        raise InputError(problem, "Merge the spans again.", source=path) from error


def _by_document(
    docs: list[str], spans: pl.DataFrame, candidates: pl.DataFrame, texts: Mapping[str, Document]
) -> pl.DataFrame:
    docs, chance = sorted(set(docs)), pl.col("probability")
    found = spans.drop_nulls("start").with_columns(pl.col("label").fill_null(""))
    found = found.group_by(item="doc").agg(spans=pl.struct(*SPAN_COLUMNS))
    doubts = candidates.group_by(item="doc").agg(
        errors=pl.min_horizontal(chance, 1 - chance).sum().round(4)
    )
    text = pl.Series([texts[doc].text if doc in texts else None for doc in docs], dtype=pl.String)
    rows = pl.DataFrame({"item": docs, "text": text})
    for part in found, doubts:
        rows = rows.join(part, on="item", how="left", maintain_order="left")
    return rows.with_columns(pl.col("spans").fill_null([]), pl.col("errors").fill_null(0))
