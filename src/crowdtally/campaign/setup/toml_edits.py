"""Changing a TOML file as a careful person would, so that all the rest stays byte for byte.

tomlkit edits and writes each value. Where a line goes is decided here, since tomlkit takes the
comments above a table for the end of the table before it, and would move or delete them with that.
"""

import tomllib
from collections.abc import Mapping
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import Item

from crowdtally.campaign.setup.toml_lines import KEY, Line, Place, end_of, lines_of, start_of


class Entry(dict[str, Any]):
    """A table in an array, with the index that it had there, so that its comments can follow it."""

    def __init__(self, values: Mapping[str, Any], origin: int | None = None) -> None:
        super().__init__(values)
        self.origin = origin


def loads(text: str) -> dict[str, Any]:
    """The values in TOML, with exact decimals."""
    return tomllib.loads(text, parse_float=Decimal)


def edited(text: str, wanted: Mapping[str, Any]) -> str:
    """The same text, changed as little as it can be to hold these values.

    A value that is no longer wanted is commented out, and one that was commented out is brought
    back in its place.
    """
    ending = "" if text.endswith("\n") else "\n"
    return _updated(text + ending, (), loads(text), wanted).removesuffix(ending)


def _updated(text: str, place: Place, old: Any, new: Any) -> str:
    """Change what is at a place. None stands for nothing, since TOML has no such value."""
    if old == new:
        return text
    lines = lines_of(text)
    own = next((i for i, ln in enumerate(lines) if ln.kind == "value" and ln.place == place), None)
    if own is not None and old == [] and _is_tables(new):
        return _updated(_spliced(lines, own, own + 1, ""), place, None, new)
    if own is not None:
        return _spliced(lines, own, own + 1, _rewritten(lines[own].text, old, new))
    if _is_tables(old) or _is_tables(new):
        return _with_entries(lines, place, old or [], new)
    if new is None:
        return _without_table(lines, place)
    if not isinstance(new, Mapping) or (old is None and _is_in_entry(place)):
        return _with_value(lines, place, new)
    if old is None and not new:
        return _with_header(lines, place)
    for key in (old := old or {}) | dict(new):
        text = _updated(text, (*place, key), old.get(key), new.get(key))
    return text


def _rewritten(statement: str, old: Any, new: Any) -> str:
    if new is None:
        return "".join(f"# {line}\n" for line in statement.split("\n")[:-1])
    key: str = KEY.findall(statement)[0].rstrip()
    document = tomlkit.parse("value" + statement.removeprefix(key))
    _assign(document, "value", old, new)
    return key + document.as_string().removeprefix("value")


def _assign(container: Any, key: str | int, old: Any, new: Any) -> None:
    """Change a value in an inline table or array, part by part."""
    if new is None:
        del container[key]
    elif isinstance(old, Mapping) and isinstance(new, Mapping) and old.keys() == new.keys():
        for name in old:
            _assign(container[key], name, old[name], new[name])
    elif isinstance(old, list) and isinstance(new, list):
        edits = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)]).get_opcodes()
        for _, start, end, first, last in reversed(edits):
            kept = min(end - start, last - first)
            for n in range(kept):
                _assign(container[key], start + n, old[start + n], new[first + n])
            for n in reversed(range(start + kept, end)):
                del container[key][n]
            for n in range(kept, last - first):
                container[key].insert(start + n, toml_value(new[first + n]))
    elif old != new:
        container[key] = toml_value(new)


def _with_value(lines: list[Line], place: Place, value: Any) -> str:
    table = place[:-1]
    beside = [i for i, ln in enumerate(lines) if ln.is_under(table) and len(ln.table) < len(place)]
    if table and not beside:
        return _with_value(lines_of(_with_header(lines, table)), place, value)
    last = beside[-1] if beside else -1
    within = lines[last].table if beside else ()
    for index, line in enumerate(lines):
        if (line.table, line.place) == (within, place) and KEY.match(line.uncommented):
            return _spliced(lines, index, index + 1, _rewritten(line.uncommented, None, value))
    return _spliced(lines, last + 1, last + 1, _setting(place[len(within) :], value))


