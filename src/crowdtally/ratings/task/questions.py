"""A campaign's rating questions: steps to choose from, or a slider."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, StringConstraints, model_validator

from crowdtally.data.classes import class_key
from crowdtally.data.sections import Name, Section, check_distinct
from crowdtally.ratings.scale import MOST_STEPS, Scale, spelled

Rating = str | float
"""An answer to one question: the name of a step, or a slider's number."""

_End = Annotated[float, Field(ge=-1e6, le=1e6)]
_Caption = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_MOST_POSITIONS = 10_000
_BANDS = 5
_LONGEST_IN_A_ROW = 3
_NEAR_MISS = 0.35
"""A miss by this share of the scale scores 1/e. One step of five scores 0.60, and two 0.13."""
_MIDDLE = 0.05


class RatingQuestion(Section):
    """One scale. Without `steps` it is a slider."""

    name: Name = Field(
        title="Short name",
        description="Its name in the files that you download, such as “clarity”.",
    )
    text: str = Field(title="Question", description="As workers see it.")
    steps: tuple[Name, ...] = Field(
        default=(),
        max_length=MOST_STEPS,
        title="Steps",
        description="Words or numbers, one on each line, from the lowest up. Leave it empty for a "
        "slider.",
    )
    low_label: _Caption = Field(
        default="", title="Words at the low end", description="For numbers or a slider."
    )
    high_label: _Caption = Field(default="", title="Words at the high end")
    low: _End = Field(
        default=0, title="A slider's lowest value", json_schema_extra={"folded": True}
    )
    high: _End = Field(
        default=100, title="A slider's highest value", json_schema_extra={"folded": True}
    )
    precision: float = Field(
        default=1,
        ge=1e-6,
        le=1e6,
        title="A slider's smallest move",
        description="Such as 1 or 0.1.",
        json_schema_extra={"folded": True},
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_distinct(map(class_key, self.steps), "step")
        if len(self.steps) == 1:
            raise ValueError("give two steps or more, or none for a slider")
        if self.steps and (self.low, self.high, self.precision) != (0, 100, 1):
            raise ValueError("`low`, `high` and `precision` are for a slider, which has no steps")
        if (self.scale.words and self.scale.words != self.steps) or self._is_descending:
            raise ValueError("list the steps from the lowest up")
        moves = (self.high - self.low) / self.precision
        if moves <= 0:
            raise ValueError("a slider's `high` must be above its `low`")
        if moves > _MOST_POSITIONS or abs(moves - round(moves)) > 1e-6:
            raise ValueError(
                f"`precision` must divide the slider into equal moves, {_MOST_POSITIONS:,} at most"
            )
        return self

    @property
    def _is_descending(self) -> bool:
        return not self.scale.words and tuple(map(float, self.steps)) != self.scale.steps

    @cached_property
    def scale(self) -> Scale:
        """The numbers that the model sees."""
        return Scale.of_steps(self.steps) if self.steps else Scale(self.low, self.high)

    @property
    def is_in_a_row(self) -> bool:
        """Whether the steps are short enough to stand side by side."""
        return all(len(step) <= _LONGEST_IN_A_ROW for step in self.steps)

    @property
    def shortcuts(self) -> dict[str, str]:
        """A numbered step has its own digit, and others count from 1. A 10 has 0, if free."""
        numbers = self.scale.steps
        is_own = all(number in range(11) for number in numbers)
        keys = map(int, numbers) if is_own else range(1, len(numbers) + 1)
        if not is_own and not self.scale.words:
            return {}  # Pressing 1 for -2 would mislead.
        most = 9 if is_own and numbers and numbers[0] == 0 else 10
        return {
            step: str(key % 10) for step, key in zip(self.steps, keys, strict=True) if key <= most
        }

    @property
    def what_to_give(self) -> str:
        """For whoever sent something else."""
        if self.steps:
            return f"Give one of these, as text: {', '.join(self.steps)}."
        ends = f"from {spelled(self.low)} to {spelled(self.high)}"
        return f"Give a number {ends}, in moves of {spelled(self.precision)}."

    def allows(self, rating: object) -> bool:
        """Whether a worker could give this."""
        if self.steps:
            return rating in self.steps
        if not isinstance(rating, int | float) or isinstance(rating, bool):
            return False
        return self.low <= rating <= self.high and abs(float(self.nearest(rating)) - rating) < 1e-9

    def number(self, rating: Rating) -> float:
        """Where a rating is on the scale."""
        return self.scale.steps[self.steps.index(rating)] if self.steps else float(rating)

    def nearest(self, number: float) -> Rating:
        """The rating nearest to a number that a worker could give."""
        if self.steps:
            return self.steps[np.abs(np.subtract(self.scale.steps, number)).argmin()]
        moves = round((min(max(number, self.low), self.high) - self.low) / self.precision)
        return _plain(self.low + moves * self.precision)

    def spelled(self, rating: Rating) -> str:
        """A rating as text."""
        return rating if isinstance(rating, str) else spelled(rating)

    def share(self, number: float) -> float:
        """How far along the scale a number is, from 0 to 1."""
        return min(max((number - self.scale.low) / self.scale.width, 0.0), 1.0)

    def at(self, share: float) -> float:
        """The inverse of `share`."""
        return self.scale.low + share * self.scale.width

    @cached_property
    def bands(self) -> tuple[str, ...]:
        """What ratings are counted under: the steps, or fifths of a slider."""
        if self.steps:
            return self.steps
        ends = [spelled(_plain(self.at(part / _BANDS))) for part in range(_BANDS + 1)]
        return tuple(f"{low} to {high}" for low, high in pairwise(ends))

    def band(self, rating: Rating) -> str:
        """The band that holds a rating. One on a border is in the higher."""
        if self.steps:
            return str(rating)
        return self.bands[min(int(self.share(float(rating)) * _BANDS + 1e-9), _BANDS - 1)]

    def credit(self, rating: Rating, gold: Rating) -> float:
        """From 1 for the gold itself down toward 0.

        The middle is never far from anything, so choosing it for an item that is clearly on one
        side earns half. Otherwise a worker who always chose it would pass.
        """
        given, true = (self.share(self.number(each)) for each in (rating, gold))
        is_hedged = abs(given - 0.5) <= _MIDDLE + 1e-9 and abs(true - 0.5) > 3 * _MIDDLE
        return round(math.exp(-(((given - true) / _NEAR_MISS) ** 2)) / (1 + is_hedged), 4)


def _plain(number: float) -> float:
    """Without the noise of arithmetic, and whole if it can be, so that equal ratings look alike."""
    number = round(float(number), 9)
    return int(number) if number.is_integer() else number
