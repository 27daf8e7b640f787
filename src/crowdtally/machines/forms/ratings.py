"""Ratings, on steps or on a slider."""

from dataclasses import dataclass
from typing import Self

from crowdtally.machines.forms.form import (
    ItemForm,
    Unfit,
    by_name,
    chosen,
    listed,
    object_of,
    one_of,
    quoted,
    settings_as,
)
from crowdtally.machines.reader import Json
from crowdtally.ratings.task.questions import RatingQuestion


@dataclass(frozen=True)
class RatingForm(ItemForm):
    """The model names a step, or gives a slider's number. One that is off the scale is unfit."""

    scales: tuple[RatingQuestion, ...]

    field = "ratings"

    @classmethod
    def of(cls, settings: Json) -> Self:
        return cls(settings_as(RatingQuestion, settings["scales"]))

    @property
    def task(self) -> str:
        names = ", ".join(f"{quoted(scale.name)}: …" for scale in self.scales)
        lines = [f"- {quoted(scale.name)}: {scale.text} {_rules(scale)}" for scale in self.scales]
        return "\n".join(
            [f'Reply as {{"ratings": {{{names}}}}}. These are the scales:', "", *lines]
        )

    def schema(self, view: Json) -> Json:
        return object_of({"ratings": object_of({s.name: _schema(s) for s in self.scales})})

    def read(self, reply: Json, view: Json) -> Json:
        given = by_name(reply["ratings"], self.field)
        return {"ratings": {s.name: _rating(s, given.get(s.name)) for s in self.scales}}

    def known(self, feedback: Json) -> Json:
        """Where gold leaves out a scale, the model's own rating stands."""
        given = feedback["answer"]["ratings"] | feedback["gold_ratings"]
        return self.read({"ratings": given}, feedback)


def _rules(scale: RatingQuestion) -> str:
    steps = f"From the lowest up, the steps are {listed(scale.steps)}. Give one."
    ends = (("lowest", scale.low_label), ("highest", scale.high_label))
    meanings = [f"The {end} means {quoted(words)}." for end, words in ends if words]
    return " ".join([steps if scale.steps else scale.what_to_give, *meanings])


def _schema(scale: RatingQuestion) -> Json:
    if scale.steps:
        return one_of(scale.steps)
    if scale.low % 1 == scale.precision % 1 == 0:
        return {"type": "integer", "minimum": round(scale.low), "maximum": round(scale.high)}
    return {"type": "number", "minimum": scale.low, "maximum": scale.high}


def _rating(scale: RatingQuestion, given: object) -> object:
    what = f"The rating of {quoted(scale.name)}"
    if scale.steps:
        return chosen(given, scale.steps, what)
    if not scale.allows(given):
        raise Unfit(f"{what} is not on its scale. {scale.what_to_give}")
    return given
