"""A campaign's questions that take several ticks.

A worker sends the list of their ticks. It is stored as a 1 or a 0 for every choice that they saw,
so a choice that is added later does not count as one that they left unticked.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from crowdtally.data.ticks import JOINER, TICKED, UNTICKED
from crowdtally.errors import Refusal
from crowdtally.labels.task.questions import Question

SEVERAL = "Several ticks"
"""The headline of an answer with more than one tick."""

_OVERLOOKING, _CAUTION = 0.4, 1.4
"""What a simulated worker's logit of being right loses if a choice applies, and gains if not."""
_GUESSED = 0.4


def checked_ticks(question: Question, given: str | list[str] | None) -> dict[str, str]:
    """The stored form of a worker's ticks. To tick nothing is not to answer."""
    ticks = {given} if isinstance(given, str) else set(given or ())
    if not ticks or not ticks <= set(question.answers):
        raise Refusal(
            "invalid",
            f"The question {question.name!r} needs an answer.",
            f"Tick any of {', '.join(question.boxes)}; or else {question.none}.",
        )
    if question.none in ticks and len(ticks) > 1:
        problem = f"The question {question.name!r} has both {question.none!r} and other ticks."
        raise Refusal("invalid", problem, "Send one or the other.")
    return stored_ticks(question, ticks)


def stored_ticks(question: Question, ticks: Collection[str]) -> dict[str, str]:
    """A 1 or a 0 for each choice."""
    return {name: TICKED if box in ticks else UNTICKED for box, name in question.boxes.items()}


def ticks_of(question: Question, answer: Mapping[str, str]) -> list[str]:
    """The ticks in a stored answer, as a worker sends them. Empty if the question was not asked."""
    given = {box: answer[name] for box, name in question.boxes.items() if name in answer}
    return [box for box in given if given[box] == TICKED] or [question.none] * bool(given)


def outdated_tick(questions: Sequence[Question], name: str, label: str) -> Iterator[str]:
    """What the stored label of one choice needs, if it is gone. An unticked choice may go."""
    asked, _, choice = name.partition(JOINER)
    if not any(question.name == asked and question.multiple for question in questions):
        yield f"{asked!r} as a question that takes several ticks"
    elif label == TICKED and not any(name in question.parts for question in questions):
        yield f"the choice {choice!r} of {asked!r}"


def tick_score(question: Question, answer: Mapping[str, str], gold: Mapping[str, str]) -> float:
    """Matthews's correlation with gold, from 0 up: ticking nothing, or everything, scores 0.

    Where gold has no tick, any tick scores 0. Where it has all, the score is the share found.
    """
    names = [name for name in question.boxes.values() if name in answer and name in gold]
    said, true = ({name for name in names if each[name] == TICKED} for each in (answer, gold))
    if said == true:
        return 1.0
    if len(true) == len(names):
        return len(said) / len(names)
    spread = math.prod(len(each) * (len(names) - len(each)) for each in (said, true))
    beyond_chance = len(names) * len(said & true) - len(said) * len(true)
    return max(beyond_chance, 0) / math.sqrt(spread) if spread else 0.0


def simulated_ticks(
    question: Question, truth: Mapping[str, str], skill: float | None, random: Random
) -> dict[str, str]:
    """The ticks of a worker whose logit of being right is `skill`, or of a guesser."""

    def chance(name: str) -> float:
        if skill is None or name not in truth:
            return _GUESSED
        logit = skill - _OVERLOOKING if truth[name] == TICKED else -skill - _CAUTION
        return 1 / (1 + math.exp(-logit))

    ticks = [box for box, name in question.boxes.items() if random.random() < chance(name)]
    return stored_ticks(question, ticks)
