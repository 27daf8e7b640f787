"""A campaign's choice questions, and the branches between them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self

import polars as pl
from pydantic import Field, StringConstraints, model_validator

from crowdtally.data.classes import class_key
from crowdtally.data.sections import Name, Section, check_distinct
from crowdtally.formats.output import text_table

MOST_REASONS = 30
DIGITS = tuple("123456789")


class Question(Section):
    """One choice question. `when` names earlier questions and the answers that lead here."""

    name: Name = Field(
        title="Short name",
        description="Its name in the files that you download, such as “include”.",
    )
    text: str = Field(title="Question", description="As readers see it.")
    choices: tuple[Name, ...] = Field(
        min_length=2, title="Choices", description="One on each line."
    )
    positive: Name | None = Field(
        default=None,
        title="The answer that must not be missed",
        description="For a question with two choices. In screening, it is the one that includes a "
        "study.",
        json_schema_extra={"among": "choices"},
    )
    maybe: Name | None = Field(
        default=None,
        title="An answer for those who cannot tell",
        description="Such as “Maybe”, for the first question of a screening. It counts as the "
        "answer that must not be missed. In pairs, two of them go to you to settle.",
        json_schema_extra={"first": True},
    )
    reasons: tuple[Name, ...] = Field(
        default=(),
        max_length=MOST_REASONS,
        title="Reasons for exclusion",
        description="One on each line, for the first question of a screening. Whoever excludes a "
        "study may pick one.",
        json_schema_extra={"first": True},
    )
    keys: tuple[Annotated[str, StringConstraints(min_length=1, max_length=1)], ...] = Field(
        default=(),
        title="Keyboard shortcuts",
        description="One key for each choice, with spaces between. Without any, they are 1, 2, 3 "
        "and so on.",
        json_schema_extra={"folded": True},
    )
    when: dict[str, Name | tuple[Name, ...]] = Field(
        default_factory=dict,
        title="Ask only after",
        description="Tick the earlier answers that lead here. With none, it is always asked.",
        json_schema_extra={"earlier": "choices"},
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_distinct(map(class_key, self.answers), "choice")
        check_distinct(map(class_key, self.reasons), "reason")
        check_distinct(map(str.casefold, self.keys), "key")
        if self.keys and len(self.keys) != len(self.choices):
            raise ValueError("give one key for each choice")
        if self.positive is not None and not (self.is_two_way and self.positive in self.choices):
            raise ValueError("`positive` must be one of exactly two choices")
        if (self.maybe or self.reasons) and self.positive is None:
            raise ValueError(
                "`maybe` and `reasons` need `positive`, the answer that must not be missed"
            )
        return self

    @property
    def answers(self) -> tuple[str, ...]:
        """All that a worker can say: the choices, which are the model's classes, and any Maybe."""
        return (*self.choices, self.maybe) if self.maybe else self.choices

    @property
    def shortcuts(self) -> dict[str, str]:
        """The key of each answer that has one. Among other letters, Maybe has its initial."""
        keys = [key.lower() for key in self.keys] or DIGITS
        if self.keys and self.maybe:
            spare = (key for key in (self.maybe[0].lower(), *DIGITS) if key not in keys)
            keys = [*keys, next(spare)]
        return dict(zip(self.answers, keys, strict=False))

    def counts_as(self, answer: str) -> str:
        """The choice that an answer stands for."""
        return self.positive if self.positive and answer == self.maybe else answer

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
