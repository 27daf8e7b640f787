"""Documents as pages show them: tokens for the highlighter, and pieces for finished marks."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from crowdtally.campaign.work.steps import Feedback, Mark, SharedMark
from crowdtally.data.tokens import tokenize

LABEL_STYLES = 8
"""How many pairs of colour and underline the style sheet has."""


class Readable(Protocol):
    """A step, feedback or item with text. A passage is its start, end and kind."""

    @property
    def text(self) -> str: ...
    @property
    def passages(self) -> Sequence[tuple[int, int, str]]: ...


class Highlight(NamedTuple):
    """A stretch to show with a CSS class, and a short note after it."""

    start: int
    end: int
    style: str
    note: str = ""


class Piece(NamedTuple):
    """Text that lies under the same highlights, and those of them that end with it."""

    text: str
    styles: str
    ending: list[Highlight]


def label_style(label: str | None, labels: Sequence[str]) -> str:
    """The CSS class of a label's marks."""
    return f"label-{labels.index(label) % LABEL_STYLES if label in labels else 0}"


def editable(item: Readable, labels: Sequence[str], marks: Iterable[Mark]) -> dict[str, Any]:
    """All that the highlighter's script is told about a document."""
    return {
        "text": item.text,
        "tokens": tokenize(item.text).tolist(),
        "passages": item.passages,
        "labels": labels,
        "marks": [{"start": mark.start, "end": mark.end, "label": mark.label} for mark in marks],
    }


def labelled(marks: Iterable[Mark], labels: Sequence[str]) -> list[Highlight]:
    """Marks in their labels' styles, named where there are several labels."""
    return [
        Highlight(m.start, m.end, label_style(m.label, labels), m.label if labels[1:] else "")
        for m in marks
    ]


def graded(feedback: Feedback) -> list[Highlight]:
    """What was right, missed and wrong."""
    verdicts = (
        (feedback.right, "right", "✓ right"),
        (feedback.missed, "missed", "+ missed"),
        (feedback.wrong, "wrong", "✗ wrong"),
    )
    return [Highlight(m.start, m.end, style, note) for ms, style, note in verdicts for m in ms]


def shared(marks: Iterable[SharedMark], readers: int, own: Iterable[Mark] = ()) -> list[Highlight]:
    """A crowd's marks, shaded by the share of its readers who made each, under one's own."""
    shades = ("few", "some", "most")
    return [Highlight(mark.start, mark.end, "own") for mark in own] + [
        Highlight(m.start, m.end, shades[min(3 * m.count // readers, 2)], f"{m.count}/{readers}")
        for m in marks
    ]


def paragraphs(item: Readable, highlights: Sequence[Highlight]) -> list[tuple[str, list[Piece]]]:
    """Cut a text into passages of each kind, and these at the ends of the highlights."""
    kinds = {0: ""} | {start: kind for start, _, kind in item.passages}
    edges = sorted({*kinds, len(item.text), *(edge for h in highlights for edge in h[:2])})
    over: list[list[Highlight]] = [[] for _ in edges]
    for highlight in highlights:
        for index in range(bisect_left(edges, highlight.start), bisect_left(edges, highlight.end)):
            over[index].append(highlight)
    result: list[tuple[str, list[Piece]]] = []
    for (start, end), above in zip(pairwise(edges), over, strict=False):
        if start in kinds:
            result.append((kinds[start], []))
        styles = " ".join(dict.fromkeys(highlight.style for highlight in above))
        ending = [highlight for highlight in above if highlight.end == end]
        result[-1][1].append(Piece(item.text[start:end], styles, ending))
    return result
