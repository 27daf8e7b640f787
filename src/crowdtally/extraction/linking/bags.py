"""Texts as sparse matrices of their terms and trigrams."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from crowdtally.extraction.linking.words import terms_of, trigrams_of, usual_form, words_of
from crowdtally.maths.arrays import Floats


class Bags:
    """What each of some texts holds. Every matrix is in CSR form, with a row for each text.

    Attributes:
        terms: Which stems and roots.
        trigrams: Which runs of three letters.
        keys: Two columns for each text, which it shares with the texts that have the same
            words in any order, and with those that have the same letters however spaced.
        term_list: The term of each column of `terms`.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        forms: dict[str, str] = {}
        spelled = [
            " ".join([forms.get(w) or forms.setdefault(w, usual_form(w)) for w in words_of(text)])
            for text in texts
        ]
        words, word_list = bag(text.split() for text in spelled)
        by_word, self.term_list = bag(map(terms_of, word_list))
        self.terms = present(words @ by_word)
        self.trigrams = present(words @ bag(map(trigrams_of, word_list))[0])
        self.keys = bag(map(_keys, spelled, texts))[0]


def _keys(spelled: str, text: str) -> tuple[str, str]:
    if not spelled:  # It has no letters or digits.
        return f" {text}", text
    return " " + " ".join(sorted(spelled.split())), spelled.replace(" ", "")


def bag(rows: Iterable[Iterable[str]]) -> tuple[Any, list[str]]:
    """A matrix with a 1 for each string in each row, and the sorted strings of its columns."""
    numbers: dict[str, int] = {}
    columns, starts = array("i"), array("i", [0])
    for row in rows:
        columns.extend([numbers.setdefault(each, len(numbers)) for each in row])
        starts.append(len(columns))
    strings = sorted(numbers)
    ranks = np.argsort(np.fromiter(map(numbers.__getitem__, strings), int, len(strings)))
    entries = np.ones(len(columns), np.float32), ranks.astype(np.int32)[columns], np.array(starts)
    return present(sparse.csr_array(entries, shape=(len(starts) - 1, len(strings)))), strings


def present(matrix: Any) -> Any:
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
