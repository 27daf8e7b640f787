"""Marking spans in a campaign.

An answer is stored as sorted [start, end, label] lists, and sent as objects with those three keys.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import numpy as np
import polars as pl
from pydantic import BaseModel, Field, StrictInt, TypeAdapter

from crowdtally.data.brackets import without_marks
from crowdtally.data.classes import class_key
from crowdtally.data.collected import Collected
from crowdtally.data.documents import Span
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.sections import Name, check_distinct
from crowdtally.data.tokens import tokenize, touched
from crowdtally.errors import Refusal
from crowdtally.formats.corpus import read_trusted_corpus
from crowdtally.formats.options import TableOptions
from crowdtally.maths.arrays import Ints
from crowdtally.spans.scoring import match_spans
from crowdtally.spans.simulate_correcting import corrected
from crowdtally.spans.task import highlights
from crowdtally.spans.task.corpora import (
    annotated,
    as_spans,
    crowd_of,
    documents_of,
    export_spans,
    still_labelled,
)
from crowdtally.spans.task.items import (
    answers_in,
    is_tagged,
    items_in,
    stored_spans,
    suggestions_in,
)
from crowdtally.task import Evidence, Fit, Grade, Json, SimulatedWorker, Simulator, Tally, Task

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
    """Workers mark stretches of a document, each with one of the labels.

    It is a `SuggestingTask` too.
    """

    labels: Annotated[
        tuple[Name, ...],
        Field(
            title="Labels",
            description="What readers can mark in a text, one on each line. Keys 1 to 9 choose "
            "them in this order.",
        ),
    ]
    unaided_share: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            title="Readings without suggestions",
            description="Where a program has suggested marks, this share of readings is shown "
            "none. They show how far readers just accept suggestions.",
            json_schema_extra={"unit": "%", "folded": True},
        ),
    ] = 0.2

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

    def is_from_program(self, path: Path, options: TableOptions) -> bool:
        return is_tagged(read_trusted_corpus(path, None, options), path, options)

    def read_suggestions(
        self, path: Path, items: Mapping[str, Item], options: TableOptions
    ) -> Known:
        return suggestions_in(path, self.labels, items, options)

    def disguise_gold(self, items: Sequence[Item], changed: Collection[str]) -> Known:
        from crowdtally.spans.task.disguise import disguised_gold  # The tagger is slow to import.

        return disguised_gold(items, changed)

    def present(self, item: Item) -> Mapping[str, Json]:
        if item.suggested is None:
            return {}
        return {"suggestions": self.as_sent(still_labelled(item.suggested, self.labels))}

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

        crowd, gold = crowd_of(evidence, self.labels), evidence.gold()
        documents = crowd.documents
        result = aggregate_spans(
            crowd,
            gold=annotated(documents, gold) if gold else None,
            groups=evidence.groups if len(evidence.groups) else None,
            truth=annotated(documents, truth) if truth else None,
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

    def export(self, collected: Collected, folder: Path) -> None:
        export_spans(collected, self.labels, folder, self.answers_file)

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        from crowdtally.spans.simulate import SpanCrowd

        crowd = SpanCrowd(annotated(documents_of(items), truth), seed=seed)
        return lambda by, doc: stored_spans(crowd.mark(by.name, doc, guesser=by.guesser))

    def simulate_correcting(
        self, worker: SimulatedWorker, item: Item, own: StoredAnswer, shown: StoredAnswer
    ) -> StoredAnswer:
        """A guesser leaves every suggestion unchecked, and anybody else up to a half."""
        reliance = 1.0 if worker.guesser else Random(worker.name).uniform(0, 0.5)
        spans = as_spans(own), as_spans(still_labelled(shown, self.labels))
        return stored_spans(
            corrected(*spans, reliance, reliance, Random(f"{worker.name}/{item.name}"))
        )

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


def _beta(miss_cost: float) -> float:
    """F-beta counts a miss as beta squared false alarms."""
    return round(math.sqrt(miss_cost), 4)


def _widened(tokens: Ints, answer: StoredAnswer) -> list[Span]:
    spans = as_spans(answer)
    starts, ends = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2).T
    wide = {
        Span(int(tokens[first, 0]), int(tokens[after - 1, 1]), span.label)
        if first < after
        else span
        for span, first, after in zip(spans, *touched(tokens, starts, ends), strict=True)
    }
    return sorted(wide)
