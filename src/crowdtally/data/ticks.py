"""Several ticks are label questions: one for each choice, answered 1 if it is ticked, or else 0."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from crowdtally.data.classes import class_key, obvious_positive
from crowdtally.notices import warn

TICKED, UNTICKED = "1", "0"
NONE_OF_THESE = "None of these"
ALL_CHOICES = "All choices"
"""What reports call the choices when they are taken together."""
JOINER = ": "
"""What stands between the name of a question and its choice."""

_NONE = re.compile(
    r"[(\[]?(nothing|none([ _-](of[ _-](these|them|the[ _-]above)|apply))?)\.?[)\]]?"
)


def choice_question(question: str, choice: str) -> str:
    """The name of the question about one choice."""
    return f"{question}{JOINER}{choice}" if question else choice


def parent_of(name: str) -> str:
    """The question that a `choice_question` is part of."""
    parent, joiner, _ = name.partition(JOINER)
    return parent if joiner else ""


def means_none(choice: str) -> bool:
    """Whether a choice says that none of the others applies."""
    return bool(_NONE.fullmatch(class_key(choice)))


def one_or_zero(label: str) -> str | None:
    """`TICKED` for any way to say yes, `UNTICKED` for any way to say no, or else None."""
    if obvious_positive([label, UNTICKED]) == label:
        return TICKED
    return UNTICKED if obvious_positive([TICKED, label]) == TICKED else None


def warn_if_ticks(readings: int, different: int, labels: int) -> None:
    """Warn if labels look like a row for each tick: readings have several, seldom the same twice.

    Args:
        readings: How many there are of one worker, item and question.
        different: How many labels there are, if a reading's repeats of one count once.
        labels: How many there are in all.
    """
    if different - readings > max(0.02 * readings, 5 * (labels - different), 1):
        warn(
            "Workers often gave one item several different labels. If they ticked all that apply, "
            "and each row is a tick, use `--multiple`."
        )


def tick_questions(classes: Mapping[str, Collection[str]], *, multiple: bool = False) -> list[str]:
    """The questions that are choices to tick, given each one's labels.

    They take only 1 and 0. Unless the user has said so with `multiple`, their names must show it.
    """
    binary = [name for name, labels in classes.items() if name and {*labels} <= {TICKED, UNTICKED}]
    sizes = Counter(map(parent_of, binary))
    return [name for name in binary if multiple or (parent_of(name) and sizes[parent_of(name)] > 1)]
