"""Telling the files that list items, such as a search, from those that are one item each."""

import re
from collections.abc import Sequence
from pathlib import Path

from crowdtally import notices
from crowdtally.errors import InputError
from crowdtally.formats.images import read_image
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source

EXTENSION = re.compile(r"(\.documents)?\.[A-Za-z0-9]{1,8}(\.gz)?\Z")

_LISTS = (
    ".ris .nbib .medline .bib .bibtex .enw .ciw .xml .json .jsonl .ndjson .csv .tsv .xlsx .xls "
    ".xlsb .ods .parquet .pubtator .conll .iob .bio .gz"
)
_PIECES = (".ann", ".conf", ".md", ".text")
_MOST_TEXTS = 100
"""More .txt files than this are taken for texts, with no look at each."""


def stands_alone(paths: Sequence[Path], *, loose: bool) -> set[Path]:
    """The files that are read by themselves. Of `loose` ones, so is any that we do not know."""
    suffixes = [path.suffix.lower() for path in paths]
    are_texts = ".ann" in suffixes or suffixes.count(".txt") > _MOST_TEXTS

    def is_list(path: Path, suffix: str) -> bool:
        if suffix == ".txt":
            return not are_texts and _is_export(path)
        return suffix in _LISTS.split() or (loose and suffix not in _PIECES and not _is_image(path))

    return {path for path, suffix in zip(paths, suffixes, strict=True) if is_list(path, suffix)}


def _is_export(path: Path) -> bool:
    """Many databases export .txt. A few words on one line look like a table, and are none."""
    source = Source(path)
    try:
        with notices.collecting(quiet=True):
            found = detect(source)
    except InputError:
        return True  # Its reader will say what is wrong with it.
    if found.name == "csv":
        return len(source.head_lines) > 1 and all(
            map(re.compile("[,;|]").search, source.head_lines)
        )
    return found.name != "texts"


def _is_image(path: Path) -> bool:
    try:
        return bool(read_image(path, "", size=16))
    except InputError:
        return False
