"""A crowd's marks as arrays. Ids become integer codes here, once, in sorted order.

A mark is one worker's span in one reading. Several workers' marks can vote for the same span.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from crowdtally.data.documents import Corpus, Span
from crowdtally.data.suggestions import Suggestion
from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.chain import span_tokens

EXACT = ["doc", "start", "end", "label"]
"""The columns that two spans share when they are the same, character for character."""

SNAPPED = ["first", "after", "label"]
"""The columns that two spans share when they touch the same tokens."""


class CodedSpans(NamedTuple):
    """Marks or gold spans, distinct, and sorted by owner and offsets. All have shape (spans,).

    Attributes:
        owner: The reading that holds the mark or, for gold, the document.
        start, end: The offsets, untouched.
        first, after: The first token that the span touches, and the one after the last.
    """

    owner: Ints
    start: Ints
    end: Ints
    label: Ints
    first: Ints
    after: Ints

    def take(self, chosen: Ints | Bools) -> "CodedSpans":
        """Keep the spans that an index or a mask picks."""
        return CodedSpans(*(column[chosen] for column in self))

    def of_owners(self, kept: Bools) -> "CodedSpans":
        """Keep the spans of the owners that a mask picks, who are then numbered afresh."""
        spans = self.take(kept[self.owner])
        return spans._replace(owner=np.cumsum(kept)[spans.owner] - 1)


class Suggested(NamedTuple):
    """What a program had suggested for each reading, which owns its `spans`.

    Attributes:
        shown: Which readings started from their suggestion.
        withheld: Which had one, and were drawn to be made without it.
        seconds: How long each of those took, or NaN.
    """

    spans: CodedSpans
    shown: Bools
    withheld: Bools
    seconds: Floats

    @property
    def drawn(self) -> Bools:
        """Which readings had a suggestion, shown or not."""
        return self.shown | self.withheld


@dataclass(frozen=True)
class SpanTable:
    """Who read which document, and what they marked.

    Attributes:
        worker_group: Each worker's place in `groups`, where the empty name is no group.
        reading_doc, reading_worker: The readings, sorted by document and then worker.
        has_gold: Which documents have trusted spans, listed in `gold`.
    """

    docs: tuple[str, ...]
    workers: tuple[str, ...]
    labels: tuple[str, ...]
    groups: tuple[str, ...]
    worker_group: Ints
    text: TokenizedTexts
    reading_doc: Ints
    reading_worker: Ints
    marks: CodedSpans
    has_gold: Bools
    gold: CodedSpans
    suggested: Suggested

    @classmethod
    def from_corpus(
        cls,
        crowd: Corpus,
        gold: Mapping[str, Sequence[Span]] | None = None,
        groups: Mapping[str, str] | None = None,
    ) -> "SpanTable":
        """Code a corpus with at least one reading. Gold for unread documents is left out."""
        readings = sorted(crowd.readings, key=lambda reading: reading[:2])
        docs, workers = _codes({r.doc for r in readings}), _codes({r.worker for r in readings})
        trusted = [(gold or {}).get(doc, ()) for doc in docs]
        marked = [reading.spans for reading in readings]
        drawn = [crowd.suggestions.get(reading[:2]) for reading in readings]
        offered = [each.answer if each else () for each in drawn]
        labels = _codes({span.label for spans in marked + trusted + offered for span in spans})
        memberships = [(groups or {}).get(worker, "") for worker in workers]
        group_codes = _codes(set(memberships))
        reading_doc = np.array([docs[reading.doc] for reading in readings])
        if crowd.documents:
            text = TokenizedTexts.read([crowd.documents[doc].text for doc in docs])
        else:
            edges = [[edge for span in spans for edge in span[:2]] for spans in trusted]
            for doc, *both in zip(reading_doc, marked, offered, strict=True):
                edges[doc] += [edge for spans in both for span in spans for edge in span[:2]]
            text = _stand_in(edges)
        return cls(
            docs=tuple(docs),
            workers=tuple(workers),
            labels=tuple(labels),
            groups=tuple(group_codes),
            worker_group=np.array([group_codes[group] for group in memberships]),
            text=text,
            reading_doc=reading_doc,
            reading_worker=np.array([workers[reading.worker] for reading in readings]),
            marks=_coded(marked, reading_doc, labels, text),
            has_gold=np.array([doc in (gold or {}) for doc in docs]),
            gold=_coded(trusted, np.arange(len(docs)), labels, text),
            suggested=_suggested(_coded(offered, reading_doc, labels, text), drawn),
        )

    @property
    def readers(self) -> Ints:
        """How many readings each document has."""
        return np.bincount(self.reading_doc, minlength=len(self.docs))

    def by_worker(self, values: ArrayLike | None = None, of: Ints | None = None) -> NDArray[Any]:
        """Count each worker's readings, or sum a value for each. `of` lists the readings to use."""
        workers = self.reading_worker if of is None else self.reading_worker[of]
        return np.bincount(workers, values, len(self.workers))

    def mark_frame(self, marks: CodedSpans | None = None) -> pl.DataFrame:
        """List the marks, or some of them, with their documents and workers."""
        marks = self.marks if marks is None else marks
        who = {"doc": self.reading_doc[marks.owner], "worker": self.reading_worker[marks.owner]}
        return pl.DataFrame(marks._asdict() | who).cast(pl.Int64)

    def exact_votes(self) -> pl.DataFrame:
        """List each distinct span that was marked, with its `votes`."""
        return self.mark_frame().group_by(*EXACT, "first", "after").len("votes").sort(EXACT)

    def marked_tokens(self) -> tuple[Ints, Ints]:
        """Each reading and token that it marks, once even where its marks overlap."""
        marks = self.marks
        shift = marks.owner << 32
        reached = np.maximum.accumulate(np.append(0, shift + marks.after))[:-1] - shift
        mark, token = span_tokens(np.clip(reached, marks.first, marks.after), marks.after)
        return marks.owner[mark], token

    def with_readings(self, kept: Bools) -> "SpanTable":
        """Keep the readings that a mask picks. Documents and workers keep their codes."""
        spans, shown, withheld, seconds = self.suggested
        return replace(
            self,
            reading_doc=self.reading_doc[kept],
            reading_worker=self.reading_worker[kept],
            marks=self.marks.of_owners(kept),
            suggested=Suggested(spans.of_owners(kept), shown[kept], withheld[kept], seconds[kept]),
        )

    def unaided(self) -> "SpanTable":
        """Keep the readings that were shown no suggestion."""
        return self.with_readings(~self.suggested.shown)

    def with_gold(self, kept: Bools) -> "SpanTable":
        """Keep the gold of the documents that a mask picks."""
        gold = self.gold.take(kept[self.gold.owner])
        return replace(self, has_gold=self.has_gold & kept, gold=gold)


