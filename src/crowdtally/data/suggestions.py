"""A program's answer to an item, which workers are shown so that they can correct it."""

from typing import Any, NamedTuple


class Suggestion(NamedTuple):
    """What a program had suggested when a reading was made.

    Attributes:
        answer: In a campaign, a stored answer. In a corpus, spans.
        shown: False if the reading was drawn to be made unaided.
        seconds: How long the reading took, if that is known.
    """

    answer: Any
    shown: bool
    seconds: float | None = None
