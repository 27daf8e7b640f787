"""An expert's spans: typed into the sheet in brackets, or made in any other tool."""

from collections.abc import Mapping, Sequence

import polars as pl

from crowdtally.audit.sheets import LONGEST_CELL, named_column, open_sheet, sheet_ids
from crowdtally.data.brackets import without_marks
from crowdtally.data.classes import class_key
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.files import is_path, source_of
from crowdtally.formats.corpora.offsets import move_spans
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import unguard
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.table import MISSING, Table
from crowdtally.notices import warn
from crowdtally.spans.inputs import (
    Spans,
    SpansByDoc,
    as_corpus,
    check_texts,
    in_labels_of,
    single_readings,
)

_NOT_DONE = {"", "no", "n", "0", "false", *map(class_key, MISSING)}


def span_sheet(rows: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    """The documents' ids, an empty `done`, and the text to put brackets in."""
    fits = pl.col("text").str.len_chars() <= LONGEST_CELL
    if left_out := rows.filter(~fits.fill_null(False)).height:
        warn(
            f"Documents whose text is unknown, or too long for a cell: {left_out:,}. Mark them "
            "in another tool, and give its file as answers."
        )
    choices = {"choices": pl.lit(" or ".join(labels))} if len(labels) > 1 else {}
    return rows.select(
        doc="item", done=pl.lit(None, pl.String), **choices, text=pl.when(fits).then("text")
    )


def read_spans(
    given: Spans, result: Corpus, labels: Sequence[str], options: TableOptions
) -> SpansByDoc:
    """The true spans of each document that the expert has finished."""
    source = source_of(given, "answers")
    if _is_sheet(given, options):
        return _typed_spans(open_sheet(given, options), result.documents, labels)
    trusted = as_corpus(given, options=options)
    spans = single_readings(in_labels_of(result, trusted, source), source)
    check_texts(spans, trusted, result, source)
    return spans


def _is_sheet(given: Spans, options: TableOptions) -> bool:
    if is_path(given):
        source = Source(given, options)
        if source.syntax not in ("text", "excel") or detect(source).content == "spans":
            return False
    return not isinstance(given, Corpus) and not open_sheet(given, options).has("start")


def _typed_spans(
    table: Table, documents: Mapping[str, Document], labels: Sequence[str]
) -> SpansByDoc:
    if (done := named_column(table, "done")) is None:
        problem = f"There is no `done` column among {table.listing()}."
        raise table.error(problem, "Keep the sheet's columns as they were.")
    texts = pl.select(unguard(pl.lit(table.text(table.require("text"))))).to_series().fill_null("")
    rows = zip(sheet_ids(table), table.text(done).fill_null(""), texts, strict=True)
    found: dict[str, tuple[Span, ...]] = {}
    for row, (doc, finished, marked) in enumerate(rows):
        original = documents[doc].text if doc in documents else None
        if class_key(finished) in _NOT_DONE and marked.count("[[") <= (original or "").count("[["):
            continue
        try:
            spans = () if original is None else _placed(marked, original, labels)
        except InputError as error:
            raise table.error(error.problem, error.remedy, row) from None
        if found.setdefault(doc, spans) != spans:
            raise table.error(f"Document {doc!r} is here twice.", "Keep the right row.", row)
    return found


def _placed(marked: str, original: str, labels: Sequence[str]) -> tuple[Span, ...]:
    """Find typed marks in the original, by all but white space, which spreadsheets change."""
    text, spans = without_marks(marked, labels[0] if len(labels) == 1 else "")
    ours, theirs = ("".join(each.split()) for each in (text, original))
    if ours != theirs:
        same = next(n for n in range(len(ours) + 1) if ours[n : n + 1] != theirs[n : n + 1])
        raise InputError(
            f"The text differs from the document's, from {ours[same : same + 20]!r}.",
            "Add only `[[` and `]]`, closing each before the next. Save as .xlsx or CSV UTF-8.",
        )
    known, placed = {class_key(label): label for label in labels}, []
    for start, end, label, *_ in spans:
        if class_key(label) not in known:
            raise InputError(
                f"The mark {text[start:end][:40]!r} has none of the result's labels.",
                f"Write it as `[[text|label]]`, with one of {', '.join(map(repr, labels[:12]))}.",
            )
        placed.append(Span(start, end, known[class_key(label)]))
    return move_spans(placed, text, original)
