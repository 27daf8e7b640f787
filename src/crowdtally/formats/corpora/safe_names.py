"""What the writers of line-based formats share."""

import re

from crowdtally.formats.warning_counts import WarningCounts

PROBABILITY = "probability="
"""How a span's probability starts in a format that has only a free cell or note for it."""

_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def on_one_line(text: str, instead: str = " ") -> str:
    """Replace each character that some reader takes for a line end. No offset moves."""
    return _BREAK.sub(instead, text)


class SafeNames(dict[str, str]):
    """Respells names with `_` for what a format forbids, keeping different names different."""

    def __init__(
        self, forbidden: str, what: str, losses: WarningCounts, *, ignore_case: bool = False
    ) -> None:
        self._forbidden, self._what, self._losses = re.compile(forbidden), what, losses
        self._key = str.casefold if ignore_case else str
        self._taken: dict[str, int] = {}

    def __missing__(self, name: str) -> str:
        safe = stem = self._forbidden.sub("_", on_one_line(name, "_"))
        while self._key(safe) in self._taken:
            self._taken[self._key(stem)] += 1
            safe = f"{stem}_{self._taken[self._key(stem)]}"
        if safe != name:
            message = f"This format cannot hold the name {name!r}; it is written as {safe!r}."
            self._losses.example(f"{self._what.lower()} respelled", message)
        self._taken[self._key(safe)] = 1
        self[name] = safe
        return safe
