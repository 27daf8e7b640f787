"""Many texts as one flat array of tokens, which is how the span models and the tagger read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import ClassVar, Self

import numpy as np

from crowdtally.data.tokens import Ints, tokenize, touched


@dataclass(frozen=True)
class TokenizedTexts:
    """The tokens of many documents, end to end.

    Attributes:
        texts: The documents' text, or nothing if it was not given.
        tokens: Each token's offsets in its own document, with shape (tokens, 2).
        lengths: How many tokens each document has.
        words: Each token's place in `vocabulary`.
        gaps: What stands before each token: 0 for nothing, 1 for space, 2 for a new line.
    """

    texts: tuple[str, ...]
    tokens: Ints
    lengths: Ints
    words: Ints
    gaps: Ints
    vocabulary: tuple[str, ...]

    line_end: ClassVar = re.compile("\n")

    @classmethod
    def read(cls, texts: Sequence[str]) -> Self:
        """Tokenise each text."""
        codes: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, words, gaps = [], [], []
        for text in texts:
            own = tokenize(text)
            start, end = own.T
            spellings = map(text.__getitem__, map(slice, start.tolist(), end.tolist()))
            words.append(np.fromiter(map(codes.__getitem__, spellings), np.int32, len(own)))
            gap = np.zeros(len(own), dtype=np.int8)
            gap[1:] = start[1:] > end[:-1]
            lines = np.searchsorted(start, [0, *map(re.Match.end, cls.line_end.finditer(text))])
            gap[lines[lines < len(own)]] = 2
            tokens.append(own)
            gaps.append(gap)
        lengths = np.array([len(own) for own in tokens])
        arrays = np.vstack(tokens), lengths, np.hstack(words), np.hstack(gaps)
        return cls(tuple(texts), *arrays, tuple(codes))

    @property
    def n_tokens(self) -> int:
        return len(self.words)

    @cached_property
    def bounds(self) -> Ints:
        """Where each document's tokens begin, and then the number of tokens."""
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def doc(self) -> Ints:
        """Each token's document."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def locate(self, doc: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Snap stretches of documents to tokens: each one's first, and the one after its last."""
        if not len(doc):
            return start, end
        shift = doc.astype(np.int64) << 32
        shifted = np.add(self.tokens, self.doc[:, None].astype(np.int64) << 32, order="F")
        return touched(shifted, shift + start, shift + end)

    def offsets(self, first: Ints, after: Ints) -> tuple[Ints, Ints]:
        """Where stretches of whole tokens start and end in their documents."""
        return self.tokens[first, 0], self.tokens[after - 1, 1]
