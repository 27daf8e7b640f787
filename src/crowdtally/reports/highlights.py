"""Text as pages show it: cut into pieces at the ends of its highlights."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

LABEL_STYLES = 8
"""How many pairs of colour and underline the style sheet has."""

TOUCHING = "touching"
"""The CSS class that sets a piece apart where one highlight ends and another begins."""


class Readable(Protocol):
    """A step, feedback or item with text. A passage is its start, end and name."""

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


def paragraphs(item: Readable, highlights: Sequence[Highlight]) -> list[tuple[str, list[Piece]]]:
    """Cut a text into its named passages, and these at the ends of the highlights."""
    names = {0: ""} | {start: name for start, _, name in item.passages}
    edges = sorted({*names, len(item.text), *(edge for h in highlights for edge in h[:2])})
    over: list[list[Highlight]] = [[] for _ in edges]
    for highlight in highlights:
        for index in range(bisect_left(edges, highlight.start), bisect_left(edges, highlight.end)):
            over[index].append(highlight)
    seams = {h.start for h in highlights} & {h.end for h in highlights}
    result: list[tuple[str, list[Piece]]] = []
    for (start, end), above in zip(pairwise(edges), over, strict=False):
        if start in names:
            result.append((names[start], []))
        styles = " ".join(dict.fromkeys(highlight.style for highlight in above))
        if start in seams:
            styles += f" {TOUCHING}"
        ending = [highlight for highlight in above if highlight.end == end]
        result[-1][1].append(Piece(item.text[start:end], styles, ending))
    return result
