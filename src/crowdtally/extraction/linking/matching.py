"""The names that are most like each of some texts, and the evidence for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy import sparse

from crowdtally.extraction.linking.bags import bags_of, rarity, weighted
from crowdtally.extraction.linking.like_terms import like_terms
from crowdtally.extraction.linking.names import Names
from crowdtally.extraction.linking.words import MOST_CHARACTERS
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.sparse_search import NONE, InvertedIndex, Rows, coverage, dot_products

NAMES_EACH = 5
"""How many of one concept's names are compared with a text."""
_BUDGET = 5_000  # Entries of the index that one text may read, however many names there are.
_SAME_WORDS = 10  # In the search, this puts a name with the text's own words above the others.


class Matcher:
    """An index of names, for comparing them with some texts that are given beforehand."""

    def __init__(self, names: Names, texts: Sequence[str]) -> None:
        self.names, self.texts = names, texts
        bags, size = bags_of([*names.texts, *texts]), len(names.texts)
        terms, self.text_terms = bags.terms[:size], bags.terms[size:]
        keys, self.text_keys = bags.keys[:size], bags.keys[size:]
        trigrams, text_trigrams = bags.trigrams[:size], bags.trigrams[size:]
        sought, held = np.unique(self.text_terms.indices), np.unique(terms.indices)
        self.like = like_terms(bags.term_list, sought, held)
        del bags
        self.term_weights, trigram_weights = rarity(terms), rarity(trigrams)
        self.terms, self.keys = Rows.of(weighted(terms, self.term_weights, 1)), Rows.of(keys)
        self.trigrams = Rows.of(weighted(trigrams, trigram_weights, 2))
        self.text_trigrams = weighted(text_trigrams, trigram_weights, 2)
        searched = [weighted(terms, self.term_weights, 2), keys]
        self.index = InvertedIndex(
            sparse.hstack(searched, format="csr"), names.concepts, NAMES_EACH
        )

    def match(self, part: slice, count: int) -> tuple[Ints, dict[str, Floats]]:
        """Return the nearest names to some of the texts, and each sort of evidence for them.

        Each array has shape (texts, count), and the names are padded with `NONE`.
        """
        terms, keys = self.text_terms[part], self.text_keys[part]
        sought = [weighted(terms, self.term_weights, 2) @ self.like, keys * _SAME_WORDS]
        rows, _ = self.index.nearest(sparse.hstack(sought, format="csr"), count, _BUDGET)
        shares, alike = weighted(terms, self.term_weights, 1), (terms @ self.like).minimum(1)
        same = dot_products(keys, self.keys, rows).clip(max=1)
        # "Beta carotene" is all of "betacarotene", though their terms differ.
        text_covered = coverage(shares, Rows.of(self.like), self.terms, rows).clip(min=same)
        name_covered = dot_products(alike, self.terms, rows).clip(min=same)
        trigrams = dot_products(self.text_trigrams[part], self.trigrams, rows).clip(min=same)
        return rows, {
            "text_covered": text_covered,
            "name_covered": name_covered,
            "both_covered": text_covered * name_covered,
            "trigrams": trigrams,
            "same": same,
            "same_uses": same * np.log1p(self.names.uses[rows]),
            "unlisted": 1.0 - self.names.listed[rows],
            "concept_used": self.names.concept_used[rows].astype(np.float32),
            "as_written": self._as_written(self.texts[part], np.where(same, rows, NONE)),
        }

    def _as_written(self, texts: Sequence[str], rows: Ints) -> Any:
        """How alike texts and names are in case, order and punctuation, which words ignore."""
        text, place = np.nonzero(rows != NONE)
        pairs = (
            [texts[t][:MOST_CHARACTERS] for t in text.tolist()],
            [self.names.texts[row] for row in rows[text, place]],
        )
        alike = np.zeros(rows.shape, np.float32)
        alike[text, place] = process.cpdist(*pairs, scorer=Indel.normalized_similarity)
        return alike
