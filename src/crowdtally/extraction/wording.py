"""The question that an ask puts to workers, from the user's words."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from crowdtally.data.classes import class_key, obvious_positive
from crowdtally.data.ticks import NONE_OF_THESE, TICKED, one_or_zero
from crowdtally.errors import InputError
from crowdtally.labels.task.marked import PLACES
from crowdtally.labels.task.questions import Question

YES_OR_NO = ("Yes", "No")

_PLACE = re.compile(r"\{([^{}]+)\}")


def concept_question(labels: Sequence[str], text: str | None) -> Question:
    """The question about a mention with any of these labels."""
    if not labels or not all(label.strip() for label in labels):
        raise InputError("A label is empty.", "Name the mentions' label, as in --label Disease.")
    marks = list({class_key(label): label.strip() for label in labels}.values())
    text = _with_places(text or "Which of these is meant by {first}?", marks[:1])
    return _question(
        name="concept", text=text, choices=[NONE_OF_THESE], marks=marks, candidates=True
    )


def relation_question(
    between: Sequence[str],
    relation: str,
    text: str | None,
    choices: Sequence[str],
    positive: Sequence[str],
) -> Question:
    """The question about a pair. Every choice counts as the first yes, or as the first no."""
    if len(between) != 2 or not all(label.strip() for label in between):
        remedy = "Write them like --between Chemical,Disease."
        raise InputError("A relation is between two labels.", remedy)
    if not relation.strip():
        raise InputError("The relation has no name.", "Give one, as in --relation causes.")
    marks = [label.strip() for label in between]
    if class_key(marks[0]) == class_key(marks[1]):
        marks = [f"{marks[0]} 1", f"{marks[0]} 2"]
    usual = f"Does the text relate {{first}} to {{second}} by “{relation}”?"
    choices = [choice.strip() for choice in choices]
    yes = _positives(choices, positive)
    sides = yes, [choice for choice in choices if choice not in yes]
    return _question(
        name="relation",
        text=_with_places(text, marks) if text else usual,
        choices=choices,
        positive=yes[0],
        same_as={choice: side[0] for side in sides for choice in side[1:]},
        marks=marks,
    )


def _positives(choices: Sequence[str], named: Sequence[str]) -> list[str]:
    if len(set(map(class_key, choices))) < 2:
        remedy = "Repeat --choice for each, as in --choice Yes --choice No."
        raise InputError("A question needs two choices or more.", remedy)
    remedy = f"Repeat --positive for each that does, among {', '.join(map(repr, choices))}."
    if strays := [name for name in named if class_key(name) not in map(class_key, choices)]:
        raise InputError(f"{strays[0]!r} is not one of the choices.", remedy)
    yes = [choice for choice in choices if class_key(choice) in map(class_key, named)]
    if not named:
        plain = {choice: one_or_zero(choice) for choice in choices}
        if obvious := obvious_positive(choices):
            yes = [obvious]
        elif None not in plain.values():
            yes = [choice for choice in choices if plain[choice] == TICKED]
    if not 0 < len(yes) < len(choices):
        raise InputError("It is not clear which choices say that the relation holds.", remedy)
    return yes


def _with_places(text: str, marks: Sequence[str]) -> str:
    """A mark's own name, as in `{Chemical}`, also stands for its words."""
    places = dict(zip(map(class_key, marks), PLACES, strict=False))
    places |= {place[1:-1]: place for place in PLACES[: len(marks)]}

    def place(found: re.Match[str]) -> str:
        if class_key(found[1]) not in places:
            remedy = f"For the marked words, write {' and '.join(PLACES[: len(marks)])}."
            raise InputError(f"The question has {found[0]}, which stands for nothing.", remedy)
        return places[class_key(found[1])]

    return _PLACE.sub(place, text)


def _question(**settings: Any) -> Question:
    try:
        return Question(**settings)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"This cannot be asked: {reason}.", "Reword it.") from None