def _with_header(lines: list[Line], place: Place) -> str:
    for index, line in enumerate(lines):
        if line.kind == "comment" and line.place == place and not KEY.match(line.uncommented):
            following = next((ln.kind for ln in lines[index:] if ln.is_live), "header")
            if following == "header":  # Or it would take over the rest of another table.
                return _spliced(lines, index, index + 1, line.uncommented)
    at = _room_for(lines, place)
    return _spliced(lines, at, at, f"\n[{_dotted(place)}]\n")


def _without_table(lines: list[Line], place: Place) -> str:
    return "".join(line.text for line in lines if not line.is_under(place))


def _with_entries(lines: list[Line], place: Place, old: list[Any], new: list[Entry] | None) -> str:
    """Put the entries of an array of tables in their new order, and then edit each."""
    spans = [_span(lines, (*place, index)) for index in range(len(old))]
    blocks = [
        _new_entry(place, entry) if entry.origin is None else _joined(lines[spans[entry.origin]])
        for entry in new or ()
    ]
    at = spans[-1].stop if spans else _room_for(lines, place)
    lines[at:at] = [Line(f"\n{block}", "blank") for block in blocks[len(spans) :]]
    for index, span in reversed(list(enumerate(spans))):
        if index < len(blocks):
            lines[span] = [Line(blocks[index], "blank")]
        else:
            del lines[span.start - (lines[span.start - 1].kind == "blank") : span.stop]
    text = _joined(lines)
    for index, entry in enumerate(new or ()):
        if entry.origin is not None:
            text = _updated(text, (*place, index), old[entry.origin], entry)
    return _updated(text, place, None, new) if new == [] else text


def _span(lines: list[Line], entry: Place) -> slice:
    """An entry's lines. Comments above the first are about them all, and stay where they are."""
    own = [index for index, line in enumerate(lines) if line.is_under(entry)]
    return slice(start_of(lines, own[0]) if entry[-1] else own[0], end_of(lines, own[-1]))


def _room_for(lines: list[Line], place: Place) -> int:
    """Where a new table can start: after its relatives, or else at the end."""
    related = [index for index, line in enumerate(lines) if line.is_under(place[:1])]
    if not related:
        return len(lines)
    last = related[-1]
    for index, line in enumerate(lines[last + 1 :], last + 1):
        if line.kind == "header":
            break
        last = index if line.is_live else last
    return end_of(lines, last)


def _new_entry(place: Place, entry: Entry) -> str:
    return f"[[{_dotted(place)}]]\n" + "".join(_setting((key,), entry[key]) for key in entry)


def _setting(keys: Place, value: Any) -> str:
    return f"{_dotted(keys)} = {toml_value(value).as_string()}\n"


def _dotted(place: Place) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in place if isinstance(key, str))


def toml_value(value: Any) -> Item:
    """A value as it is written after its key."""
    if isinstance(value, Mapping):
        pairs = ", ".join(_setting((key,), value[key])[:-1] for key in value)
        return tomlkit.value(f"{{ {pairs} }}" if pairs else "{}")
    if isinstance(value, list):
        return tomlkit.value(f"[{', '.join(toml_value(part).as_string() for part in value)}]")
    if isinstance(value, Decimal):
        return tomlkit.value(f"{value:f}")
    if isinstance(value, str) and "\n" in value.strip("\n") and not value.startswith("\n"):
        return tomlkit.value('"""\n' + tomlkit.string(value, multiline=True).as_string()[3:])
    item: Item = tomlkit.item(value)
    return item


def _is_tables(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(part, Mapping) for part in value)


def _is_in_entry(place: Place) -> bool:
    return any(isinstance(key, int) for key in place)


def _spliced(lines: list[Line], start: int, end: int, text: str) -> str:
    return _joined(lines[:start]) + text + _joined(lines[end:])


def _joined(lines: list[Line]) -> str:
    return "".join(line.text for line in lines)
