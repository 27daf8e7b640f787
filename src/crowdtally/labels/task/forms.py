"""An answer in its forms: as a worker sends it, as it is stored, and as the organiser sees it."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from crowdtally.data.items import StoredAnswer
from crowdtally.data.ticks import TICKED, UNTICKED, parent_of
from crowdtally.errors import Refusal
from crowdtally.labels.task.questions import Question
from crowdtally.labels.task.ticks import checked_ticks, outdated_tick, ticks_of
from crowdtally.task import Json

Chip = tuple[str, str, float | None]


def checked(questions: Sequence[Question], given: Mapping[str, str | list[str]]) -> StoredAnswer:
    """The stored form of an answer, which must cover just the questions that it leads to."""
    choices = dict(given)
    answers: dict[str, str] = {}
    meant: dict[str, str] = {}
    for question in questions:
        if not question.is_asked(answers | meant):
            continue
        choice = choices.pop(question.name, None)
        if question.multiple:
            answers |= checked_ticks(question, choice)
        elif isinstance(choice, str) and choice in question.answers:
            answers[question.name], meant[question.name] = choice, question.counts_as(choice)
        else:
            raise Refusal(
                "invalid",
                f"The question {question.name!r} needs an answer.",
                f"Its choices are {', '.join(question.answers)}.",
            )
    if stray := sorted(choices):
        raise Refusal("invalid", f"The question {stray[0]!r} was not asked.", "Leave it out.")
    return answers


def as_sent(questions: Sequence[Question], answer: StoredAnswer) -> Json:
    """A stored answer with each question's ticks as a list, in the order of the questions."""
    sent = dict(answer)
    for question in questions:
        if question.multiple and (ticks := ticks_of(question, answer)):
            sent = {k: v for k, v in sent.items() if parent_of(k) != question.name}
            sent[question.name] = ticks
    return {q.name: sent[q.name] for q in questions if q.name in sent} | sent


def outdated(questions: Sequence[Question], answer: StoredAnswer) -> Iterator[str]:
    """Name whatever a stored answer uses that the questions no longer have."""
    for name, choice in answer.items():
        if any(q.name == name and q.multiple for q in questions):
            yield f"{name!r} as a question that takes one choice"
        elif any(q.name == name and (q.candidates or choice in q.answers) for q in questions):
            continue
        elif parent_of(name) and choice in (TICKED, UNTICKED):
            yield from outdated_tick(questions, name, choice)
        else:
            yield f"the choice {choice!r} of {name!r}"


def chips(
    questions: Sequence[Question], sent: Json, probabilities: Sequence[float]
) -> Iterator[Chip]:
    """Each question and choice of an answer, with its part of a conclusion's probabilities."""
    asked = [question for question in questions if question.name in sent]
    names = [name for question in asked for name in question.parts]
    # They differ where a choice was added after the item was read.
    chances = (
        dict(zip(names, probabilities, strict=True)) if len(names) == len(probabilities) else {}
    )
    for question in asked:
        given = sent[question.name]
        for choice in given if question.multiple else [given]:
            own = [question.boxes[choice]] if choice in question.boxes else question.parts
            yield question.name, choice, prod(chances[n] for n in own) if chances else None
