"""Marking spans in a campaign.

An answer is stored as sorted [start, end, label] lists, and sent as objects with those three keys.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import polars as pl
from pydantic import BaseModel, Field, StrictInt, TypeAdapter

from crowdtally.data.brackets import without_marks
from crowdtally.data.classes import class_key
from crowdtally.data.documents import Corpus, Document, Passage, Reading, Span
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.sections import Name, check_distinct
from crowdtally.data.tokens import tokenize, touched
from crowdtally.errors import Refusal
from crowdtally.formats.corpus import write_corpus
from crowdtally.formats.options import TableOptions
from crowdtally.formats.output import write_csv
from crowdtally.maths.arrays import Ints
from crowdtally.spans.scoring import match_spans
from crowdtally.spans.task import highlights
from crowdtally.spans.task.items import answers_in, items_in, stored_spans
from crowdtally.task import Evidence, Fit, Grade, Json, Simulator, Tally, Task

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.spans.task.fit import SpanFit

MAX_SPANS = 5000


class _SentSpan(BaseModel, extra="forbid"):
    """A span, in code points. The label may be left out where the campaign has only one."""

    start: StrictInt
    end: StrictInt
    label: str = ""


_SENT = TypeAdapter(Annotated[list[_SentSpan], Field(max_length=MAX_SPANS)])


@dataclass(frozen=True)
class SpanTask(Task):
    """Workers mark stretches of a document, each with one of the labels."""

    labels: Annotated[
        tuple[Name, ...],
        Field(
            title="Labels",
            description="What readers can mark in a text, one on each line. Keys 1 to 9 choose "
            "them in this order.",
        ),
    ]

    kind = "spans"
    declared_by = "`labels`, for spans"
    answer_field = "spans"
    answers_file = "annotations.csv"
    measure = "F"
    usual_seconds = 90.0
    browser = Path(__file__).parent
    highlights = highlights  # For its views.

    def __post_init__(self) -> None:
        check_distinct(map(class_key, self.labels), "label")

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        options.refuse_multiple(self.kind)
        return items_in(source, self.labels, options)

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        return answers_in(path, self.labels, items, options)

    def from_sample(self, item: Item) -> Item:
        text, spans = without_marks(item.text, self.labels[0])
        return item._replace(text=text, gold=stored_spans(spans))

    def check(self, item: Item, given: Json) -> StoredAnswer:
        return stored_spans(self._checked(item.text, span) for span in _SENT.validate_python(given))

    def as_sent(self, answer: StoredAnswer) -> Json:
        return [{"start": start, "end": end, "label": label} for start, end, label, *_ in answer]

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        """Strict F, once both sides are widened to whole words: the highlighter marks no less."""
        tokens = tokenize(item.text)
        match = match_spans(_widened(tokens, answer), _widened(tokens, gold))
        details = {
            name: self.as_sent(getattr(match, name)) for name in ("right", "missed", "wrong")
        }
        return Grade(match.counts.f, details)

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        """Count who marked each span, in the order of the text."""
        votes = sorted(Counter(tuple(span) for spans in answers for span in spans).items())
        counts = [
            {"start": start, "end": end, "label": label, "count": count}
            for (start, end, label), count in votes
        ]
        return Tally(counts, [list(span) for span, count in votes if 2 * count > len(answers)])

    def headline(self, answer: StoredAnswer) -> str:
        """The labels that it uses."""
        used = {label for _, _, label, *_ in answer}
        return ", ".join(label for label in self.labels if label in used) or "Nothing marked"

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        return (f"the label {label!r}" for _, _, label in answer if label not in self.labels)

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        from crowdtally.spans.aggregate import aggregate_spans  # The models are slow to import.
        from crowdtally.spans.task.fit import SpanFit

        documents = _documents(evidence.items)
        gold = evidence.gold()
        readings = (Reading(doc, by, _as_spans(spans)) for doc, by, spans in evidence.readings)
        result = aggregate_spans(
            Corpus(documents, tuple(readings)),
            gold=_annotated(documents, gold) if gold else None,
            groups=evidence.groups if len(evidence.groups) else None,
            truth=_annotated(documents, truth) if truth else None,
            price=evidence.price,
            beta=_beta(evidence.miss_cost),
            seed=seed,
        )
        return SpanFit(result)

    def warning_signs(self, fit: "SpanFit") -> Mapping[str, str]:
        return fit.warning_signs()

    def merge_options(self, miss_cost: float) -> list[str]:
        return [] if miss_cost == 1 else ["--beta", f"{_beta(miss_cost):g}"]

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        from crowdtally.spans.policy import SpanValues

        return SpanValues.from_bytes(packed)

    def export(self, evidence: Evidence, folder: Path) -> None:
        write_corpus(Corpus(_documents(evidence.items)), folder / "documents.jsonl")
        write_csv(_span_table(evidence.readings), folder / self.answers_file)
        gold = ((doc, "", spans) for doc, spans in evidence.gold(unread=True).items())
        write_csv(_span_table(gold).drop("worker"), folder / "gold.csv")

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        from crowdtally.spans.simulate import SpanCrowd

        crowd = SpanCrowd(_annotated(_documents(items), truth), seed=seed)
        return lambda by, doc: stored_spans(crowd.mark(by.name, doc, guesser=by.guesser))

    def _checked(self, text: str, span: _SentSpan) -> Span:
        if not 0 <= span.start < span.end <= len(text):
            raise Refusal(
                "invalid",
                f"The span from {span.start} to {span.end} is not inside the text.",
                f"Count in code points, from 0 to {len(text)}, with the end after the start.",
            )
        label = span.label or (self.labels[0] if len(self.labels) == 1 else "")
        if label not in self.labels:
            raise Refusal("invalid", f"{label!r} is not a label.", f"Use {', '.join(self.labels)}.")
        return Span(span.start, span.end, label)


def _as_spans(answer: StoredAnswer) -> tuple[Span, ...]:
    return tuple(Span(*span) for span in answer)


def _beta(miss_cost: float) -> float:
    """F-beta counts a miss as beta squared false alarms."""
    return round(math.sqrt(miss_cost), 4)


def _documents(items: Mapping[str, Item]) -> dict[str, Document]:
    return {
        name: Document(name, item.text, tuple(Passage(*part) for part in item.passages))
        for name, item in items.items()
    }


def _annotated(documents: Mapping[str, Document], known: Known) -> Corpus:
    return Corpus.annotated(documents, {doc: _as_spans(spans) for doc, spans in known.items()})


def _widened(tokens: Ints, answer: StoredAnswer) -> list[Span]:
    spans = _as_spans(answer)
    starts, ends = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2).T
    wide = {
        Span(int(tokens[first, 0]), int(tokens[after - 1, 1]), span.label)
        if first < after
        else span
        for span, first, after in zip(spans, *touched(tokens, starts, ends), strict=True)
    }
    return sorted(wide)


def _span_table(readings: Iterable[tuple[str, str, StoredAnswer]]) -> pl.DataFrame:
    """A row for each span, and an empty one for a reading that has none."""
    rows = [(doc, by, *span) for doc, by, spans in readings for span in spans or [[None] * 3]]
    schema = {"doc": str, "worker": str, "start": int, "end": int, "label": str}
    return pl.DataFrame(rows, schema=schema, orient="row")
