"""The part of a document that a question shows: some of its sentences, with marks in them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from crowdtally.data.documents import Document, Span
from crowdtally.data.inline_marks import with_marks

LONGEST_EXCERPT = 6000
"""In characters, which is more than nearly any abstract has."""
GAP = " […] "

_LONGEST_SENTENCE = 1000
_END = re.compile(
    r"""(?<!\bvs)(?<!\bal)(?<!\bFig)(?<!\bNo)(?<!\bDr)(?<!\bSt)(?<!\be\.g)(?<!\bi\.e)
        [.!?] ["'”’)\]]* \s+ (?=\S)
        | [。！？] \s* | \n \s* \n \s*""",
    re.VERBOSE,
)


class Sentences:
    """A document's sentences, numbered from 0. None ends inside one of `spans`."""

    def __init__(self, document: Document, spans: Iterable[Span]) -> None:
        self._text = text = document.text
        self._passages = {passage.start for passage in document.passages}
        ends = (end.end() for end in _END.finditer(text))
        starts = {0, *self._passages, *(at for at in ends if not text[at : at + 1].islower())}
        cuts = _with_more_cuts(text, sorted(starts | {len(text)}))
        self._edges = list(_outside(cuts, sorted(span[:2] for span in spans)))
        self.title = [0] * any(kind == "title" for _, _, kind in document.passages[:1])

    def __len__(self) -> int:
        return len(self._edges) - 1

    def at(self, offset: int) -> int:
        """The sentence that holds a character."""
        return bisect_right(self._edges, offset) - 1

    def excerpt(self, wanted: Iterable[int], spans: Sequence[Span]) -> str:
        """As many of the `wanted` sentences as fit, in the document's order, with their marks."""
        chosen: list[int] = []
        room = LONGEST_EXCERPT
        for number in dict.fromkeys(wanted):
            room -= self._edges[number + 1] - self._edges[number]
            if room < 0 and len(chosen) > 1:
                break
            chosen.append(number)
        marks = sorted(spans, key=lambda span: span[:3])
        runs = groupby(enumerate(sorted(chosen)), lambda pair: pair[1] - pair[0])
        texts = ("".join(self._marked(number, marks) for _, number in run) for _, run in runs)
        return GAP.join(text.strip(" ") for text in texts).replace("\n ", "\n").strip()

    def _marked(self, number: int, marks: Sequence[Span]) -> str:
        start, end = self._edges[number : number + 2]
        first, stop = (bisect_left(marks, at, key=lambda span: span.start) for at in (start, end))
        own = [Span(span.start - start, span.end - start, span.label) for span in marks[first:stop]]
        text = with_marks(self._text[start:end], own)
        return text.rstrip() + "\n" if end in self._passages else text


def _with_more_cuts(text: str, cuts: Sequence[int]) -> Iterator[int]:
    """Text that runs on without a full stop is cut between words."""
    for start, end in pairwise(cuts):
        yield start
        while end - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            yield (start := text.rfind(" ", limit - _LONGEST_SENTENCE // 2, limit) + 1 or limit)
    yield cuts[-1]


def _outside(cuts: Iterable[int], spans: Sequence[tuple[int, int]]) -> Iterator[int]:
    reached = [0, *accumulate((end for _, end in spans), max)]
    return (cut for cut in cuts if reached[bisect_left(spans, (cut, 0))] <= cut)
