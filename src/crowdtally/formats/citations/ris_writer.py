"""Writing items as RIS, which every reference manager opens."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from crowdtally.formats.oddities import WarningCounts

_TAGS = {
    "item": "ID",
    "title": "TI",
    "authors": "AU",
    "year": "PY",
    "journal": "T2",
    "volume": "VL",
    "issue": "IS",
    "pages": "SP",
    "doi": "DO",
    "abstract": "AB",
}


def written(items: pl.DataFrame) -> list[str]:
    """The columns that RIS has a place for."""
    return [column for column in _TAGS if column in items.columns]


def write_ris(items: pl.DataFrame, path: Path, losses: WarningCounts) -> None:
    """Write a record for each row of a table of items."""
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for row in items.fill_null("").iter_rows(named=True):
            for tag, value in _fields(row):
                lines = value.strip().splitlines()
                losses.add("Fields whose line breaks became spaces", count=len(lines) > 1)
                if lines:
                    file.write(f"{tag}  - {' '.join(lines)}\n")
            file.write("ER  - \n\n")


def _fields(row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield "TY", "JOUR" if row.get("journal") else "GEN"
    for column, tag in _TAGS.items():
        value = row.get(column, "")
        if column == "authors":
            yield from ((tag, author) for author in _authors(value))
        elif column == "pages" and (pages := re.fullmatch(r"(\w+)-(\w+)", value)):
            yield from zip((tag, "EP"), pages.groups(), strict=True)
        else:
            yield tag, value


def _authors(text: str) -> list[str]:
    """Tables part names with semicolons, with `and`, or as in `Doe J, Roe R`."""
    if ";" in text:
        return text.split(";")
    if len(parts := re.split(r"\s+and\s+", text)) > 1 and all("," in part for part in parts):
        return parts
    parts = text.split(", ")
    initials = all(re.search(r"\w [A-Z][A-Z.-]{0,7}$", part) for part in parts)
    return parts if initials else [text]
