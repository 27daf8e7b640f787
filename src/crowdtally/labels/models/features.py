"""Items' numbers and text as one sparse matrix."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.data.tokens import tokenize
from crowdtally.errors import InputError

MOST_WORDS = 50_000


class Featurizer(NamedTuple):
    """How columns become features: numbers are standardised, and text is TF-IDF of its words.

    Attributes:
        numbers: Each numeric column's mean and standard deviation.
        texts: The text columns.
        words: Each word's inverse document frequency.
    """

    numbers: dict[str, list[float]]
    texts: list[str]
    words: dict[str, float]

    @classmethod
    def learn(cls, items: pl.DataFrame) -> tuple["Featurizer", sparse.csr_array]:
        """Choose features for these items, and return them with their (items, features) matrix."""
        numbers, texts = {}, []
        for column in items.drop("item"):
            values = _numbers(column)
            known = values[np.isfinite(values)]
            if len(known) < 0.9 * int((column.str.strip_chars() != "").sum()):
                texts.append(column.name)
            elif len(known) and known.std() > 0:
                numbers[column.name] = [float(known.mean()), float(known.std())]
        bags = _bags(items, texts)
        spread = Counter(word for bag in bags for word in bag)
        common = sorted((w for w, n in spread.items() if n > 1), key=lambda w: (-spread[w], w))
        words = {w: float(np.log(len(items) / spread[w]) + 1) for w in common[:MOST_WORDS]}
        learned = cls(numbers, texts, words)
        return learned, learned._matrix(items, bags)

    def transform(self, items: pl.DataFrame) -> sparse.csr_array:
        """Return (items, features) for other items with the same columns."""
        if missing := [name for name in (*self.numbers, *self.texts) if name not in items.columns]:
            raise InputError(
                f"There is no column named {missing[0]!r}.",
                "Give the columns that the model was fitted with.",
                source="items",
            )
        return self._matrix(items, _bags(items, self.texts))

    def _matrix(self, items: pl.DataFrame, bags: list[Counter[str]]) -> sparse.csr_array:
        places = {word: place for place, word in enumerate(self.words)}
        cells = [
            (row, places[word], count)
            for row, bag in enumerate(bags)
            for word, count in bag.items()
            if word in places
        ]
        rows, columns, counts = np.array(cells, dtype=np.int64).reshape(-1, 3).T
        values = (1 + np.log(counts)) * np.array(list(self.words.values()))[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        text = sparse.csr_array((values, (rows, columns)), shape=(len(items), len(places)))
        scores = np.zeros((len(items), len(self.numbers)))
        for column, (name, (mean, deviation)) in enumerate(self.numbers.items()):
            scores[:, column] = np.nan_to_num((_numbers(items[name]) - mean) / deviation).clip(
                -4, 4
            )
        # Scaled so that all the numbers together weigh about as much as the text.
        scores /= np.sqrt(max(len(self.numbers), 1))
        return sparse.csr_array(sparse.hstack([text, sparse.csr_array(scores)]))


def _numbers(column: pl.Series) -> np.ndarray:
    values = column.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def _bags(items: pl.DataFrame, texts: list[str]) -> list[Counter[str]]:
    """Count each item's words. Those of a short field count again under its name."""
    bags: list[Counter[str]] = [Counter() for _ in range(len(items))]
    for name in texts:
        for bag, cell in zip(bags, items[name].fill_null("").str.to_lowercase(), strict=True):
            words = [cell[a:b] for a, b in tokenize(cell).tolist() if cell[a].isalnum()]
            bag.update(words)
            if len(texts) > 1 and len(words) <= 50:
                bag.update(f"{name}:{word}" for word in words)
    return bags
