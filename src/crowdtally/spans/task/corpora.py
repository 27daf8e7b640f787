"""A campaign's items and readings as corpora, and as the files of its export."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
import polars as pl

from crowdtally.data.collected import Collected
from crowdtally.data.documents import Corpus, Document, Passage, Reading, Span
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.formats.corpus import write_texts
from crowdtally.formats.output import text_table, write_rows
from crowdtally.formats.tables import shown
from crowdtally.task import Evidence


def as_spans(answer: StoredAnswer) -> tuple[Span, ...]:
    """The spans of a stored answer."""
    return tuple(Span(*span) for span in answer)


def documents_of(items: Mapping[str, Item]) -> dict[str, Document]:
    """Items as documents."""
    return {name: _document(name, item) for name, item in items.items()}


def annotated(documents: Mapping[str, Document], known: Known) -> Corpus:
    """Documents with their known answers."""
    return Corpus.annotated(documents, {doc: as_spans(spans) for doc, spans in known.items()})


def still_labelled(suggested: StoredAnswer, labels: Sequence[str]) -> StoredAnswer:
    """A suggestion without the spans whose label has since been dropped from the settings."""
    return [span for span in suggested if span[2] in labels]


def crowd_of(evidence: Evidence, labels: Sequence[str]) -> Corpus:
    """The readings, with what each was shown."""
    readings = tuple(Reading(doc, by, as_spans(spans)) for doc, by, spans in evidence.readings)
    suggestions = {
        (doc, by): own._replace(answer=as_spans(still_labelled(own.answer, labels)))
        for doc, by, _ in evidence.readings
        if (own := evidence.suggestions.get((doc, by)))
    }
    return Corpus(documents_of(evidence.items), readings, suggestions=suggestions)


def export_spans(
    collected: Collected, labels: Sequence[str], folder: Path, answers_file: str
) -> None:
    """Write the documents, the readings, the gold and any suggestions."""
    write_texts(
        (_document(item.name, item) for item in collected.items), folder / "documents.jsonl"
    )
    write_rows(collected.readings, _span_table, folder / answers_file)
    gold = ((doc, "", spans) for doc, spans in collected.gold.items())
    write_rows(gold, lambda rows: _span_table(rows).drop("worker"), folder / "gold.csv")
    drawn = (
        (doc, by, own._replace(answer=still_labelled(own.answer, labels)))
        for doc, by, own in collected.suggestions
    )
    write_rows(drawn, _shown_table, folder / shown.NAME, if_any=True)


def _document(name: str, item: Item) -> Document:
    return Document(name, item.text, tuple(Passage(*part) for part in item.passages))


def _span_table(readings: Iterable[tuple[str, str, StoredAnswer]]) -> pl.DataFrame:
    """A row for each span, and an empty one for a reading that has none."""
    rows = [(doc, by, spans or [[None] * 3]) for doc, by, spans in readings]
    spans = [span for _, _, marked in rows for span in marked]
    whose = text_table(("doc", "worker"), [row[:2] for row in rows])
    columns = {"start": pl.Int64, "end": pl.Int64, "label": pl.String}
    return whose[np.repeat(np.arange(len(rows)), [len(row[2]) for row in rows])].with_columns(
        pl.Series(name, list(map(itemgetter(place), spans)), dtype)
        for place, (name, dtype) in enumerate(columns.items())
    )


def _shown_table(drawn: Sequence[tuple[str, str, Suggestion]]) -> pl.DataFrame:
    rows = [(doc, by, int(own.shown), own.seconds) for doc, by, own in drawn]
    schema = {"doc": str, "worker": str, "shown": int, "seconds": float}
    arms = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("seconds").round(2))
    spans = _span_table((doc, by, own.answer) for doc, by, own in drawn)
    return spans.join(arms, ["doc", "worker"], maintain_order="left")
