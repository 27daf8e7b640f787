"""A campaign's choice questions, and the branches between them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self

import polars as pl
from pydantic import Field, StringConstraints, model_validator

from crowdtally.data.classes import class_key
from crowdtally.data.sections import Name, Section, check_distinct
from crowdtally.formats.output import text_table


class Question(Section):
    """One choice question. `when` names earlier questions and the answers that lead here."""

    name: Name
    text: str
    choices: Annotated[tuple[Name, ...], Field(min_length=2)]
    keys: tuple[Annotated[str, StringConstraints(min_length=1, max_length=1)], ...] = ()
    when: dict[str, Name | tuple[Name, ...]] = Field(default_factory=dict)
    positive: Name | None = None
    maybe: Name | None = None
    reasons: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_distinct(map(class_key, self.choices), "choice")
        check_distinct(map(str.casefold, self.keys), "key")
        if self.keys and len(self.keys) != len(self.choices):
            raise ValueError("give one key for each choice")
        if self.positive is not None and not (self.is_two_way and self.positive in self.choices):
            raise ValueError("`positive` must be one of exactly two choices")
        return self

    @property
    def conditions(self) -> dict[str, tuple[str, ...]]:
        """`when`, with the answers always as a tuple."""
        return {name: (to,) if isinstance(to, str) else to for name, to in self.when.items()}

    @property
    def is_two_way(self) -> bool:
        """Whether it has two choices, of which one can be missed."""
        return len(self.choices) == 2

    def is_asked(self, answers: Mapping[str, str]) -> bool:
        """Whether these answers to earlier questions lead to this one."""
        return all(answers.get(name) in leading for name, leading in self.conditions.items())


def check_branches(questions: Iterable[Question]) -> None:
    """Refuse a `when` that no earlier answer can meet."""
    earlier: dict[str, tuple[str, ...]] = {}
    for question in questions:
        for name, leading in question.conditions.items():
            if name not in earlier:
                raise ValueError(f"`when` of {question.name!r} names no earlier question: {name!r}")
            if not leading or not set(leading) <= set(earlier[name]):
                raise ValueError(
                    f"`when` of {question.name!r} needs choices of {name!r}: "
                    + ", ".join(earlier[name])
                )
        earlier[question.name] = question.choices


def along_branches(questions: Iterable[Question], choices: Mapping[str, str]) -> dict[str, str]:
    """Keep the choices for the questions that the earlier choices lead to."""
    reached: dict[str, str] = {}
    for question in questions:
        if question.name in choices and question.is_asked(reached):
            reached[question.name] = choices[question.name]
    return reached


def branch_table(questions: Sequence[Question]) -> pl.DataFrame:
    """The branches among these questions, as `aggregate_labels` takes them."""
    names = {question.name for question in questions}
    rows = [
        (question.name, earlier, choice)
        for question in questions
        for earlier, leading in question.conditions.items()
        for choice in leading
        if earlier in names
    ]
    return text_table(("question", "after", "label"), rows)
