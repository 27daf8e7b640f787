"""Texts as sparse matrices of their terms and trigrams, and the weights of those."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.extraction.linking.words import MOST_CHARACTERS, split_words, terms_of, usual_forms
from crowdtally.maths.arrays import Floats, Ints


class Bags(NamedTuple):
    """What each of some texts holds. Every matrix is in CSR form, with a row for each text.

    Attributes:
        terms: Which stems and roots.
        trigrams: Which runs of three letters.
        keys: Two columns for each text, which it shares with the texts that have the same
            words in any order, and with those that have the same letters however spaced.
        term_list: The term of each column of `terms`.
    """

    terms: Any
    trigrams: Any
    keys: Any
    term_list: pl.Series


def bags_of(texts: Sequence[str]) -> Bags:
    """Take texts apart. The work on a word is done once, however many texts have it."""
    encoded = [text[:MOST_CHARACTERS].encode(errors="replace") for text in texts]
    cut = pl.Series(encoded).cast(pl.String)
    spelled = usual_forms(split_words(cut))
    words, word_list = _bag(spelled)
    by_word, term_list = _bag(pl.Series(map(terms_of, word_list), dtype=pl.List(pl.String)))
    trigrams = _present(words @ trigram_bag(word_list))
    return Bags(_present(words @ by_word), trigrams, _keys(spelled, cut), term_list)


def _keys(spelled: pl.Series, texts: pl.Series) -> Any:
    has_words = spelled.list.len() > 0  # Such as "+/-" are the same only as themselves.
    ways = spelled.list.sort().list.join(" "), spelled.list.join("")
    hashes = [way.zip_with(has_words, texts).hash() for way in ways]
    keys = [_ones(np.arange(len(texts) + 1), way.rank("dense") - 1) for way in hashes]
    return sparse.hstack(keys, format="csr")


def trigram_bag(words: pl.Series) -> Any:
    """Which runs of three characters each word has. Its two edges count as characters."""
    lengths = words.str.len_chars().to_numpy().astype(np.int64)
    starts = np.append(0, lengths.cumsum())
    word = np.repeat(np.arange(len(words)), lengths)
    offsets = pl.Series(np.arange(len(word)) - starts[word])
    return _ones(starts, _coded((" " + words + " ").gather(word).str.slice(offsets, 3))[0])


def _bag(rows: pl.Series) -> tuple[Any, pl.Series]:
    """A matrix with a 1 for each string in each list, and the sorted strings of its columns."""
    columns, strings = _coded(rows.explode(empty_as_null=False))
    return _ones(np.append(0, rows.list.len().cum_sum()), columns), strings


def _coded(strings: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each string's place among the different strings, and those in sorted order."""
    distinct = strings.unique().sort()
    return strings.cast(pl.Enum(distinct)).to_physical(), distinct


def _ones(starts: Ints, columns: pl.Series) -> Any:
    numbers = columns.to_numpy().astype(np.int32)
    entries = np.ones(len(numbers), np.float32), numbers, starts.astype(np.int32)
    return _present(sparse.csr_array(entries, (len(starts) - 1, numbers.max(initial=-1) + 1)))


def _present(matrix: Any) -> Any:
    """Set each of a matrix's entries to 1, in place."""
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def rarity(matrix: Any) -> Floats:
    """Each column's inverse document frequency."""
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.asarray(np.log1p((matrix.shape[0] + 1) / (counts + 1)), np.float32)


def weighted(matrix: Any, weights: Floats, norm: int) -> Any:
    """Give each entry its column's weight, and each row a length of 1 in norm 1 or 2."""
    lengths = (matrix @ weights**norm) ** (1 / norm)
    values = weights[matrix.indices]
    values /= np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
