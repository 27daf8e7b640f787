"""The documents that the tagger reads together, and the hashes that stand for their words.

Saved taggers hold these hashes, so a change to any of them needs a new format version.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdtally.data.tokenized import TokenizedTexts
from crowdtally.maths.arrays import Ints

Keys = NDArray[np.uint64]
"""Hashes that stand for words, phrases or features."""

TRAITS = ("word", "lower", "stem", "shape", "outline", "first4", "last3", "last2", "last1")
_LONGEST = 40  # Of a longer word, such as a DNA sequence, only the two ends are looked at.
_DIGITS = re.compile(r"\d+")
_PLURAL = re.compile(r"(?<=...)(?<![siu])s$")
_RUN = re.compile(r"(.)\1+")
_LONG_RUN = re.compile(r"(.)\1{4,}")


class WordHashes(NamedTuple):
    """A word's hashes.

    Attributes:
        traits: One for each name in `TRAITS`.
        pieces: Its runs of three and four letters, and its longer prefixes and suffixes.
    """

    traits: tuple[int, ...]
    pieces: tuple[int, ...]


class TokenBatch(TokenizedTexts):
    """Tokenised texts, and the hashes of their words and phrases."""

    line_end: ClassVar = re.compile("[\r\n]")  # Saved taggers learned a lone return as one.

    @cached_property
    def described(self) -> list[WordHashes]:
        """The hashes of each word in the vocabulary."""
        return [describe(word) for word in self.vocabulary]

    @cached_property
    def traits(self) -> dict[str, Keys]:
        """For each name in `TRAITS`, hashes with shape (tokens,)."""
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
        start = np.arange(self.n_tokens)
        keys = np.zeros(self.n_tokens, dtype=np.uint64)
        for length in range(1, longest + 1):
            fits = start + length <= self.bounds[self.doc[start] + 1]
            start = start[fits]
            keys = combine(keys[fits], values[start + length - 1])
            yield length, start, keys


@lru_cache(maxsize=100_000)
def describe(word: str) -> WordHashes:
    """Hash a word's traits and pieces."""
    if len(word) > _LONGEST:
        word = word[: _LONGEST // 2] + word[-_LONGEST // 2 :]
    word = unicodedata.normalize("NFC", word)
    lower = word.lower()
    stem = _DIGITS.sub("0", lower)
    stem = stem[:-3] + "y" if stem.endswith("ies") else _PLURAL.sub("", stem)
    categories = "".join(map(_category, word))
    shape = _LONG_RUN.sub(r"\1\1\1\1", categories)
    outline = _RUN.sub(r"\1", categories)
    traits = word, lower, stem, shape, outline, stem[:4], stem[-3:], stem[-2:], lower[-1:]
    edged = f"<{stem}>"
    pieces = [edged[i : i + n] for n in (3, 4) for i in range(len(edged) - n + 1)]
    pieces += edged[:5], edged[:6], edged[-5:], edged[-6:]
    return WordHashes(tuple(map(text_key, traits)), tuple(map(text_key, dict.fromkeys(pieces))))


def text_key(text: str) -> int:
    """Hash a string, the same way in every process."""
    return crc32(text.encode(errors="surrogatepass"))


def combine(*parts: ArrayLike) -> Keys:
    """Hash whole numbers together, element by element. The high bits are the best mixed."""
    keys = np.zeros(1, dtype=np.uint64)
    for part in parts:
        keys = (keys ^ (keys >> np.uint64(29))) + np.asarray(part).astype(np.uint64, copy=False)
        keys += np.uint64(1)
        keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def _category(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a" if character.islower() else "x"
    return "0" if character.isdigit() else character
