"""Which unread studies are likeliest to be included, by their words and the decisions so far.

The model is a logistic regression on TF-IDF, with its two classes weighed equally. Each keyword is
a feature too, and each side's keywords make up one example, so it can rank before any decision.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from crowdtally.data.folding import folded
from crowdtally.data.items import Item
from crowdtally.data.keywords import Keywords, keyword_pattern
from crowdtally.labels.models.item_prior import PENALTY
from crowdtally.maths.arrays import Floats
from crowdtally.maths.logistic import fit_logistic
from crowdtally.task import Evidence, Screening

_WORD_COLUMNS = 2**20
"""Words are hashed to columns, so that later items need no new vocabulary."""
_TOKEN = r"\p{Han}|[\w--\p{Han}]+|[^\s\p{Pd}]"
_MOST_EXAMPLES = 4000
"""Of each class. More would slow every refit, and hardly change the order."""
_PRESUMED = 100
"""Up to so many unread items, and a tenth of them, stand in for exclusions: most will be that."""


class TextRanker:
    """A `Ranker` that splits each text once, and keeps only the counts of its words."""

    def __init__(self, screening: Screening, keywords: Keywords) -> None:
        self._screening = screening
        self._patterns = [keyword_pattern(k) for k in (*keywords.include, *keywords.exclude)]
        self._sides = np.repeat([1.0, 0.0], [len(keywords.include), len(keywords.exclude)])
        self._rows: dict[str, int] = {}
        self._blocks: list[sparse.csr_array] = []
        self._rarity = self._lengths = np.empty(0)

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def add(self, items: Sequence[Item]) -> None:
        if items:
            self._blocks.append(self._frequencies(items))
            self._rows |= {item.name: row for row, item in enumerate(items, len(self._rows))}

    def chances(self, evidence: Evidence, unread: Sequence[str]) -> Floats:
        decided = self._decisions(evidence)
        if not unread or not (decided or self._patterns):
            return np.zeros(len(unread))
        frequencies, rows = self._matrix(), np.array([self._rows[name] for name in unread])
        presumed = _at_most(rows.tolist(), _PRESUMED, step=10) if decided else []
        known = decided | dict.fromkeys(presumed, 0.0)
        examples = frequencies[list(known)].multiply(1 / self._lengths[list(known), None])
        seeds, sides = self._seeds()
        features = sparse.csr_array(sparse.vstack([examples.multiply(self._rarity), seeds]))
        targets = _targets(list(known.values()))
        targets *= len(known) / 2 / np.maximum(targets.sum(axis=0), 1)
        weights = _fit(features, np.vstack([targets, _targets(sides.tolist())]))
        scores = frequencies @ (weights * self._rarity).astype(np.float32) / self._lengths
        chances: Floats = expit(scores[rows])
        return chances

    def _frequencies(self, items: Sequence[Item]) -> sparse.csr_array:
        """(items, words and then keywords): one plus the log of each count."""
        texts = pl.Series("token", [folded(f"{item.title}\n{item.text}") for item in items])
        tokens = texts.str.extract_all(_TOKEN)
        cells = (
            tokens.to_frame()
            .with_row_index("row")
            .filter(pl.col("token").list.len() > 0)
            .explode("token")
            .select("row", column=pl.col("token").hash() % _WORD_COLUMNS)
        )
        places = tuple(column.to_numpy().astype(np.int32) for column in cells)
        words = sparse.csr_array(
            (np.ones(len(cells), np.float32), places), shape=(len(items), _WORD_COLUMNS)
        )
        lines = " " + tokens.list.join(" ") + " "
        hits = np.zeros((len(items), len(self._patterns)), np.float32)
        for column, pattern in enumerate(self._patterns):
            hits[:, column] = lines.str.count_matches(pattern).to_numpy()
        counts = sparse.hstack([words, sparse.csr_array(hits)], format="csr")
        counts.data = 1 + np.log(counts.data)
        return sparse.csr_array(counts)

    def _matrix(self) -> sparse.csr_array:
        """All the items' frequencies. If there are new ones, every word is weighed again."""
        if len(self._lengths) != len(self._rows):
            self._blocks = [matrix := sparse.csr_array(sparse.vstack(self._blocks, format="csr"))]
            spread = np.bincount(matrix.indices, minlength=matrix.shape[1])
            self._rarity = 1 + np.log((1 + len(self._rows)) / (1 + spread))
            squares = matrix.power(2) @ (self._rarity**2).astype(np.float32)
            self._lengths = np.sqrt(np.maximum(squares, 1))
        return self._blocks[0]

    def _decisions(self, evidence: Evidence) -> dict[int, float]:
        """By row, the share of an item's readers who would include it. A known answer overrides."""
        name, include, exclude, *_ = self._screening
        votes = defaultdict(list)
        for item, _, answer in evidence.readings:
            if name in answer:
                votes[item].append(answer[name] != exclude)
        known = evidence.gold(unread=True).items()
        votes.update({item: [gold[name] == include] for item, gold in known if name in gold})
        shares = {self._rows[item]: fmean(given) for item, given in votes.items()}
        classes = ([row for row in shares if bool(shares[row]) == side] for side in (True, False))
        return {row: shares[row] for rows in classes for row in _at_most(rows, _MOST_EXAMPLES)}

    def _seeds(self) -> tuple[sparse.csr_array, Floats]:
        """An example of each side that has keywords, made of just those, and its class."""
        sides = np.unique(self._sides)
        members = self._sides == sides[:, None]
        no_words = sparse.csr_array((len(sides), _WORD_COLUMNS))
        seeds = sparse.csr_array(members / np.sqrt(members.sum(axis=1, keepdims=True)))
        return sparse.csr_array(sparse.hstack([no_words, seeds])), sides


def _targets(shares: list[float]) -> Floats:
    """(examples, 2): how far each is included, and excluded."""
    return np.column_stack([shares, np.subtract(1, shares)])


def _fit(features: sparse.csr_array, targets: Floats) -> Floats:
    """Each column's weight for inclusion. Only the columns that the examples use are fitted."""
    used = np.unique(features.indices)
    fitted = fit_logistic(features[:, used], targets, PENALTY)
    weights = np.zeros(features.shape[1])
    weights[used] = fitted[:-1, 0] - fitted[:-1, 1]
    return weights


def _at_most(rows: list[int], most: int, step: int = 1) -> list[int]:
    """An even selection of rows, which depends on their order of adding and on nothing else."""
    return sorted(rows)[:: max(len(rows) // most + 1, step)]
