"""Checking, storing, grading and tallying answers, for spans and for questions alike."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.work.steps import Answer, Mark, Refusal, SharedMark
from crowdtally.data.documents import Span
from crowdtally.data.tokens import tokenize, touched
from crowdtally.maths.arrays import Ints
from crowdtally.spans.scoring import match_spans
from crowdtally.store.items import StoredAnswer


class Grade(NamedTuple):
    """An answer against gold: F for spans, or else the share of questions answered rightly."""

    score: float
    right: list[Mark]
    missed: list[Mark]
    wrong: list[Mark]


def checked(settings: Settings, text: str, answer: Answer) -> StoredAnswer:
    """Put an answer about `text` in its stored form, in which equal answers look the same.

    Raises:
        Refusal: The answer does not fit the campaign or the text.
    """
    if settings.takes_spans:
        if answer.spans is None or answer.answers:
            raise Refusal("invalid", "This campaign takes `spans`.", "Send [] to mark nothing.")
        return stored_spans(_checked_span(settings.labels, text, mark) for mark in answer.spans)
    if answer.answers is None or answer.spans:
        raise Refusal("invalid", "This campaign takes `answers`, a choice for each question.")
    return _checked_choices(settings, answer.answers)


def stored_spans(spans: Iterable[Span]) -> StoredAnswer:
    """Put spans in their stored form."""
    return [list(span) for span in sorted({span[:3] for span in spans})]


def as_spans(stored: Any) -> tuple[Span, ...]:
    """Read stored spans."""
    return tuple(Span(*span) for span in stored)


def as_answer(stored: StoredAnswer) -> Answer:
    """Read a stored answer of either kind."""
    if isinstance(stored, dict):
        return Answer(answers=stored)
    return Answer(spans=_marks(as_spans(stored)))


def grade(text: str, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
    """Compare an answer with gold.

    Spans must match exactly once both sides are widened to whole words, since the highlighter
    cannot mark less. Questions count only if the worker was asked them and gold answers them.
    """
    if isinstance(answer, dict) and isinstance(gold, dict):
        verdicts = [choice == gold[name] for name, choice in answer.items() if name in gold]
        return Grade(sum(verdicts) / max(len(verdicts), 1), [], [], [])
    tokens = tokenize(text)
    match = match_spans(_widened(tokens, answer), _widened(tokens, gold))
    return Grade(match.counts.f, _marks(match.right), _marks(match.missed), _marks(match.wrong))


def tally_spans(answers: Iterable[StoredAnswer]) -> list[SharedMark]:
    """Count who marked each span, in the order of the text."""
    counts = Counter(tuple(span) for spans in answers if isinstance(spans, list) for span in spans)
    return [
        SharedMark(start=start, end=end, label=label, count=count)
        for (start, end, label), count in sorted(counts.items())
    ]


def tally_choices(settings: Settings, answers: Iterable[StoredAnswer]) -> dict[str, dict[str, int]]:
    """Count the choices made for each question that anybody was asked."""
    counts = Counter(pair for given in answers if isinstance(given, dict) for pair in given.items())
    tallies = {
        question.name: {choice: counts[question.name, choice] for choice in question.choices}
        for question in settings.questions
    }
    return {name: tally for name, tally in tallies.items() if any(tally.values())}


def along_branches(settings: Settings, choices: Mapping[str, str]) -> dict[str, str]:
    """Keep the choices for the questions that the earlier choices lead to."""
    reached: dict[str, str] = {}
    for question in settings.questions:
        if question.name in choices and question.is_asked(reached):
            reached[question.name] = choices[question.name]
    return reached


def _widened(tokens: Ints, stored: StoredAnswer) -> list[Span]:
    spans = as_spans(stored)
    starts, ends = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2).T
    wide = {
        Span(int(tokens[first, 0]), int(tokens[after - 1, 1]), span.label)
        if first < after
        else span
        for span, first, after in zip(spans, *touched(tokens, starts, ends), strict=True)
    }
    return sorted(wide)


def _marks(spans: Iterable[Span]) -> list[Mark]:
    return [Mark(start=span.start, end=span.end, label=span.label) for span in spans]


def _checked_span(labels: Sequence[str], text: str, mark: Mark) -> Span:
    if not 0 <= mark.start < mark.end <= len(text):
        raise Refusal(
            "invalid",
            f"The span from {mark.start} to {mark.end} is not inside the text.",
            f"Count in code points, from 0 to {len(text)}, with the end after the start.",
        )
    label = mark.label or (labels[0] if len(labels) == 1 else "")
    if label not in labels:
        raise Refusal("invalid", f"{label!r} is not a label.", f"Use {', '.join(labels)}.")
    return Span(mark.start, mark.end, label)


def _checked_choices(settings: Settings, given: Mapping[str, str]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for question in settings.questions:
        if question.is_asked(answers):
            if given.get(question.name) not in question.choices:
                raise Refusal(
                    "invalid",
                    f"The question {question.name!r} needs an answer.",
                    f"Its choices are {', '.join(question.choices)}.",
                )
            answers[question.name] = given[question.name]
    if stray := sorted(given.keys() - answers.keys()):
        raise Refusal("invalid", f"The question {stray[0]!r} was not asked.", "Leave it out.")
    return answers
