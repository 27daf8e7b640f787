"""JSON and JSON Lines, read into objects that know their line and check their own fields."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.source import Source, once

_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_VALUE_START = re.compile(r"[^\s,\ufeff]")
_STRING = r'"[^"]*+(?<!\\)"|"(?:[^"\\]++|\\.)*+"'  # The first is only a quicker case.
_UP_TO_A_BRACE = re.compile(rf'(?:[^"{{}}]++|{_STRING})*+[{{}}]')
_LONGEST_LITERAL = 2**20
_EXPORT_AGAIN = "Mend it, or export the file again."


class Node(dict[str, Any]):
    """A JSON object. Asking for a field of the wrong kind raises an error that names the line."""

    __slots__ = ("line", "source")

    def __init__(self, fields: dict[str, Any], source: Source, line: int) -> None:
        super().__init__(fields)
        self.source, self.line = source, line

    def text(self, *keys: str) -> str:
        """The first of these fields that has a value, as text; empty if none has."""
        for key in keys:
            if isinstance(value := self.get(key), dict | list):
                raise self._wrong(key, "text")
            if value is not None and value != "":
                return spell(value)
        return ""

    def integer(self, key: str) -> int:
        """A whole number that must be there."""
        value = self.get(key)
        if type(value) is int:
            return value
        if not re.fullmatch(r"-?[0-9]{1,18}(\.0*)?", digits := spell(value).strip()):
            raise self._wrong(key, "a whole number")
        return int(digits.partition(".")[0])

    def child(self, key: str) -> "Node":
        """An object, or an empty one if the field is missing."""
        if not (value := self.get(key)):
            return Node({}, self.source, self.line)
        if not isinstance(value, Node):
            raise self._wrong(key, "an object")
        return value

    def array(self, key: str) -> list[Any]:
        """A list, or an empty one if the field is missing."""
        if not isinstance(value := self.get(key) or [], list):
            raise self._wrong(key, "a list")
        return value

    def children(self, key: str) -> list["Node"]:
        """A list of objects, or an empty one if the field is missing."""
        if not all(isinstance(value, Node) for value in self.array(key)):
            raise self._wrong(key, "a list of objects")
        return self.array(key)

    def _wrong(self, key: str, kind: str) -> InputError:
        found = f"is {spell(self[key])[:40] or 'empty'}" if key in self else "is missing"
        problem = f"{key!r} should be {kind}, but {found}."
        return self.source.error(problem, _EXPORT_AGAIN, self.line)


def spell(value: Any) -> str:
    """Spell a JSON value as text: `7.0` as `7`, null as nothing, a list or object as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def read_nodes(source: Source) -> Iterator[Node]:
    """Yield the objects of a JSON Lines file one by one, or those of a JSON file."""
    if _is_json_lines(source):
        for number, line in source.lines():
            yield from parse_nodes(line, source, number)
    else:
        yield from _parse_whole(source)


@once
def _parse_whole(source: Source) -> list[Node]:
    pieces, size = [], 0
    for piece in source.pieces():
        pieces.append(piece)
        _check_length(size := size + len(piece), source, None)
    return parse_nodes(re.sub("\r\n?", "\n", "".join(pieces)), source, 1)


@once
def first_node(source: Source) -> Node:
    """The file's first object, by which its format is told; an empty one if there is none."""
    return next(read_nodes(source), None) or Node({}, source, 1)


def parse_nodes(text: str, source: Source, line: int) -> list[Node]:
    """Parse objects, or lists of objects, from text that starts on `line` of the source."""
    _check_length(len(text), source, line)
    if "\\ud" in text or "\\uD" in text:  # Half an emoji cannot be stored; its place is kept.
        text = _SURROGATE.sub(lambda match: match[1] or r"\ufffd", text)
    decoder = _decoder(text, source, line)
    nodes = []
    end = 0
    while found := _VALUE_START.search(text, end):
        position = found.start()
        try:
            value, end = decoder.raw_decode(text, position)
            if end - position > 2 * limits.DEPTH:
                _check_depth(value)
        except RecursionError:
            problem = f"This JSON is nested more than {limits.DEPTH} levels deep, the limit."
            at = line + text.count("\n", 0, position)
            raise source.error(problem, "Check that it is the right file.", at) from None
        except ValueError as error:
            reason = getattr(error, "msg", "a number is too long").removesuffix(" at").lower()
            at = line + getattr(error, "lineno", 1) - 1
            raise source.error(f"This is not valid JSON ({reason}).", _EXPORT_AGAIN, at) from None
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(node, Node) for node in values):
            at = line + text.count("\n", 0, position)
            raise source.error("Each record should be a JSON object.", _EXPORT_AGAIN, at)
        nodes += values
    return nodes


def parse_cell(cell: str, source: Source, line: int) -> list[Node]:
    """Parse the objects in a table's cell: JSON, or Python's spelling of it, as pandas leaves."""
    try:
        return parse_nodes(cell, source, line)
    except InputError:
        if (value := python_literal(cell)) is None:
            raise
        return parse_nodes(json.dumps(value), source, line)


def python_literal(text: str) -> Any:
    """The value that Python spells so, or None."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if len(text) < _LONGEST_LITERAL:
            with warnings.catch_warnings(action="ignore"):  # Of a stray backslash.
                return json.loads(json.dumps(ast.literal_eval(text.strip()), default=sorted))
    return None


def _is_json_lines(source: Source) -> bool:
    first, *rest = (line.strip() for line in source.head_lines[:2])
    if not first.startswith("{"):
        return False
    return not rest or (rest[0].startswith("{") and not first.endswith(("[", ":")))


def _decoder(text: str, source: Source, line: int) -> json.JSONDecoder:
    """A decoder that gives each object the line on which it opens."""
    lines = _opening_lines(text, line) if "\n" in text else repeat(line)
    return json.JSONDecoder(
        object_hook=lambda fields: Node(fields, source, next(lines)),
        parse_constant=lambda name: None,
        strict=False,
    )


def _opening_lines(text: str, line: int) -> Iterator[int]:
    """Where each object opens, in the order in which they close and so reach the decoder's hook.

    It reads no further than the decoder has, so it meets only valid JSON.
    """
    unclosed = []
    for stretch in _UP_TO_A_BRACE.finditer(text):
        start, end = stretch.span()
        line += text.count("\n", start, end)
        if text[end - 1] == "{":
            unclosed.append(line)
        else:
            yield unclosed.pop()


def _check_depth(value: Any) -> None:
    level = [[value]]
    for _ in range(limits.DEPTH + 1):
        inner = chain.from_iterable(v.values() if isinstance(v, Node) else v for v in level)
        if not (level := [v for v in inner if type(v) in (Node, list)]):
            return
    raise RecursionError


def _check_length(size: int, source: Source, line: int | None) -> None:
    if size > limits.TREE_BYTES:
        problem = f"This JSON is longer than {limits.TREE_BYTES >> 30} GB, the limit."
        raise source.error(problem, "Split it, or save it as JSON Lines.", line)
