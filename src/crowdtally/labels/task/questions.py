"""A campaign's choice questions, and the branches between them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Self

import polars as pl
from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from crowdtally.data.classes import class_key
from crowdtally.data.sections import Name, Section, check_distinct
from crowdtally.data.ticks import (
    JOINER,
    NONE_OF_THESE,
    TICKED,
    UNTICKED,
    choice_question,
    means_none,
    parent_of,
)
from crowdtally.formats import limits
from crowdtally.formats.output import text_table

MOST_REASONS = 30
DIGITS = tuple("123456789")
NONE_KEY = "0"


class Question(Section):
    """One choice question. `when` names earlier questions and the answers that lead here."""

    name: Name = Field(
        title="Short name",
        description="Its name in the files that you download, such as “include”.",
    )
    text: str = Field(title="Question", description="As readers see it.")
    choices: tuple[Name, ...] = Field(
        min_length=1, title="Choices", description="One on each line."
    )
    multiple: bool = Field(
        default=False,
        title="Tick all that apply",
        description="Readers may tick several choices, or “None of these”, which is added for you.",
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

    same_as: dict[Name, Name] = Field(
        default_factory=dict,
        title="Choices that count as another",
        description='Such as { "Yes, indirectly" = "Yes" }. Gold and the model take the two for '
        "one, and the export keeps what was said.",
        json_schema_extra={"folded": True},
    )
    marks: tuple[Name, ...] = Field(
        default=(),
        title="Marks in the text",
        description="One name on each line. With “Drug”, ⟦Drug: aspirin⟧ in an item's text is "
        "highlighted. {first} and {second} in the question stand for the marked words.",
        json_schema_extra={"folded": True},
    )
    candidates: bool = Field(
        default=False,
        title="Each item has its own candidates",
        description="As `ask concepts` writes them. They come in random order, before the one "
        "choice above, which says that none of them fits.",
        json_schema_extra={"folded": True},
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_classes()
        check_distinct(map(class_key, self.answers), "choice")
        check_distinct(map(class_key, self.reasons), "reason")
        check_distinct(map(str.casefold, self.keys), "key")
        if self.keys and len(self.keys) != len(self.choices):
            raise ValueError("give one key for each choice")
        if self.multiple:
            self._check_ticks()
        if self.positive is not None and not (self.is_two_way and self.positive in self.classes):
            raise ValueError("`positive` must be one of exactly two choices")
        if (self.maybe or self.reasons) and self.positive is None:
            raise ValueError(
                "`maybe` and `reasons` need `positive`, the answer that must not be missed"
            )
        return self

    def _check_classes(self) -> None:
        if self.candidates and (self.choices[1:] or self.multiple):
            raise ValueError("with `candidates`, give only the choice that says that none fits")
        if not {*self.same_as} <= {*self.choices} or not {*self.same_as.values()} <= {
            *self.classes
        }:
            raise ValueError("`same_as` pairs some of the choices with others")
        if len(self.classes) < 2 and not self.candidates:
            raise ValueError("`choices` needs 2 or more that differ")
        if self.same_as and self.multiple:
            raise ValueError("a question with `multiple` has no `same_as`")
        if (self.marks or self.same_as) and (self.maybe or self.reasons):
            raise ValueError("a question with `marks` or `same_as` has no `maybe` or `reasons`")

    def _check_ticks(self) -> None:
        if self.positive or self.maybe or self.reasons:
            raise ValueError("a question with `multiple` has no `positive`, `maybe` or `reasons`")
        if not 2 <= len(self.boxes) <= limits.CHOICES:
            raise ValueError(f"`multiple` needs 2 to {limits.CHOICES} choices besides none of them")
        if len(self.choices) > len(self.boxes) + 1:
            raise ValueError("only one choice can say that none of the others applies")
        if JOINER in self.name:
            raise ValueError(f"the name of a question with `multiple` cannot have {JOINER!r} in it")

    @model_serializer(mode="wrap")
    def _as_stored(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Settings that were stored before there were these must not seem to have changed."""
        later = "multiple", "same_as", "marks", "candidates"
        return {key: value for key, value in dump(self).items() if key not in later or value}

    @property
    def classes(self) -> tuple[str, ...]:
        """The choices that count as themselves. An item's candidates are not among them."""
        if self.candidates:
            return (NONE_OF_THESE,)
        return tuple(choice for choice in self.choices if choice not in self.same_as)

    @property
    def boxes(self) -> dict[str, str]:
        """The choices that can be ticked together, each with the name of its own question."""
        return _boxes(self.name, self.choices) if self.multiple else {}

    @property
    def none(self) -> str:
        """The answer that excludes every tick: one of the choices, or else the usual words."""
        return next((choice for choice in self.choices if choice not in self.boxes), NONE_OF_THESE)

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        """The questions under which its answer is stored and merged, with their classes."""
        if self.multiple:
            return dict.fromkeys(self.boxes.values(), (UNTICKED, TICKED))
        return {self.name: self.classes}

    @property
    def answers(self) -> tuple[str, ...]:
        """All that a worker can say: the choices, and any Maybe."""
        if self.multiple:
            return (*self.boxes, self.none)
        return (*self.choices, self.maybe) if self.maybe else self.choices

    @property
    def shortcuts(self) -> dict[str, str]:
        """The key of each answer that has one. Among other letters, Maybe has its initial."""
        keys = [key.lower() for key in self.keys] or DIGITS
        if self.multiple:
            own = dict(zip(self.choices if self.keys else self.boxes, keys, strict=False))
            return own if NONE_KEY in keys else {self.none: NONE_KEY} | own
        if self.keys and self.maybe:
            spare = (key for key in (self.maybe[0].lower(), *DIGITS) if key not in keys)
            keys = [*keys, next(spare)]
        return dict(zip(self.answers, keys, strict=False))

    def counts_as(self, answer: str) -> str:
        """The choice that an answer stands for."""
        if self.positive and answer == self.maybe:
            return self.positive
        return self.same_as.get(answer, answer)

    @property
    def conditions(self) -> dict[str, tuple[str, ...]]:
        """`when`, with the answers always as a tuple."""
        return {name: (to,) if isinstance(to, str) else to for name, to in self.when.items()}

    @property
    def is_two_way(self) -> bool:
        """Whether it, or each of its parts, has two choices, of which one can be missed."""
        return self.multiple or len(self.classes) == 2

    def is_asked(self, answers: Mapping[str, str]) -> bool:
        """Whether these stored answers to earlier questions lead to this one."""
        return all(
            any(_was_given(answers, name, choice) for choice in leading)
            for name, leading in self.conditions.items()
        )


