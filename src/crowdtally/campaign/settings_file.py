"""`campaign.toml` as any editor saves it, with errors that say what to type."""

import codecs
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from crowdtally import files
from crowdtally.campaign.settings import Settings
from crowdtally.data.sections import Section
from crowdtally.errors import InputError
from crowdtally.formats.syntax import text as formats_text
from crowdtally.kinds import task_settings

MAX_BYTES = 1 << 20


def read_text(path: Path) -> str:
    """Read a file that a person edits, in whichever encoding and line ends their editor chose."""
    if path.exists() and path.stat().st_size > MAX_BYTES:
        raise InputError("This file is over 1 MB, the limit.", "Shorten it.", source=path)
    return re.sub(r"\r\n?", "\n", formats_text.read_text(path))


def write_text(path: Path, text: str) -> None:
    """Replace such a file, whole or not at all, with its line ends, encoding and permissions."""
    path = path.resolve()
    content = _encoded_like(path, text)
    if len(content) > MAX_BYTES:
        raise InputError("This would be over 1 MB, the limit.", "Shorten it.", source=path)
    with files.new_file(path) as scratch:
        scratch.write_bytes(content)
        with suppress(FileNotFoundError, PermissionError, AttributeError):  # Windows has no chown.
            shutil.copymode(path, scratch)
            os.chown(scratch, path.stat().st_uid, path.stat().st_gid)


def read_settings(path: Path) -> Settings:
    """Read and check a campaign's settings."""
    return parse_settings(read_text(path), path)


def parse_settings(text: str, path: Path) -> Settings:
    """Check the settings in the text of this file."""
    try:
        return Settings.model_validate(tomllib.loads(text, parse_float=Decimal))
    except RecursionError as error:
        raise InputError("This file is nested too deeply.", source=path) from error
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), path) from error
    except ValidationError as error:
        # A mistyped name also makes its setting go missing, so it is the one to report.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise _setting_error(fault, text, path) from error


def setting_names() -> list[str]:
    """Every table and setting, the tasks' too, by its dotted name."""
    return list(_names(task_settings() | _types(Settings)))


def _encoded_like(path: Path, text: str) -> bytes:
    """An older encoding gives way to UTF-8, since it would have to be guessed again."""
    try:
        encoding = formats_text.find_encoding(path)
        old = formats_text.read_text(path, encoding)
    except InputError:
        return text.encode()
    if path.read_bytes().startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    return text.encode(encoding if encoding.startswith("utf") else "utf-8")


def _types(section: type[Section]) -> dict[str, Any]:
    return {name: field.annotation for name, field in section.model_fields.items()}


def _names(types: dict[str, Any]) -> Iterator[str]:
    for name, annotation in types.items():
        yield name
        for section in _sections_in(annotation):
            yield from (f"{name}.{inner}" for inner in _names(_types(section)))


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for part in get_args(annotation):
        yield from _sections_in(part)


def _syntax_error(message: str, path: Path) -> InputError:
    place = re.search(r" \(at line (\d+), column \d+\)", message)
    return InputError(
        f"This is not valid TOML: {message[: place.start()] if place else message}.",
        'Put text in straight quotes ("…"), write numbers as 0.06 and switches as true or '
        "false, double any backslash, and give each setting once.",
        source=path,
        line=int(place[1]) if place else None,
    )


def _setting_error(fault: ErrorDetails, text: str, path: Path) -> InputError:
    names = [part for part in fault["loc"] if isinstance(part, str)]
    name = ".".join(names)
    line = _line_of(fault["loc"], text)
    if fault["type"] == "extra_forbidden":
        remedy = f"Did you mean `{_nearest(names)}`?"
        return InputError(f"There is no setting `{name}`.", remedy, source=path, line=line)
    if fault["type"] == "missing":
        return InputError(f"`{name}` is missing.", "Add it.", source=path, line=line)
    reason = _REASONS.get(fault["type"], fault["msg"]).removeprefix("Value error, ")
    reason = reason.replace("Input should", "it should")
    problem = f"`{name}` cannot be used" if name else "These settings cannot be used"
    return InputError(f"{problem}: {reason}.", source=path, line=line)


_REASONS = {
    "tuple_type": "it should be a list in square brackets",
    "model_type": "it should be a table of settings",
    "too_short": "it needs two or more entries",
}


def _nearest(names: list[str]) -> str:
    """The valid name most like this one: in its own table if one is close, or else anywhere."""
    if names[0] == "groups" and len(names) > 2:
        return f"groups.{names[1]}.reading"
    *table, typed = names
    known = [name.split(".") for name in setting_names()]
    anywhere = {parts[-1]: parts for parts in reversed(known)}
    beside = {parts[-1]: parts for parts in known if parts[:-1] == table}
    typed = typed.lower().replace("-", "_")
    for among, cutoff in ((beside, 0.7), (anywhere, 0.7), (beside or anywhere, 0.0)):
        if close := get_close_matches(typed, among, n=1, cutoff=cutoff):
            break
    return ".".join(among[close[0]])


def _line_of(place: tuple[Any, ...], text: str) -> int | None:
    """The line that sets `place`, or failing that the line that opens its table."""
    found = None
    table: tuple[Any, ...] = ()
    repeats: dict[tuple[Any, ...], int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)\s*([\w.-]+)\s*\]", line):
            here = table = tuple(header[2].split("."))
            if header[1] == "[[":
                repeats[table] = repeats.get(table, -1) + 1
                here = table = (*table, repeats[table])
        elif key := re.match(r"\s*([\w.-]+)\s*=", line):
            here = (*table, *key[1].split("."))
        else:
            continue
        if here == place[: len(here)] or (found is None and place and here[: len(place)] == place):
            found = number
    return found
