"""The distinct mentions of a document: its spans, grouped by what they say."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crowdtally.data.documents import Document, Span
from crowdtally.data.folding import folded_words
from crowdtally.extraction.linking.words import NUMBERS
from crowdtally.tagger.abbreviations import MOST_DEFINITIONS, find_definitions

_SYMBOL_LETTERS = 3
_NESTING = 2  # A long form may hold a short form, as in "attenuated FAP (AFAP)".
_NUMBER = re.compile(r"[0-9]+")
_OPENING_NUMBER = re.compile(r"[0-9]+-?")
_JOINED = re.compile(r" (and|or) |/")
_ALONE = re.compile(r"\s*[(\[][^,;]{1,14}?[)\]]")

_Offsets = tuple[int, int]


class DistinctMention(NamedTuple):
    """The spans of one document that say the same thing.

    Attributes:
        doc: The document's id.
        spans: The spans, in the order of the text.
        name: Their words, with the document's abbreviations spelled out.
        definition: The offsets of the long form of an abbreviation in them, if there is one.
    """

    doc: str
    spans: tuple[Span, ...]
    name: str
    definition: tuple[int, int] | None


def distinct_mentions(document: Document, spans: Sequence[Span]) -> list[DistinctMention]:
    """Group spans that have one label and the same words, in order of first appearance."""
    abbreviations = _Abbreviations(document.text)
    groups: dict[tuple[str, str], list[tuple[Span, str, _Offsets | None]]] = {}
    for span in sorted(spans, key=lambda span: span[:4]):
        name, definition = abbreviations.spell_out(span.start, span.end)
        name = " ".join(name.split())
        groups.setdefault((span.label, _key(name)), []).append((span, name, definition))
    mentions = []
    for group in groups.values():
        own, names, definitions = zip(*group, strict=True)
        definition = next(filter(None, definitions), None)
        mentions.append(DistinctMention(document.id, own, names[0], definition))
    return mentions


def _key(name: str) -> str:
    """A name without its case, unless it is a symbol: `CO` is not `Co`, nor `BRCA1` `Brca1`."""
    has_number = name.isalnum() and not name.isalpha()
    if len(name) > _SYMBOL_LETTERS and not has_number:
        return name.casefold()
    return name if len(name) < _SYMBOL_LETTERS else name[0].lower() + name[1:]


def _sure_definitions(text: str) -> Iterator[tuple[str, _Offsets]]:
    """The definitions whose long form says all that the short form does, and no more."""
    for short, (start, end) in find_definitions(text):
        if (opening := _OPENING_NUMBER.match(short)) and text.endswith(opening[0], 0, start):
            start -= len(opening[0])  # As in "5-fluorouracil (5-FU)".
        long_form = text[start:end]
        numbers = [*_NUMBER.findall(long_form), *map(NUMBERS.get, folded_words(long_form))]
        has_numbers = set(_NUMBER.findall(short)) <= set(numbers)  # "C9" is not "complement".
        # In "Duchenne or Becker dystrophy (DMD, BMD)", neither stands for the whole.
        is_shared = _JOINED.search(long_form) and not _ALONE.match(text, end)
        if has_numbers and not is_shared:
            yield short, (start, end)


class _Abbreviations:
    """The short forms that a text defines. One that is defined twice has its latest meaning."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.long_forms: dict[str, list[_Offsets]] = {}
        for short, long_form in islice(_sure_definitions(text), MOST_DEFINITIONS):
            singular = short.removesuffix("s") if len(short) > 2 else short
            self.long_forms.setdefault(singular, []).append(long_form)
        shorts = "|".join(map(re.escape, sorted(self.long_forms, key=len, reverse=True)))
        # The "HT" of "5-HT" is no use of a short form.
        self.uses = re.compile(rf"(?<!\w)(?<!\d-)({shorts})s?(?!\w)") if shorts else None

    def spell_out(self, start: int, end: int, depth: int = 0) -> tuple[str, _Offsets | None]:
        """A stretch of the text with its short forms replaced, and the first long form used."""
        words = self.text[start:end]
        if self.uses is None or depth == _NESTING:
            return words, None
        parts, done, used = [], 0, None
        for use in self.uses.finditer(words):
            first, last = long_form = self._meaning(use[1], start + use.start())
            before = words[done : use.start()]
            if first <= start + use.start() < last:
                continue
            if start < last <= start + use.start() and before.rstrip().endswith(("(", "[")):
                # The stretch holds the definition itself, which need not be said twice.
                closed = words[use.end() : use.end() + 1] in (")", "]")
                parts.append(before.rstrip()[:-1].rstrip())
                done = use.end() + closed
            else:
                parts += [before, self.spell_out(first, last, depth + 1)[0]]
                done, used = use.end(), used or long_form
        return "".join([*parts, words[done:]]), used

    def _meaning(self, short: str, position: int) -> _Offsets:
        long_forms = self.long_forms[short]
        return long_forms[max(bisect_right(long_forms, (position, position)) - 1, 0)]
