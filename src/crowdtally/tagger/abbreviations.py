"""Abbreviations that a text defines, as in "Prader-Willi syndrome (PWS)".

The long form is found as Schwartz and Hearst (2003) find it: by matching the short form's
letters from right to left.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Ints
from crowdtally.tagger.batch import TokenBatch

_BRACKETED = re.compile(r"[(\[]\s?(\w[\w\-/+ ]{0,9}?\w)\s?[)\];,]")
_CLAUSE_END = re.compile(r"[.;:!?]\s|[()\[\]]")
_WORD = re.compile(r"[^\W_]+")
MOST_DEFINITIONS = 300  # In one document, so that the time stays linear in its length.
_REACH = 150  # The most characters that a long form can have.


class ShortFormUses(NamedTuple):
    """Each use of a defined short form, and its long form, as token positions of shape (uses,)."""

    start: Ints
    end: Ints
    long_start: Ints
    long_end: Ints


def find_uses(batch: TokenBatch) -> ShortFormUses:
    """Find the short forms that each text defines, wherever it uses them, plurals included."""
    uses = []
    for doc, text in enumerate(batch.texts):
        defined: dict[str, tuple[int, int]] = {}
        for short, long_form in islice(find_definitions(text), MOST_DEFINITIONS):
            defined.setdefault(short.removesuffix("s"), long_form)
        if not defined:
            continue
        shorts = "|".join(map(re.escape, sorted(defined, key=len, reverse=True)))
        for use in re.finditer(rf"(?<!\w)({shorts})s?(?!\w)", text):
            uses.append((doc, *use.span(), *defined[use[1]]))
    docs, start, end, long_start, long_end = np.array(uses, dtype=np.int64).reshape(-1, 5).T
    return ShortFormUses(*batch.locate(docs, start, end), *batch.locate(docs, long_start, long_end))


def find_definitions(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each short form in brackets that the words before it spell out, and their offsets."""
    for match in _BRACKETED.finditer(text):
        short = match[1]
        if not any(c.isalpha() and c.isupper() for c in short) or short.count(" ") > 1:
            continue
        clause = _CLAUSE_END.split(text[max(0, match.start() - _REACH) : match.start()])[-1]
        offset, clause = match.start() - len(clause), clause.rstrip()
        words = [word.start() for word in _WORD.finditer(clause)]
        words = words[-min(len(short) + 5, 2 * len(short)) :]
        start = _long_form_start(short, clause, words)
        if start is not None and len(clause) - start > len(short):
            yield short, (offset + start, offset + len(clause))


def _long_form_start(short: str, clause: str, words: list[int]) -> int | None:
    """Which of `words` begins the spelling: by initials, any letters, or shuffled initials."""
    first, *rest = letters = [letter.lower() for letter in short if letter.isalpha()]
    last = words[-len(letters) :]
    initials = [clause[start].lower() for start in last]
    if initials == letters:
        return last[0]
    for start in reversed(words):
        following = iter(clause[start + 1 :].lower())
        if clause[start].lower() == first and all(letter in following for letter in rest):
            return start
    return last[0] if sorted(initials) == sorted(letters) else None