def _stand_in(edges: Sequence[Sequence[int]]) -> TokenizedTexts:
    """Stand in for missing texts, with tokens about a word long that end at marks' edges."""
    cuts = []
    for own in edges:
        end = max(own, default=0) + 1
        word = max(6, end // (100 * len(own) + 1))  # Wild offsets must not make endless tokens.
        cuts.append(np.unique([*range(0, end, word), *own, end]))
    tokens = np.vstack([np.column_stack([at[:-1], at[1:]]) for at in cuts])
    blank = np.zeros(len(tokens), dtype=np.int32)
    return TokenizedTexts((), tokens, np.array([len(at) - 1 for at in cuts]), blank, blank, ())


def _suggested(spans: CodedSpans, drawn: Sequence[Suggestion | None]) -> Suggested:
    shown = np.array([each is not None and each.shown for each in drawn])
    withheld = np.array([each is not None and not each.shown for each in drawn])
    return Suggested(spans, shown, withheld, np.array([d and d.seconds for d in drawn], float))


def _codes(names: set[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(sorted(names))}


def _coded(
    by_owner: Sequence[Sequence[Span]],
    owner_doc: Ints,
    labels: Mapping[str, int],
    text: TokenizedTexts,
) -> CodedSpans:
    rows = [
        (owner, *mark)
        for owner, spans in enumerate(by_owner)
        for mark in sorted({(span.start, span.end, labels[span.label]) for span in spans})
    ]
    owner, start, end, label = np.array(rows, dtype=np.int64).reshape(-1, 4).T.copy()
    return CodedSpans(owner, start, end, label, *text.locate(owner_doc[owner], start, end))