@lru_cache(maxsize=256)
def _boxes(name: str, choices: tuple[str, ...]) -> dict[str, str]:
    return {choice: choice_question(name, choice) for choice in choices if not means_none(choice)}


def _was_given(answers: Mapping[str, str], name: str, choice: str) -> bool:
    if name in answers:
        return answers[name] == choice
    if means_none(choice):
        return {label for part, label in answers.items() if parent_of(part) == name} == {UNTICKED}
    return answers.get(choice_question(name, choice)) == TICKED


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
        earlier[question.name] = question.answers if question.multiple else question.classes


def along_branches(questions: Iterable[Question], choices: Mapping[str, str]) -> dict[str, str]:
    """Keep the choices for the questions that the earlier choices lead to."""
    reached: dict[str, str] = {}
    for question in questions:
        if question.is_asked(reached):
            reached |= {name: choices[name] for name in question.parts if name in choices}
    return reached


def branch_table(questions: Sequence[Question]) -> pl.DataFrame:
    """The branches among these questions, as `aggregate_labels` takes them."""
    named = {question.name: question for question in questions}
    rows = [
        (name, *condition)
        for question in questions
        for earlier, leading in question.conditions.items()
        if earlier in named
        for condition in _leading_labels(named[earlier], leading)
        for name in question.parts
    ]
    return text_table(("question", "after", "label"), rows)


def _leading_labels(earlier: Question, leading: Sequence[str]) -> list[tuple[str, str]]:
    """A table cannot say "this tick, or none at all", so that condition rules nothing out."""
    if not earlier.multiple:
        return [(earlier.name, choice) for choice in leading]
    if earlier.none not in leading:
        return [(earlier.boxes[choice], TICKED) for choice in leading]
    return [] if leading[1:] else [(name, UNTICKED) for name in earlier.parts]
