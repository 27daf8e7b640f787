"""What a format's module defines: a `Format`, whose readers give tables or unchecked records."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import IO, Literal, NamedTuple, get_args

from crowdtally.data.documents import NOBODY, Document, Parts, Passage, Reading, Relation, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.source import Source
from crowdtally.formats.tables.table import Table

Content = Literal["labels", "spans", "pairs", "items"]
Feature = Literal[
    "workers", "passages", "concepts", "parts", "relations", "probabilities", "unread"
]
Annotated = tuple[Document, Sequence[Reading]]

EVERY_FEATURE = get_args(Feature)

PARTS = "composite_parts"
"""The column or field that names the parts of a composite mention."""


class RawSpan(NamedTuple):
    """A span as a file spells it, with its line and any text that the file quotes for it."""

    start: int
    end: int
    label: str
    line: int | None
    quote: str | None = None
    concept: str = ""
    probability: str = ""
    parts: str = ""


class RawRelation(NamedTuple):
    """A relation as a file spells it. A side is one of its worker's marks, or a concept's id."""

    label: str
    first: RawSpan | str
    second: RawSpan | str
    line: int | None
    worker: str = NOBODY
    probability: str = ""
    novelty: str = ""
    source: StrPath | None = None


@dataclass
class Record:
    """One document as a file gives it, or one worker's reading of it.

    Attributes:
        doc: The document's id.
        text: Its text, unless the file has only offsets.
        line: Where the record starts.
        passages: Its title, abstract and so on.
        marks: The marks of each worker who read it, even of those who marked nothing.
        utf16: The tool counts offsets as JavaScript does, two for an emoji.
        presumed: The format cannot tell unread from read with no marks. Such a document
            counts as read if others in the file have marks.
        source: The file, if the record is one of a folder's.
        faults: Why some of its marks could not be read.
        by_tool: An annotation tool exported it.
        relations: Its relations, of every worker.
    """

    doc: str
    text: str | None
    line: int | None = None
    passages: tuple[Passage, ...] = ()
    marks: dict[str, list[RawSpan]] = field(default_factory=dict)
    utf16: bool = False
    presumed: bool = False
    source: StrPath | None = None
    faults: list[InputError] = field(default_factory=list)
    by_tool: bool = False
    relations: list[RawRelation] = field(default_factory=list)

    def add(self, worker: str, mark: RawSpan) -> None:
        """Give a worker one more mark."""
        self.marks.setdefault(worker, []).append(mark)

    def relate(self, relation: RawRelation) -> None:
        """Add a relation, which shows that any worker whom it names read the document."""
        self.relations.append(relation)
        if relation.worker != NOBODY:
            self.marks.setdefault(relation.worker, [])


def is_probability(text: str) -> bool:
    """Whether a file's text is a number from 0 to 1."""
    try:
        return 0 <= float(text) <= 1
    except ValueError:
        return False


@contextmanager
def noting(faults: list[InputError]) -> Iterator[None]:
    """Keep the error in one mark for later, so that all of a file's can be told at once."""
    try:
        yield
    except InputError as fault:
        faults.append(fault)


class Target(NamedTuple):
    """What a writer writes and where, what of it may need a column, and what gets lost.

    `relations` has each document's, and a side that is a mention is a span of `corpus`.
    """

    corpus: Iterable[Annotated]
    path: Path
    features: Collection[Feature]
    losses: WarningCounts
    relations: Mapping[str, Sequence[Relation]] = MappingProxyType({})
    parts: Parts = MappingProxyType({})

    def parts_of(self, doc: str, span: Span) -> str:
        """The names of a span's parts, if it is a composite mention that has them."""
        return self.parts.get((doc, span.start, span.end, span.concept), "")

    def open(self) -> IO[str]:
        """Open the file for UTF-8 text whose line ends are written as they are."""
        return self.path.open("w", encoding="utf-8", newline="")


@dataclass(frozen=True)
class Format:
    """What can be done with one format.

    Attributes:
        detect: Says what a file mainly holds, or None if it is not in this format.
        labels: Reads a table with the columns item, worker, label and perhaps question.
        gold: Reads the answers that the file marks as trusted, if it marks any.
        records: Reads documents and their spans.
        gold_records: Reads the documents with the spans that it marks as trusted, if it does.
        items: Reads a table with an item column, and others that describe each item.
        write: Writes documents and their readings, in one pass.
        keeps: What `write` can hold besides text and labelled spans.
    """

    detect: Callable[[Source], Content | None]
    labels: Callable[[Source], Table] | None = None
    gold: Callable[[Source], Table | None] = lambda source: None
    records: Callable[[Source], Iterator[Record]] | None = None
    gold_records: Callable[[Source], list[Record]] = lambda source: []
    items: Callable[[Source], Table] | None = None
    write: Callable[[Target], None] | None = None
    keeps: Collection[Feature] = ()


def titled(doc: str, title: str, abstract: str) -> Document:
    """Make a document of a title, one space and an abstract, as PubTator does."""
    parts = ("title", title), ("abstract", abstract)
    return of_passages(doc, [(kind, text) for kind, text in parts if text])


def of_passages(doc: str, parts: Sequence[tuple[str, str]]) -> Document:
    """Make a document of each passage's kind and text, with one space between two texts."""
    start, passages = 0, []
    for kind, text in parts:
        passages.append(Passage(start, start + len(text), kind))
        start += len(text) + 1
    return Document(doc, " ".join(text for _, text in parts), tuple(passages))
