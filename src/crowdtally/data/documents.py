"""Documents, the spans that workers mark in them, and relations between those.

Offsets count Unicode code points into text that never changes, end exclusive.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crowdtally.data.suggestions import Suggestion

NOBODY = ""
"""The worker of a reading that belongs to no one: gold, truth, a consensus, a tagger's output."""


class Span(NamedTuple):
    """A marked stretch of a document. `concept` is an id such as a MeSH code, or empty."""

    start: int
    end: int
    label: str
    concept: str = ""
    probability: float | None = None


class Passage(NamedTuple):
    """A named stretch of a document, such as its title."""

    start: int
    end: int
    kind: str


class Document(NamedTuple):
    """An item with text that takes spans."""

    id: str
    text: str
    passages: tuple[Passage, ...] = ()


class Reading(NamedTuple):
    """One worker's finished pass over one document. No spans means that they marked nothing."""

    doc: str
    worker: str
    spans: tuple[Span, ...]


class Relation(NamedTuple):
    """What a document says of two things: two of its mentions, or two concepts given by their ids.

    It is part of the reading that `worker` made of the document, and a mention is a span of that.
    `novelty` says whether it is a new finding, as BioRED does with `Novel` and `No`.
    """

    doc: str
    label: str
    first: Span | str
    second: Span | str
    probability: float | None = None
    worker: str = NOBODY
    novelty: str = ""


def map_mentions(relation: Relation, change: Callable[[Span], Span]) -> Relation:
    """Change those of a relation's sides that are mentions."""
    first, second = (
        change(side) if isinstance(side, Span) else side
        for side in (relation.first, relation.second)
    )
    return relation._replace(first=first, second=second)


Parts = Mapping[tuple[str, int, int, str], str]
"""The names of a composite mention's parts, joined by `|`, by its doc, start, end and concept."""


@dataclass(frozen=True)
class Corpus:
    """Documents by id, and the readings made of them, at most one by each worker.

    A document with no reading has not been annotated. `documents` is empty when a file gave
    offsets without their text. `suggestions` holds, by document and worker, the spans that a
    program had suggested for a reading.
    """

    documents: Mapping[str, Document] = field(default_factory=dict)
    readings: tuple[Reading, ...] = ()
    relations: tuple[Relation, ...] = ()
    parts: Parts = field(default_factory=dict)
    suggestions: Mapping[tuple[str, str], Suggestion] = field(default_factory=dict)

    def __repr__(self) -> str:
        """A summary, since a prompt or a notebook would otherwise show every text."""
        counts = {
            "documents": len(self.documents),
            "workers": len(set(self.workers) - {NOBODY}),
            "readings": len(self.readings),
            "spans": sum(len(reading.spans) for reading in self.readings),
        }
        counts |= {"relations": len(self.relations)} if self.relations else {}
        return "\n".join(["Corpus", *(f"  {name:<9}  {count:,}" for name, count in counts.items())])

    @classmethod
    def annotated(
        cls, documents: Mapping[str, Document], spans: Mapping[str, Iterable[Span]]
    ) -> "Corpus":
        """Make a corpus with one set of spans, by nobody, for each document that `spans` names."""
        return cls(documents, tuple(Reading(doc, NOBODY, tuple(s)) for doc, s in spans.items()))

    @property
    def workers(self) -> list[str]:
        """Everyone who made a reading, in sorted order."""
        return sorted({reading.worker for reading in self.readings})

    def readings_by_doc(self) -> dict[str, list[Reading]]:
        """The readings of each document that has any."""
        grouped: dict[str, list[Reading]] = {}
        for reading in self.readings:
            grouped.setdefault(reading.doc, []).append(reading)
        return grouped
