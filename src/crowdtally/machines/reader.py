"""What a model must offer to take part, and what passes between it and the campaign."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from crowdtally.machines.usage import Usage

Json = Mapping[str, Any]


class Shown(NamedTuple):
    """An item as the API shows it, in a step or in feedback. Its images are data URLs."""

    view: Json
    images: Sequence[str] = ()


class Attempt(NamedTuple):
    """One try at an answer.

    Attributes:
        body: The answer as the API takes it, or None if there is none that fits.
        fault: What was wrong, in words for the model.
        said: The model's own words.
        is_last: Whether another try would be of no use.
    """

    body: Json | None
    usage: Usage = Usage()
    fault: str = ""
    said: str = ""
    is_last: bool = False


class Reader(Protocol):
    """A model, set up for one campaign. The campaign records its `name` and standing `prompt`."""

    name: str
    prompt: str

    def read(self, item: Shown, earlier: Sequence[Attempt]) -> Attempt:
        """Try to answer an item, after these tries that failed."""

    def take_quiz(self, step: Json, earlier: Sequence[Attempt]) -> Attempt:
        """Try to answer the quiz, after these tries that did not fit."""

    def learn(self, feedback: Shown) -> None:
        """Take in the feedback on a training item."""
