"""From quotes to offsets, and back.

Quotes are matched token by token. So `ALL` is not found in `ALLERGY`, and a line break in the text
matches a space in the quote. Case matters, since `ALL` is not `all`.
"""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crowdtally.data.documents import Span
from crowdtally.data.tokens import tokenize, touched
from crowdtally.machines.forms.form import Unfit, excerpt

_AS_TYPED = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------", "\u00ad")
_FAULTS_TOLD = 5


class Quote(NamedTuple):
    """Words to mark wherever they stand, or only where they follow `before` and lead to `after`."""

    words: str
    label: str
    before: str = ""
    after: str = ""


class _Mark(NamedTuple):
    """A span of tokens. It is `pinned` if a quote named its place."""

    first: int
    end: int
    label: str
    pinned: bool


class QuotedText:
    """A text in which quotes can be looked up."""

    def __init__(self, text: str) -> None:
        self._text, self._bounds, self._words = text, tokenize(text), _words(text)
        self._starts = defaultdict(list)
        for place, word in enumerate(self._words):
            self._starts[word].append(place)

    def find(self, quotes: Iterable[Quote]) -> list[Span]:
        """The spans that quotes stand for, in order.

        Raises:
            Unfit: A quote is not in the text, or it is unclear which label a place has.
        """
        marks, faults = set(), []
        for quote in dict.fromkeys(quotes):
            words, before, after = map(_words, (quote.words, quote.before, quote.after))
            if not (places := self._places(before, words, after)):
                faults.append(self._why_absent(quote))
            pinned = bool(before or after)
            marks |= {_Mark(at, at + len(words), quote.label, pinned) for at in places}
        if faults:
            raise Unfit(" ".join(faults[:_FAULTS_TOLD]))
        return [Span(*self._offsets(m.first, m.end), m.label) for m in self._outermost(marks)]

    def quote(self, spans: Iterable[Span]) -> list[Quote]:
        """The inverse of `find`. A quote names its place only where it would mark too much."""
        ordered = sorted(set(spans))
        starts, ends = np.array([span[:2] for span in ordered], np.int64).reshape(-1, 2).T
        firsts, afters = (edge.tolist() for edge in touched(self._bounds, starts, ends))
        marks = [
            _Mark(first, end, span.label, True)
            for first, end, span in zip(firsts, afters, ordered, strict=True)
            if first < end
        ]
        alike = defaultdict(list)
        for mark in marks:
            alike[self._words[mark.first : mark.end]].append(mark)
        quotes = []
        for words, own in alike.items():
            others = [mark for mark in marks if mark not in own]
            places = self._places((), words, ())
            loose = [_Mark(at, at + len(words), own[0].label, False) for at in places]
            reached = [
                m._replace(pinned=True) for m in self._outermost(loose + others) if not m.pinned
            ]
            if reached == own:
                quotes.append(Quote(self._stretch(own[0].first, own[0].end), own[0].label))
            else:
                quotes += map(self._pinned, own)
        return quotes

    def _places(
        self, before: Sequence[str], words: Sequence[str], after: Sequence[str]
    ) -> list[int]:
        whole = (*before, *words, *after)
        starts = self._starts.get(whole[0], ()) if words else ()
        return [at + len(before) for at in starts if self._words[at : at + len(whole)] == whole]

    def _outermost(self, marks: Iterable[_Mark]) -> Iterator[_Mark]:
        """Leave out each mark that is not pinned, and lies within a longer or a pinned one."""
        reach, last = 0, None
        for mark in sorted(marks, key=lambda m: (m.first, -m.end, not m.pinned, m.label)):
            if last and last[:2] == mark[:2] and not last.pinned:
                words = excerpt(self._stretch(mark.first, mark.end))
                raise Unfit(f'{words} has two labels. Say which is where, by "before" and "after".')
            if mark.pinned or mark.end > reach:
                reach, last = max(reach, mark.end), mark
                yield mark

    def _pinned(self, mark: _Mark) -> Quote:
        """A quote with just enough around it to stand for one place."""
        first, end, words = mark.first, mark.end, self._words
        for width in itertools.count(2):
            low, high = max(first - width, 0), min(end + width, len(words))
            if self._places(words[low:first], words[first:end], words[end:high]) == [first]:
                break
        before, after = self._stretch(low, first), self._stretch(end, high)
        return Quote(self._stretch(first, end), mark.label, before, after)

    def _why_absent(self, quote: Quote) -> str:
        words = excerpt(quote.words)
        if self._places((), _words(quote.words), ()):
            around = f"{excerpt(quote.before)} and {excerpt(quote.after)}"
            return f"{words} does not stand between {around} in the text."
        if quote.words.strip() and quote.words in self._text:
            return f"{words} is only part of a longer word. Quote whole words."
        return f"{words} is not in the text. Copy it letter for letter, or leave it out."

    def _offsets(self, first: int, end: int) -> tuple[int, int]:
        return int(self._bounds[first, 0]), int(self._bounds[end - 1, 1])

    def _stretch(self, first: int, end: int) -> str:
        return self._text[slice(*self._offsets(first, end))] if first < end else ""


def _words(text: str) -> tuple[str, ...]:
    """Tokens, without the differences of typography that a model would not copy."""
    tokens = (text[start:end] for start, end in tokenize(text).tolist())
    return tuple(unicodedata.normalize("NFKC", token).translate(_AS_TYPED) for token in tokens)
