"""Settling one question's classes from the labels, the gold and what the user declared."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from crowdtally.data.classes import class_key, class_order, obvious_positive
from crowdtally.data.codes import Coded, Codes
from crowdtally.errors import InputError
from crowdtally.labels.table import QuestionLabels
from crowdtally.notices import warn

Label = str | int | float | bool
Positive = Label | Mapping[str, Label]

_PAIRS = [("0", "1"), ("no", "yes"), ("false", "true"), ("exclude", "include")]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def settle_classes(
    old: QuestionLabels, given: Coded, declared: Sequence[str], gold: pl.Series
) -> tuple[tuple[str, ...], Codes]:
    """Return a question's classes, each under one spelling, and the class of each given label.

    The known classes keep their order, and the new ones follow, sorted.
    """
    uses = np.bincount(given.codes, minlength=len(given.names))
    spellings: dict[str, list[str]] = {}
    for name in given.names.gather(np.argsort(-uses, kind="stable")):  # The most used comes first.
        spellings.setdefault(class_key(name), []).append(name)
    names = {class_key(name): name for name in old.classes}
    new = {key: group[0].strip() for key, group in spellings.items()}
    new |= {class_key(name): name for name in declared}
    new |= _only_in_gold(gold, names | new, old.name)
    if len(names | new) == 1:
        (only,) = new.values()
        other = _OPPOSITES.get(class_key(only), f"not {only}")
        new[class_key(other)] = other
        warn(
            f"Every label{_of(old.name)} is {only!r}, so {other!r} was taken as the other class. "
            "`--classes` names the real ones."
        )
    names |= {key: new[key] for key in sorted(new.keys() - names.keys(), key=class_order)}
    for key, group in spellings.items():
        if len(group) > 1:
            warn(f"The labels {', '.join(map(repr, group))} are one class, {names[key]!r}.")
    places = {key: index for index, key in enumerate(names)}
    codes = np.array([places[class_key(name)] for name in given.names], np.int32)
    return tuple(names.values()), codes[given.codes]


def positive_class(question: QuestionLabels, asked: Positive | None, codes: Codes) -> int | None:
    """The index of the positive class, or None unless there are two. `codes` are the new labels."""
    if len(question.classes) != 2:
        return None
    keys = [class_key(name) for name in question.classes]
    if isinstance(asked, Mapping):
        asked = asked.get(question.name)
    if asked is not None and class_key(str(asked)) in keys:
        return keys.index(class_key(str(asked)))
    if question.positive is not None:
        return question.positive
    if (obvious := obvious_positive(question.classes)) is not None:
        return question.classes.index(obvious)
    rarer = int(2 * codes.sum() <= len(codes))
    warn(
        f"The rarer label{_of(question.name)}, {question.classes[rarer]!r}, was taken as the "
        "positive class. `--positive` names another."
    )
    return rarer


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


def _only_in_gold(gold: pl.Series, used: dict[str, str], question: str) -> dict[str, str]:
    found = {class_key(label): label.strip() for label in gold.unique().sort()}
    strays = {key: label for key, label in found.items() if key not in used}
    if strays and len(strays) == len(found) and len(used) > 1:
        raise InputError(
            f"The gold labels{_of(question)} ({_listed(strays.values())}) match none of the "
            f"workers' labels ({_listed(used.values())}).",
            "Spell the classes alike in both, or list them all with `--classes`.",
            source="gold",
        )
    if strays:
        warn(f"No worker gave these gold labels{_of(question)}: {_listed(strays.values())}.")
    return strays


def _of(question: str) -> str:
    return f" of {question!r}" if question else ""


def _listed(labels: Iterable[str]) -> str:
    names = list(labels)
    return ", ".join(map(repr, names[:6])) + (", …" if len(names) > 6 else "")
