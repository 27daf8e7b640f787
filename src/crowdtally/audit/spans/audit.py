"""Drawing documents of a merged result to check, and the measures that the expert's spans give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from crowdtally.audit import sampling
from crowdtally.audit.base import Audit, Measure
from crowdtally.audit.results import read_summary
from crowdtally.audit.sheets import Answers, each_of
from crowdtally.audit.spans.sheets import read_spans, span_sheet
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.data.frames import Frame, like, to_polars
from crowdtally.data.items import Conclusion, Known
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.corpus import stream_documents, write_corpus
from crowdtally.formats.options import TableOptions
from crowdtally.formats.tables.opening import read_table
from crowdtally.labels.classes import Positive
from crowdtally.maths.arrays import Floats
from crowdtally.maths.stratified import Stratum
from crowdtally.spans.aggregate import SpanResult
from crowdtally.spans.scoring import match_spans
from crowdtally.spans.task import SpanTask

SPAN_COLUMNS = {"start": pl.Int64, "end": pl.Int64, "label": pl.String, "probability": pl.Float64}

_SPANS = pl.List(pl.Struct(SPAN_COLUMNS))
_BANDS = (0.7, 0.9, 0.99)
_RATIOS = {
    "precision": [[1, 1], [0, 1], [0, 0]],
    "recall": [[1, 1], [0, 0], [0, 1]],
    "f": [[1, 1], [0, 0.5], [0, 0.5]],
}
"""What a right, a wrong and a missed span add to each measure's two totals."""


class MergedSpans(NamedTuple):
    """A merged corpus. `rows` has each document's `item`, `spans`, `text` and expected `errors`."""

    rows: pl.DataFrame
    labels: list[str]
    blank: Frame


