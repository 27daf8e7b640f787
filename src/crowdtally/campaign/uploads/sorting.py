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
_PIECES = (".ann", ".conf", ".md", ".text", ".txt")
_MOST_TEXTS = 100
"""More .txt files than this are taken for texts, with no look at each."""


def stands_alone(paths: Sequence[Path], *, loose: bool) -> set[Path]:
    """The files that are read by themselves. Of `loose` ones, so is any that we do not know."""
    suffixes = {path: path.suffix.lower() for path in paths}
    texts = [path for path in paths if suffixes[path] == ".txt"]
    are_texts = ".ann" in suffixes.values() or len(texts) > _MOST_TEXTS
    exports = set() if are_texts else set(filter(_is_export, texts))
    if not loose and 2 * len(exports) < len(texts):
        exports = set()  # In a folder of texts, one that looks like a table is still a text.
    if loose and len(texts) == 1 and [path.stem for path in paths].count(texts[0].stem) == 1:
        exports = set(texts)  # As a file, it can be given a format if it was taken for a text.
    return exports | {
        path
        for path, suffix in suffixes.items()
        if suffix in _LISTS.split() or (loose and suffix not in _PIECES and not _is_image(path))
    }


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
