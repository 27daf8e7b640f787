"""The documents that the tagger reads together, with what their words look like."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.maths.arrays import Ints
from crowdtally.tagger.words import TRAITS, Keys, WordHashes, combine, describe


class TokenBatch(TokenizedTexts):
    """Tokenised texts, and the hashes of their words and phrases."""

    line_end: ClassVar = re.compile("[\r\n]")  # Saved taggers learned a lone return as one.

    @cached_property
    def described(self) -> list[WordHashes]:
        """The hashes of each word in the vocabulary."""
        return [describe(word) for word in self.vocabulary]

    @cached_property
    def traits(self) -> dict[str, Keys]:
        """For each name in `words.TRAITS`, hashes with shape (tokens,)."""
        table = np.array([word.traits for word in self.described], np.uint64)
        return dict(zip(TRAITS, table.reshape(-1, len(TRAITS)).T.take(self.words, 1), strict=True))

    def beside(self, values: Ints, step: int) -> Ints:
        """Give each token the value of the one `step` places on, or zero beyond its text."""
        moved = np.roll(values, -step)
        crossing = self.bounds[:, None] + (np.arange(-step, 0) if step > 0 else np.arange(-step))
        moved[crossing[(crossing >= 0) & (crossing < self.n_tokens)]] = 0
        return moved

    def phrases(self, values: Keys, longest: int) -> Iterator[tuple[int, Ints, Keys]]:
        """For each length, yield it, every start of so many tokens in one text, and their hash."""
        start, keys = np.arange(self.n_tokens), np.zeros(self.n_tokens, dtype=np.uint64)
        for length in range(1, longest + 1):
            fits = start + length <= self.bounds[self.doc[start] + 1]
            start = start[fits]
            keys = combine(keys[fits], values[start + length - 1])
            yield length, start, keys
