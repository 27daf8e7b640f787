"""A TOML file as a list of lines, each of which knows the setting or table that it is about."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

Place = tuple[str | int, ...]
"""The keys that lead to a value. An entry of an array of tables has its index among them."""

_PART = r"""[ \t]*(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')[ \t]*"""
KEY = re.compile(rf"{_PART}(?:\.{_PART})*(?==)")
_HEADER = re.compile(rf"[ \t]*(\[\[?)({_PART}(?:\.{_PART})*)\]")
_COMMENT = re.compile(r"[ \t]*# ?")


class Line(NamedTuple):
    """A line, or all the lines of one value.

    Attributes:
        table: The table in which it stands. A header stands in its own.
        place: What it sets or opens. A comment has the place that it would have without its `#`.
    """

    text: str
    kind: Literal["header", "value", "comment", "blank"]
    table: Place = ()
    place: Place = ()

    @property
    def is_live(self) -> bool:
        """Whether a parser takes notice of it."""
        return self.kind in ("header", "value")

    @property
    def uncommented(self) -> str:
        """A comment's text without its `#`."""
        return _COMMENT.sub("", self.text, count=1)

    def is_under(self, place: Place) -> bool:
        """Whether it sets or opens this place, or something inside it."""
        return self.is_live and self.place[: len(place)] == place


def lines_of(text: str) -> list[Line]:
    """Split valid TOML that ends in a newline. The lines' texts add up to it again."""
    lines: list[Line] = []
    table: Place = ()
    meant: Place = ()  # The table of a comment, whose header may be commented out as well.
    last_entries: dict[Place, int] = {}
    for statement in _statements(text):
        line = Line(statement, "comment" if _COMMENT.match(statement) else "blank", table)
        if _HEADER.match(statement):
            table = meant = _opened(statement, last_entries)
            line = Line(statement, "header", table, table)
        elif key := KEY.match(statement):
            line, meant = Line(statement, "value", table, table + _keys(key[0])), table
        elif line.kind == "comment" and _is_toml(hidden := line.uncommented):
            if _HEADER.match(hidden):
                meant = _opened(hidden, dict(last_entries))
                line = line._replace(place=meant)
            elif key := KEY.match(hidden):
                line = line._replace(place=meant + _keys(key[0]))
        lines.append(line)
    return lines


def start_of(lines: list[Line], index: int) -> int:
    """Where the comments start that stand directly above a line, and so are about it."""
    while index and lines[index - 1].kind == "comment":
        index -= 1
    return index


def end_of(lines: list[Line], index: int) -> int:
    """Where the comments end that follow a line, unless they are about the next header."""
    end = index + 1
    while end < len(lines) and lines[end].kind == "comment":
        end += 1
    return index + 1 if end < len(lines) and lines[end].kind == "header" else end


def _statements(text: str) -> Iterator[str]:
    pending = ""
    for line in re.findall(r".*\n", text):
        may_end = not pending or re.search(r"""[]}]|"{3}|'{3}""", line)
        pending += line
        if may_end and _is_toml(pending):
            yield pending
            pending = ""


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return False
    return True


def _keys(dotted: str) -> Place:
    keys: list[str] = []
    inner: Any = tomllib.loads(f"{dotted}= 0")
    while inner:
        ((key, inner),) = inner.items()
        keys.append(key)
    return tuple(keys)


def _opened(header: str, last_entries: dict[Place, int]) -> Place:
    """The table that a header opens. A new entry of an array is counted in `last_entries`."""
    brackets, dotted = _HEADER.findall(header)[0]
    place: Place = ()
    for key in _keys(dotted):
        place += (last_entries[place], key) if place in last_entries else (key,)
    if brackets == "[":
        return place
    last_entries[place] = last_entries.get(place, -1) + 1
    return (*place, last_entries[place])
