"""Between a setting's value and what stands in its control.

What stands in a form is called *typed*. It is a text for most settings, a list of texts for tick
boxes, a dictionary for a table, and a list of dictionaries for a list of tables.
"""

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from crowdtally.campaign.setup.fields import NAME, Field, dotted
from crowdtally.campaign.setup.toml_edits import loads, toml_value

Typed = Any
Sent = Callable[[str], list[str]]
"""Gives all the values that a browser sent under a name."""

ORIGIN = "#"
"""The key of a typed entry's index in the settings as they were shown. A new entry has ""."""

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_NUMBER = re.compile(r"-?(?=\.?\d)\d{0,15}(\.\d{0,15})?", re.ASCII)


def shown(field: Field, value: Any) -> Typed:
    """A value as the form shows it."""
    if field.control == "table":
        return shown_parts(field, value or {})
    if field.is_list:
        if field.control == "named":
            value = [{NAME: name, **entry} for name, entry in (value or {}).items()]
        return [shown_parts(field, entry) | {ORIGIN: str(n)} for n, entry in enumerate(value or ())]
    if field.control == "conditions":
        pairs = ((name, [to] if isinstance(to, str) else to) for name, to in (value or {}).items())
        return sorted(condition(name, choice) for name, choices in pairs for choice in choices)
    return "" if value is None else _tidied(_as_text(field, value))


def shown_parts(field: Field, table: Mapping[str, Any]) -> dict[str, Typed]:
    """A table or an entry as the form shows it. An empty one shows the defaults."""
    return {part.key: shown(part, table.get(part.key, part.default)) for part in field.parts}


def received(field: Field, sent: Sent, name: str = "") -> Typed:
    """What was typed in a form. A switch sends "false", and then "true" if it is on."""

    def table(name: str) -> dict[str, Typed]:
        return {part.key: received(part, sent, dotted(name, part.key)) for part in field.parts}

    if field.control == "table":
        return table(name)
    if field.is_list:
        return [table(dotted(name, n)) | {ORIGIN: origin} for n, origin in enumerate(sent(name))]
    if field.control == "conditions":
        return sorted({value for value in sent(name) if parts_of_condition(value)})
    return _tidied(["", *sent(name)][-1])


def value_of(field: Field, typed: Typed) -> Any:
    """The value of one setting that is not blank. A `ValueError` tells the organiser its fault."""
    match field.control:
        case "integer" | "number":
            return _number(field, typed)
        case "switch":
            return typed == "true"
        case "choice":
            return next((value for value in field.options if str(value) == typed), typed)
        case "lines":
            return entries_of(typed)
        case "letters":
            return typed.split()
        case "conditions":
            after: dict[str, list[str]] = {}
            for name, choice in map(parts_of_condition, typed):
                after.setdefault(name, []).append(choice)
            return {name: to[0] if len(to) == 1 else to for name, to in after.items()}
        case "toml":
            try:
                return loads(f"value = {typed}")["value"]
            except (tomllib.TOMLDecodeError, RecursionError):
                raise ValueError('Write it as in TOML, such as [1, 2] or { a = "b" }.') from None
    return typed


def in_words(typed: Typed) -> str:
    """What stands in a control or a list, for a person to read."""
    if isinstance(typed, str):
        return " = ".join(parts_of_condition(typed)) or typed
    if isinstance(typed, list):
        return "\n".join(map(in_words, typed))
    parts = (in_words(part).replace("\n", ", ") for key, part in typed.items() if key != ORIGIN)
    return " · ".join(filter(None, parts))


def entries_of(typed: Typed) -> list[str]:
    """The texts that were typed one on each line, or the names of a list's entries."""
    texts = typed.split("\n") if isinstance(typed, str) else (entry[NAME] for entry in typed)
    return [text.strip() for text in texts if text.strip()]


def condition(name: str, choice: str) -> str:
    """The value of the box that is ticked for "after this choice in that entry"."""
    return json.dumps([name, choice])


def parts_of_condition(value: str) -> tuple[str, ...]:
    """The entry's name and the choice in a ticked box, or nothing if no form has such a box."""
    try:
        name, choice = json.loads(value)
        return name.encode().decode(), choice.encode().decode()
    except (ValueError, TypeError, AttributeError, RecursionError):
        return ()


def number_text(field: Field, value: Any) -> str:
    """A number in the field's unit. An exact decimal, which comes as text, keeps its zeros."""
    number = Decimal(str(value)) * (100 if field.unit == "%" else 1)
    return f"{number if isinstance(value, str) else number.normalize():f}"


def _as_text(field: Field, value: Any) -> str:
    match field.control:
        case "integer" | "number":
            return number_text(field, value)
        case "switch" | "toml":
            return toml_value(value).as_string()
        case "lines":
            return "\n".join(value)
        case "letters":
            return " ".join(value)
    return str(value)


def _number(field: Field, typed: str) -> int | Decimal:
    typed = typed.removesuffix("%").rstrip() if field.unit == "%" else typed
    if not _NUMBER.fullmatch(typed):
        example = "12" if field.control == "integer" else "12 or 0.5"
        raise ValueError(f"Write a number such as {example}, with no comma.")
    number = Decimal(typed)
    if field.control == "number":
        return number / 100 if field.unit == "%" else number
    if number % 1:
        raise ValueError("Write a whole number.")
    return int(number)


def _tidied(text: str) -> str:
    """Text as it survives a trip through a browser, without what word processors leave in it."""
    return _UNPRINTABLE.sub(" ", re.sub(r"\r\n?", "\n", text)).strip()
