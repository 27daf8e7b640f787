"""What a span format's reader yields, before anything is checked."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from crowdtally.data.documents import Document, Passage, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.warning_counts import WarningCounts


class RawSpan(NamedTuple):
    """A span as a file gives it, with its line and any text that the file quotes for it."""

    span: Span
    line: int | None
    quote: str | None = None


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
    """

    doc: str
    text: str | None
    line: int | None = None
    passages: tuple[Passage, ...] = ()
    marks: dict[str, list[RawSpan]] = field(default_factory=dict)
    utf16: bool = False
    presumed: bool = False
    source: StrPath | None = None

    def add(self, worker: str, mark: RawSpan) -> None:
        """Give a worker one more mark."""
        self.marks.setdefault(worker, []).append(mark)


def clean_name(name: str) -> str:
    """Trim an id or a label, and compose its accents, which macOS stores apart."""
    return unicodedata.normalize("NFC", name).strip()


def titled(doc: str, title: str, abstract: str) -> Document:
    """Make a document of a title, one space and an abstract, as PubTator does."""
    if not (title and abstract):
        text, kind = (title, "title") if title else (abstract, "abstract")
        return Document(doc, text, (Passage(0, len(text), kind),) if text else ())
    text = f"{title} {abstract}"
    passages = Passage(0, len(title), "title"), Passage(len(title) + 1, len(text), "abstract")
    return Document(doc, text, passages)


def join_fragments(
    fragments: Sequence[tuple[int, int]], text: str, line: int | None, warnings: WarningCounts
) -> tuple[int, int]:
    """Return one span over a mention's pieces, and count it if words lie between them."""
    ordered = sorted(fragments)
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(ordered)):
        warnings.add("Discontinuous mentions taken from their first start to their last end", line)
    return ordered[0][0], max(end for _, end in ordered)


def read_probability(value: str, source: StrPath, line: int | None) -> float | None:
    """Parse a span's probability, which may be empty."""
    try:
        number = float(value) if value else None
    except ValueError:
        number = -1
    if number is not None and not 0 <= number <= 1:
        problem = f"The probability {value[:40]!r} is not a number from 0 to 1."
        raise InputError(problem, "Mend it, or leave it empty.", source=source, line=line)
    return number
