"""What items' features say about their class, learned from the crowd's own consensus."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from crowdtally.data.codes import locate
from crowdtally.data.tokens import tokenize
from crowdtally.errors import InputError
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.logistic import fit_logistic
from crowdtally.notices import progress, warn

MOST_WORDS = 50_000
FOLDS = 5
PENALTY = 0.5
FEWEST_ITEMS = 20
_SLOPES = np.arange(0, 3.01, 0.125)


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
            standard = (_numbers(items[name]) - mean) / deviation
            scores[:, column] = np.nan_to_num(standard).clip(-4, 4)
        # Scaled so that all the numbers together weigh about as much as the text.
        scores /= np.sqrt(max(len(self.numbers), 1))
        return sparse.csr_array(sparse.hstack([text, sparse.csr_array(scores)]))


def learn(
    table: LabelTable, probabilities: list[Floats], shares: list[Floats], items: pl.DataFrame
) -> tuple[LabelTable, Parameters, Featurizer]:
    """Give a table's items priors, from their features and a fit of the labels alone.

    Returns:
        The table with those priors, and what `applied` needs to give other items theirs.
    """
    learned: Parameters = {}
    questions = []
    with progress("Learning from item features", len(table.questions) + 1) as advance:
        featurizer, matrix = Featurizer.learn(items)
        for q, question in enumerate(table.questions):
            advance(1)
            rows = locate(question.items, items["item"])
            read = (rows >= 0) & ((question.n_labels > 0) | (question.gold != NO_GOLD))
            if _enough_features(question, rows, int(read.sum()), matrix.shape[1]):
                weights, shift = _train(matrix[rows], probabilities[q], read, shares[q])
                learned |= {f"{q}/feature_weights": weights, f"{q}/feature_shares": shares[q]}
                question = replace(question, prior_shift=shift * (rows >= 0)[:, None])
            questions.append(question)
    return replace(table, questions=tuple(questions)), learned, featurizer


def applied(
    table: LabelTable, learned: Parameters, featurizer: Featurizer, items: pl.DataFrame
) -> LabelTable:
    """Give a table's items the priors that an earlier `learn` implies."""
    matrix, questions = featurizer.transform(items), []
    for q, question in enumerate(table.questions):
        if (weights := learned.get(f"{q}/feature_weights")) is not None:
            rows = locate(question.items, items["item"])
            scores = matrix[rows] @ weights[:-1] + weights[-1]
            shift = _prior_shift(scores, learned[f"{q}/feature_shares"])
            question = replace(question, prior_shift=shift * (rows >= 0)[:, None])
        questions.append(question)
    return replace(table, questions=tuple(questions))


def _train(
    features: sparse.csr_array, probabilities: Floats, read: Bools, shares: Floats
) -> tuple[Floats, Floats]:
    """Train on the read items, and give no item a prior that has seen its own labels.

    Args:
        features: (items, features).
        probabilities: (items, classes), from the labels alone.
        read: (items,), true where there are labels or gold to learn from.
        shares: (classes,), the prior behind `probabilities`.

    Returns:
        The classifier's weights, (features + 1, classes), and each item's shift of the log prior.
    """
    rows = np.flatnonzero(read)
    # Dealt in an order that depends on the items' contents, and not on their ids.
    order = np.lexsort(
        (*probabilities[rows].round(6).T, (features[rows] ** 3).sum(axis=1).round(9))
    )
    rows = rows[order][np.argsort(probabilities[rows[order]].argmax(axis=1), kind="stable")]
    scores = np.zeros_like(probabilities)
    weights = np.zeros((features.shape[1] + 1, probabilities.shape[1]))
    for fold in range(FOLDS):
        held, kept = rows[fold::FOLDS], np.delete(rows, np.s_[fold::FOLDS])
        fitted = fit_logistic(features[kept], probabilities[kept], PENALTY)
        scores[held] = features[held] @ fitted[:-1] + fitted[-1]
        weights += fitted / FOLDS
    scores[~read] = features[~read] @ weights[:-1] + weights[-1]

    # The penalty and the soft targets both shrink the scores. Stretch them by as much as best
    # explains the held-out items' labels, which is not at all where the features are useless.
    evidence = np.log(probabilities[rows] + 1e-300) - np.log(shares)
    slope, offset = max(
        ((slope, _offset(slope * scores[rows], shares)) for slope in _SLOPES),
        key=lambda pair: logsumexp(
            evidence + log_softmax(pair[0] * scores[rows] + pair[1], axis=1), axis=1
        ).sum(),
    )
    weights *= slope
    weights[-1] += offset
    return weights, _prior_shift(slope * scores + offset, shares)


def _prior_shift(scores: Floats, shares: Floats) -> Floats:
    """Turn a classifier's (items, classes) scores into log ratios against the class shares."""
    ratios: Floats = log_softmax(scores, axis=1) - np.log(shares)
    return ratios


def _offset(scores: Floats, shares: Floats) -> Floats:
    """The intercepts with which the mean prediction equals the class shares."""
    offset = np.zeros_like(shares)
    for _ in range(25):
        offset += np.log(shares / (np.exp(log_softmax(scores + offset, axis=1)).mean(0) + 1e-300))
    return offset


def _enough_features(question: QuestionLabels, rows: Ints, read: int, features: int) -> bool:
    where = question.where
    if read < FEWEST_ITEMS or not features:
        cause = f"only {read} labelled items have them" if features else "none varies or recurs"
        warn(f"Item features were not used{where}: {cause}. Check the items' ids and columns.")
        return False
    if missing := int(((rows < 0) & ~question.history).sum()):
        warn(f"Labelled items with no features{where} rest on their labels alone: {missing:,}.")
    return True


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
