"""Settling one question's classes from the labels, the gold and what the user declared."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from crowdtally.data.classes import class_key, class_order, obvious_positive
from crowdtally.data.codes import Coded
from crowdtally.errors import InputError
from crowdtally.notices import warn

Label = str | int | float | bool
Positive = Label | Mapping[str, Label]

_PAIRS = [("0", "1"), ("no", "yes"), ("false", "true"), ("exclude", "include")]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


class ClassList:
    """A question's classes, each under one spelling.

    Attributes:
        names: The known classes in their old order, and then the new ones, sorted.
        codes: The class of each label that was given.
    """

    def __init__(
        self,
        known: Sequence[str],
        given: Coded,
        declared: Sequence[str],
        gold: pl.Series,
        question: str,
    ) -> None:
        self._question = question
        self._where = f" of {question!r}" if question else ""
        spellings = self._spellings(given)
        names = {class_key(name): name for name in known}
        new = {key: group[0].strip() for key, group in spellings.items()}
        new |= {class_key(name): name for name in declared}
        new |= self._only_in_gold(gold, names | new)
        if len(names | new) == 1:
            new |= self._opposite(*new.values())
        for key in sorted(new.keys() - names.keys(), key=class_order):
            names[key] = new[key]
        for key, group in spellings.items():
            if len(group) > 1:
                warn(f"The labels {', '.join(map(repr, group))} are one class, {names[key]!r}.")
        places = {key: index for index, key in enumerate(names)}
        self.names = tuple(names.values())
        self.codes = np.array([places[class_key(n)] for n in given.names], np.int32)[given.codes]

    def positive(self, asked: Positive | None, earlier: int | None) -> int | None:
        """Return the index of the positive class, or None unless there are two classes."""
        if len(self.names) != 2:
            return None
        keys = [class_key(name) for name in self.names]
        if isinstance(asked, Mapping):
            asked = asked.get(self._question)
        if asked is not None and class_key(str(asked)) in keys:
            return keys.index(class_key(str(asked)))
        if earlier is not None:
            return earlier
        if (obvious := obvious_positive(self.names)) is not None:
            return self.names.index(obvious)
        rarer = int(2 * self.codes.sum() <= len(self.codes))
        warn(
            f"The rarer label{self._where}, {self.names[rarer]!r}, was taken as the positive "
            "class. `--positive` names another."
        )
        return rarer

    @staticmethod
    def _spellings(given: Coded) -> dict[str, list[str]]:
        """Group the labels by class, the most used spelling first."""
        uses = np.bincount(given.codes, minlength=len(given.names))
        spellings: dict[str, list[str]] = {}
        for index in np.argsort(-uses, kind="stable").tolist():
            spellings.setdefault(class_key(given.names[index]), []).append(given.names[index])
        return spellings

    def _only_in_gold(self, gold: pl.Series, used: dict[str, str]) -> dict[str, str]:
        found = {class_key(label): label.strip() for label in gold.unique().sort()}
        strays = {key: label for key, label in found.items() if key not in used}
        if strays and len(strays) == len(found) and len(used) > 1:
            raise InputError(
                f"The gold labels{self._where} ({_listed(strays.values())}) match none of the "
                f"workers' labels ({_listed(used.values())}).",
                "Spell the classes alike in both, or list them all with `--classes`.",
                source="gold",
            )
        if strays:
            warn(f"No worker gave these gold labels{self._where}: {_listed(strays.values())}.")
        return strays

    def _opposite(self, only: str) -> dict[str, str]:
        other = _OPPOSITES.get(class_key(only), f"not {only}")
        warn(
            f"Every label{self._where} is {only!r}, so {other!r} was taken as the other class. "
            "`--classes` names the real ones."
        )
        return {class_key(other): other}


def check_positive(asked: Positive | None, questions: Mapping[str, Sequence[str]]) -> None:
    """Refuse a positive class that belongs to no question with two classes."""
    if isinstance(asked, Mapping):
        for name in asked.keys() & questions.keys():
            if len(questions[name]) == 2:
                check_positive(asked[name], {name: questions[name]})
        return
    pairs = sorted(
        {name for classes in questions.values() if len(classes) == 2 for name in classes}
    )
    if asked is not None and class_key(str(asked)) not in map(class_key, pairs):
        raise InputError(
            f"The positive class {str(asked)!r} is not one of a question's two classes.",
            f"Choose from {_listed(pairs)}." if pairs else "No question has two: leave it out.",
        )


def _listed(labels: Iterable[str]) -> str:
    names = list(labels)
    return ", ".join(map(repr, names[:6])) + (", …" if len(names) > 6 else "")
