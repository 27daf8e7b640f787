"""A campaign's items, and the answers that are stored for them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

IMAGE_FOLDER = "items"
"""Where a campaign keeps its items' images."""

Role = Literal["training", "gold", "regular", "settled", "duplicate"]
"""Training and gold items have an answer on which workers are scored. A `settled` item has the
organiser's, which tests nobody. A `duplicate` has been joined to another, and counts nowhere."""

StoredAnswer = Any
"""An answer as JSON, in a form that its task chooses, in which equal answers look the same."""

Known = dict[str, StoredAnswer]
"""Trusted answers, by the name of their item."""


class Item(NamedTuple):
    """Something to be judged.

    Attributes:
        passages: The start, end and name of each part of the text, such as its title.
        image: A file in the campaign's image folder, or empty. Several have a line each.
        payload: Whatever else its task needs to ask about it, as JSON.
        gold: Its trusted answer, if it has one.
        suggested: A program's answer, which workers may be shown to correct.
    """

    name: str
    title: str = ""
    text: str = ""
    passages: Sequence[Any] = ()
    image: str = ""
    payload: Mapping[str, Any] | None = None
    gold: StoredAnswer | None = None
    suggested: StoredAnswer | None = None
    role: Role = "regular"

    @property
    def images(self) -> list[str]:
        """Its image files, in order."""
        return self.image.split("\n") if self.image else []

    def with_images(self, images: Iterable[str]) -> "Item":
        """The same item, with these image files."""
        return self._replace(image="\n".join(images))


class Remark(NamedTuple):
    """What a reader says beside their answer: a reason for excluding, and a note."""

    reason: str = ""
    note: str = ""


NO_REMARK = Remark()
MAX_NOTE = 2000


class Conclusion(NamedTuple):
    """A model's view of an item.

    Attributes:
        answer: The consensus.
        probabilities: Numbers from 0 to 1 that its kind's views and audit understand, such as the
            probability of each span or choice.
        doubt: The number of errors that it is expected to hold.
    """

    answer: StoredAnswer
    probabilities: list[float]
    doubt: float


def storable(text: str) -> str:
    """PostgreSQL cannot hold NUL, so it becomes U+FFFD. Offsets stay right."""
    return text.replace("\0", "\ufffd")
