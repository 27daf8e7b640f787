"""The evidence about each token, hashed into buckets.

Saved taggers hold a weight for each bucket, so a change here needs a new format version.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Bools, Ints
from crowdtally.maths.chain import span_tokens
from crowdtally.tagger.abbreviations import ShortFormUses
from crowdtally.tagger.batch import Keys, TokenBatch, combine
from crowdtally.tagger.dictionary import Dictionary

BUCKET_BITS = 24

_Template = tuple[Ints | Bools, ...]
"""Arrays of shape (tokens,). Each combination of their values is one feature."""

_NEIGHBOURS = {
    1: ("stem", "shape", "first4", "last3", "last2"),
    2: ("stem", "outline", "last3"),
    3: ("stem",),
}
_OPENING = 15  # Tokens that count as a document's title or lead.


class Features(NamedTuple):
    """Each token's features. Those of a word's spelling are listed once for each distinct word.

    Attributes:
        context: One feature from each template, with shape (tokens, templates).
        word: Each token's distinct word, with shape (tokens,).
        pieces: The spelling features of the distinct words, end to end.
        piece_bounds: Where each word's begin, with shape (words + 1,).
    """

    context: Ints
    word: Ints
    pieces: Ints
    piece_bounds: Ints

    def buckets(self) -> Ints:
        """The distinct features, sorted."""
        used = np.zeros(1 << BUCKET_BITS, dtype=np.bool_)
        used[self.context] = used[self.pieces] = True
        return np.flatnonzero(used).astype(np.int32)

    def renumbered(self, rows: Ints) -> "Features":
        """Replace each bucket by its row in a table of weights."""
        return self._replace(context=rows[self.context], pieces=rows[self.pieces])


def row_numbers(buckets: Ints) -> Ints:
    """Map `buckets` to the rows 1, 2, … of a table of weights, and all others to row 0."""
    rows = np.zeros(1 << BUCKET_BITS, dtype=np.int32)
    rows[buckets] = np.arange(1, len(buckets) + 1)
    return rows


def extract_features(batch: TokenBatch, uses: ShortFormUses, dictionary: Dictionary) -> Features:
    """Describe every token of a batch."""
    groups = [_word_and_neighbours(batch), _document(batch), _abbreviations(batch, uses)]
    if len(dictionary.keys):
        groups.append(_terms(batch, uses, dictionary))
    columns = [
        _bucket(combine(group, number, *template))
        for group, templates in enumerate(groups)
        for number, template in enumerate(templates)
    ]
    context = np.ascontiguousarray(np.stack(columns).T)
    pieces = np.fromiter(chain.from_iterable(word.pieces for word in batch.described), np.uint64)
    piece_bounds = np.cumsum([0, *(len(word.pieces) for word in batch.described)])
    return Features(context, batch.words, _bucket(combine(pieces)), piece_bounds)


def _word_and_neighbours(batch: TokenBatch) -> Iterator[_Template]:
    def at(name: str, step: int = 0) -> Ints:
        return batch.beside(batch.traits[name], step) if step else batch.traits[name]

    yield (np.zeros_like(batch.words),)
    for name in ("word", "lower", "stem", "shape", "outline", "last1"):
        yield (at(name),)
    yield at("outline", -1), at("outline"), at("outline", 1)
    yield batch.gaps, at("outline"), batch.beside(batch.gaps, 1)
    for side in (-1, 1):
        for distance, names in _NEIGHBOURS.items():
            for name in names:
                yield (at(name, side * distance),)
        yield at("stem"), at("stem", side)
        yield at("stem"), at("outline", side)
        yield at("outline"), at("stem", side)
        yield at("last2"), at("last2", side)
        yield at("stem", side), at("stem", 2 * side)


def _document(batch: TokenBatch) -> Iterator[_Template]:
    """How the document uses the word elsewhere, and above all where it first uses it."""
    stem, outline = batch.traits["stem"], batch.traits["outline"]
    _, first, same, count = np.unique(
        combine(batch.doc, stem), return_index=True, return_inverse=True, return_counts=True
    )
    first, offset = first[same], batch.bounds[batch.doc]
    capital = np.array([word[0].isupper() for word in batch.vocabulary], bool)[batch.words]
    yield outline, np.minimum(count[same], 4), first - offset < _OPENING
    yield outline, np.bincount(same, ~capital)[same] > 0
    yield (np.frexp(np.arange(batch.n_tokens) - offset + 1)[1],)
    for side in (-1, 1):
        yield (batch.beside(stem, side)[first] * capital,)
        yield (batch.beside(outline, side)[first] * capital,)


def _abbreviations(batch: TokenBatch, uses: ShortFormUses) -> Iterator[_Template]:
    """A short form borrows the words of its long form, and a long form shows its extent."""
    short = _Stretches(batch.n_tokens, uses.start, uses.end)
    long = _Stretches(batch.n_tokens, uses.long_start, uses.long_end)
    stem, head = batch.traits["stem"], uses.long_end - 1
    yield (short.place,)
    yield (long.place,)
    yield short.place, short.spread(stem[head])
    yield short.place, short.spread(batch.traits["last3"][head])
    yield short.place, short.spread(stem[uses.long_start])
    yield long.place, long.spread(stem[head])


def _terms(batch: TokenBatch, uses: ShortFormUses, dictionary: Dictionary) -> Iterator[_Template]:
    found = dictionary.look_up(batch)
    terms = _Stretches(batch.n_tokens, found.start, found.end)
    match = terms.place + 5 * terms.spread(found.label)
    short = _Stretches(batch.n_tokens, uses.start, uses.end)
    yield (match,)
    yield match, batch.traits["outline"]
    yield match, batch.beside(match, -1)
    yield match, batch.beside(match, 1)
    yield short.place, short.spread(match[uses.long_end - 1])


class _Stretches:
    """Runs of tokens. `place` is 0 outside, then 1 to 4 for inside, first, last and alone."""

    def __init__(self, n_tokens: int, start: Ints, end: Ints) -> None:
        self._run, self._token = span_tokens(start, end)
        first = self._token == start[self._run]
        last = self._token == end[self._run] - 1
        self.place = np.zeros(n_tokens, dtype=np.uint64)
        self.place[self._token] = 1 + first + 2 * last

    def spread(self, values: Ints) -> Keys:
        """Give each run's value to its tokens, and zero to all others."""
        spread = np.zeros_like(self.place)
        spread[self._token] = values[self._run]
        return spread


def _bucket(keys: Keys) -> Ints:
    return (keys >> np.uint64(64 - BUCKET_BITS)).astype(np.int32)
