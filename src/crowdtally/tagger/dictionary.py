"""A list of known terms, and where they occur."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crowdtally.maths.arrays import Ints
from crowdtally.maths.chain import TokenSpans
from crowdtally.tagger.batch import Keys, TokenBatch

LONGEST_TERM = 16
"""The most tokens that a term can have."""

Term = str | tuple[str, str]
"""A term, or a term and its label."""


class Dictionary(NamedTuple):
    """Terms as hashes, which ignore case, spacing, the values of numbers and a plural's `s`.

    Attributes:
        keys: The terms' hashes, sorted, with shape (terms,).
        labels: Each term's place among the sorted names of the labels, with shape (terms,).
    """

    keys: Keys
    labels: Ints

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Dictionary":
        """Hash terms. One that is listed under several labels takes the first in sorted order."""
        pairs = sorted({(term, "") if isinstance(term, str) else term for term in terms})
        if not pairs:
            return cls(np.empty(0, dtype=np.uint64), np.empty(0, dtype=np.int64))
        labels = np.unique([label for _, label in pairs], return_inverse=True)[1]
        batch = TokenBatch.read([term for term, _ in pairs])
        lengths = batch.lengths
        keys = []
        docs = []
        for length, start, phrase in batch.phrases(batch.traits["stem"], LONGEST_TERM):
            whole = lengths[batch.doc[start]] == length
            keys.append(phrase[whole])
            docs.append(batch.doc[start[whole]])
        distinct, first = np.unique(np.concatenate(keys), return_index=True)
        return cls(distinct, labels[np.concatenate(docs)[first]])

    def look_up(self, batch: TokenBatch) -> TokenSpans:
        """Find terms that do not overlap, the longest first. A span's label is its term's."""
        matches = []
        for length, start, phrase in batch.phrases(batch.traits["stem"], LONGEST_TERM):
            term = np.searchsorted(self.keys, phrase).clip(max=len(self.keys) - 1)
            hit = self.keys[term] == phrase
            columns = start[hit], start[hit] + length, self.labels[term[hit]]
            matches += np.column_stack(columns).tolist()
        taken = bytearray(batch.n_tokens)
        kept = []
        for first, after, label in sorted(matches, key=lambda match: match[0] - match[1]):
            if not any(taken[first:after]):
                taken[first:after] = b"\1" * (after - first)
                kept.append((first, after, label))
        start, end, found = np.array(sorted(kept), dtype=np.int64).reshape(-1, 3).T
        return TokenSpans(start, end, found, np.ones(len(kept)))
