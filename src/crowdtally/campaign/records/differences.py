"""Marking the words in which two records differ."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from crowdtally.data.folding import folded
from crowdtally.store.database import Row

_MOST_WORDS = 700
"""No more of a field is compared or shown, since the comparison's time grows with its square."""

_ORDER = (
    "title",
    "authors",
    "journal",
    "year",
    "volume",
    "issue",
    "pages",
    "doi",
    "pmid",
    "abstract",
)
_ABBREVIATED = ("authors", "journal")
_LINKING = ("and", "of", "the", "for", "in")

Pieces = list[tuple[str, bool]]
"""A text in parts, each with whether it differs."""


class FieldPair(NamedTuple):
    """One field of two records."""

    name: str
    first: Pieces
    second: Pieces


def compare(first: Row, second: Row) -> list[FieldPair]:
    """Each field that either record has. Case, accents, punctuation and gaps are no difference."""
    values = ((name, getattr(first, name), getattr(second, name)) for name in _ORDER)
    return [
        FieldPair(name, *marked(one, other, abbreviated=name in _ABBREVIATED))
        for name, one, other in values
        if one or other
    ]


def marked(one: str, other: str, *, abbreviated: bool = False) -> tuple[Pieces, Pieces]:
    """Both texts, with the words marked that the other lacks, or if `abbreviated` in any form."""
    sides = [re.split(r"([^\W_]+)", text, maxsplit=_MOST_WORDS) for text in (one, other)]
    words = [[folded(word) for word in parts[1::2]] for parts in sides]
    changes = SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes()
    changes = [change for change in changes if change[0] != "equal" and one and other]
    if abbreviated:
        changes = [c for c in changes if _differ(words[0][c[1] : c[2]], words[1][c[3] : c[4]])]
    return (
        _pieces(sides[0], [(start, end) for _, start, end, _, _ in changes]),
        _pieces(sides[1], [(start, end) for _, _, _, start, end in changes]),
    )


def _differ(one: list[str], other: list[str]) -> bool:
    """Whether two runs of words differ by more than an initial or a short form does."""
    one, other = ([word for word in run if word not in _LINKING] for run in (one, other))
    agree = (a.startswith(b) or b.startswith(a) for a, b in zip(one, other, strict=False))
    return len(one) != len(other) or not all(agree)


def _pieces(parts: list[str], runs: list[tuple[int, int]]) -> Pieces:
    """`parts` has the words at its odd places, and each run is a range of words."""
    if len(parts) > 2 * _MOST_WORDS:
        parts = [*parts[:-1], " …"]
    pieces, done = [], 0
    for start, end in (run for run in runs if run[0] < run[1]):
        pieces.append(("".join(parts[done : 2 * start + 1]), False))
        pieces.append(("".join(parts[2 * start + 1 : 2 * end]), True))
        done = 2 * end
    return [piece for piece in (*pieces, ("".join(parts[done:]), False)) if piece[0]]