@dataclass(kw_only=True, eq=False, repr=False)
class SpanAudit(Audit):
    """An audit of spans. `strata` counts each stratum's documents, and their mean spans."""

    kind = "spans"
    table_name = "spans.csv"
    unit = "document"
    keys = ("item",)
    instructions = (
        "In `text`, put [[ and ]] around each mention; with several labels, write "
        "[[mention|label]]. Type yes under `done` for each document, even one with no mentions."
    )
    what_is_right = "A span is right only if both ends and the label match."

    labels: list[str]

    @staticmethod
    def read(results: SpanResult | StrPath, positive: Positive | None) -> MergedSpans:
        """Read a result, its folder or its spans.csv."""
        if not isinstance(results, SpanResult) and not is_path(results):
            problem = "A table of spans leaves out the documents that have none."
            raise InputError(problem, "Give the whole result.", source="results")
        if positive is not None:
            raise InputError("Spans have no positive class.", "Leave `--positive` out.")
        if isinstance(results, SpanResult):
            spans = to_polars(results.spans)
            candidates = to_polars(results.candidates)
            rows = _by_document(list(results.table.docs), spans, candidates, results.documents)
            return MergedSpans(rows, list(results.table.labels), results.spans)
        folder = Path(results) if Path(results).is_dir() else Path(results).parent
        spans, candidates = (_span_table(folder / name) for name in ("spans.csv", "candidates.csv"))
        has_text = (folder / "documents.jsonl").is_file()
        documents = {each.id: each for each in stream_documents(folder)} if has_text else {}
        used = candidates["label"].drop_nulls().unique().sort()
        rows = _by_document([*spans["doc"], *candidates["doc"]], spans, candidates, documents)
        return MergedSpans(rows, list(read_summary(folder).get("labels") or used), None)

    @staticmethod
    def read_stored(task: SpanTask, merged: Mapping[str, Conclusion], known: Known) -> MergedSpans:
        """Documents with a trusted answer are left out, since no stratum stands for them."""
        rows = [
            (doc, _typed(answer, chances), None, doubt)
            for doc, (answer, chances, doubt) in sorted(merged.items())
        ]
        schema: dict[str, Any] = {"item": str, "spans": _SPANS, "text": str, "errors": float}
        table = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("errors").round(4))
        return MergedSpans(table, list(task.labels), table.clear())

    @staticmethod
    def recognises(results: Any) -> bool:
        if not is_path(results):
            columns = set(getattr(results, "columns", ()))
            return isinstance(results, SpanResult) or {"doc", "start"} <= columns
        if (path := Path(results)).is_dir():
            return (path / "spans.csv").exists() and not (path / "items.csv").exists()
        return path.name == "spans.csv"

    @classmethod
    def _draw(cls, merged: MergedSpans, size: int, seed: int, first_size: int) -> Self:
        """Draw more often where more spans are expected to be wrong or missed."""
        found = pl.col("spans").list.len()
        rows = merged.rows.with_columns(
            # Documents that are gold are not marked as such, so any change brings new lots.
            sampling.lots(merged.rows.height, seed, merged.rows["errors"].to_list()),
            doubt=1 + pl.col("errors") + found / 4,
            group=0,
        )
        rows = rows.with_columns(spread=pl.col("doubt").sqrt())
        rows = sampling.with_strata(rows, size, first_size)
        drawn = sampling.shuffled(rows.filter("drawn"))
        return cls(
            sample=like(drawn.select(doc="item"), merged.blank),
            drawn=drawn.select("item", "stratum", "spans", "text"),
            strata=rows.group_by("stratum").agg(size=pl.len(), found=found.mean()).sort("stratum"),
            labels=merged.labels,
        )

    @property
    def corpus(self) -> Corpus:
        """The drawn documents, with the result's spans."""
        rows = self.drawn.select("item", "text", "spans").rows()
        documents = {doc: Document(doc, text) for doc, text, _ in rows if text is not None}
        return Corpus.annotated(documents, {doc: _spans(spans) for doc, _, spans in rows})

    def _match(self, answers: Answers, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
        true: dict[str, Sequence[Span]] = {}
        for given in each_of(answers):
            for doc, spans in read_spans(given, self.corpus, self.labels, options).items():
                if any(match_spans(true.setdefault(doc, spans), spans).counts[1:]):
                    problem = f"Document {doc!r} has other spans in an earlier file."
                    raise InputError(problem, "Keep one.", source=source_of(given, "answers"))
        checked = self.checked_stored(true)
        return checked, sorted(true.keys() - set(checked["item"]))

    def checked_stored(self, answers: Known) -> pl.DataFrame:
        checked = self.drawn.filter(pl.col("item").is_in(list(answers)))
        typed = [_typed(answers[doc]) for doc in checked["item"]]
        return checked.with_columns(answer=pl.Series(typed, dtype=_SPANS))

    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        return span_sheet(rows, self.labels)

    def write_for_other_tools(self, folder: Path) -> None:
        if documents := self.corpus.documents:
            write_corpus(Corpus(documents), folder / "drawn.jsonl")

    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        rows: list[dict[str, Any]] = []
        for doc, spans in checked.sort("item").select("item", "answer").rows():
            rows += [{"doc": doc} | span for span in spans or [{}]]
        return pl.DataFrame(rows, {"doc": pl.String, **SPAN_COLUMNS}).drop("probability")

    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        sizes, checks = dict(self.strata["stratum", "size"].rows()), checked["stratum"].to_list()
        rows = []
        for stratum, found, true in checked.select("stratum", "spans", "answer").rows():
            right = match_spans(_spans(found), _spans(true)).right
            weight = sizes[stratum] / checks.count(stratum)
            rows += [(span.probability, span in right, weight) for span in _spans(found)]
        schema = dict.fromkeys(("stated", "right", "weight"), pl.Float64)
        spans, weight = pl.DataFrame(rows, schema, orient="row"), pl.col("weight")
        bands = spans.group_by(band=pl.sum_horizontal(pl.col("stated") > edge for edge in _BANDS))
        means = bands.agg((pl.col("stated", "right") * weight).sum() / weight.sum())
        return means.drop("band").sort("stated")

    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]:
        pairs = checked.select("spans", "answer").rows()
        counts = np.array([match_spans(_spans(a), _spans(b)).counts for a, b in pairs], float)
        where = checked["stratum"].to_numpy()
        for name, ratio in _RATIOS.items():
            strata = [
                _stratum(size, found, counts[where == stratum], np.array(ratio))
                for stratum, size, found in self.strata.rows()
            ]
            yield Measure("", name, strata)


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


def _typed(spans: Sequence[Sequence[Any]], chances: Sequence[float] = ()) -> list[dict[str, Any]]:
    pairs = zip(spans, chances or repeat(1.0), strict=False)
    return [dict(zip(SPAN_COLUMNS, (*span[:3], p), strict=True)) for span, p in pairs]


def _spans(rows: list[dict[str, Any]]) -> list[Span]:
    return [Span(**row) for row in rows]


def _stratum(size: int, found: float, counts: Floats, ratio: Floats) -> Stratum:
    """A document can hide any number of spans. The extreme one is as full as a typical span's."""
    spans = counts[:, 0] + counts[:, 1:].max(axis=1)
    many = max(spans @ spans / max(spans.sum(), 1), found, 1)
    outcomes, each = np.unique(counts @ ratio, axis=0, return_counts=True)
    extremes = np.array([[0, many], [many, many]])
    return Stratum(size, outcomes, each.astype(float), extremes, np.array([found, found]))
