"""What a campaign gives its task to export."""

from collections.abc import Iterable
from typing import NamedTuple

from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.suggestions import Suggestion


class Collected(NamedTuple):
    """A campaign at one moment. It may not fit in memory, so each pass reads it afresh.

    Attributes:
        items: All of them, read or not.
        readings: The item's name, the worker's name and the answer of each.
        gold: The trusted answers, in the order of the items.
        suggestions: As `readings`, for those that drew one.
    """

    items: Iterable[Item]
    readings: Iterable[tuple[str, str, StoredAnswer]]
    gold: Known
    suggestions: Iterable[tuple[str, str, Suggestion]] = ()
