"""The RIS tag that each field of another format belongs under, as `ris_tags.toml` lists them."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from crowdtally.formats.citations.records import OWN_TABLE, TABLE
from crowdtally.formats.tables.citation_columns import FIELD_COLUMN
from crowdtally.formats.tables.columns import name_key

_TYPES = {
    "CHAP": "chapter|book ?section|incollection|inbook",
    "CPAPER": "conference|proceedings",
    "THES": "thesis|dissertation",
    "RPRT": "report",
    "NEWS": "newspaper",
    "MGZN": "magazine",
    "JOUR": "journal|article|^j$",
    "BOOK": r"\bbook|^b$",
    "ELEC": "web ?page|online",
    "PAT": "patent|^p$",
    "DATA": "dataset",
    "UNPB": "unpublished|preprint|manuscript",
}


def field_origin(format: str, name: str) -> tuple[str, str]:
    """The format and name that a field first came with. A table's `ris:KW` was RIS's `KW`."""
    if format not in (TABLE, OWN_TABLE):
        return format, name
    kept = FIELD_COLUMN.fullmatch(name)
    return (kept[1], kept[2]) if kept else (TABLE, name)


@lru_cache(maxsize=4096)
def ris_tag(format: str, name: str) -> str:
    """The tag for a field of this format, or "" if RIS has none."""
    format, name = field_origin(format, name)
    if tag := _tags().get((format, name)):
        return tag
    if format == "ris":
        return name if re.fullmatch("(?!ER)[A-Z][A-Z0-9]", name) else ""
    return _tags().get(("words", name_key(name)), "")


@cache
def _tags() -> dict[tuple[str, str], str]:
    formats = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        (format, name_key(name) if format == "words" else name): tag
        for format, tags in formats.items()
        for tag, names in tags.items()
        for name in names
    }


def ris_type(kind: str) -> str:
    """RIS's code for a type of reference, such as `Book Section`, or "" if it is not known."""
    codes = (code for code, words in _TYPES.items() if re.search(words, kind.lower()))
    return next(codes, kind if re.fullmatch("[A-Z]{3,7}", kind) else "")
