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

_WORD = (".doc", ".docx", ".odt", ".rtf")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp")
_SEND_TEXT = "which cannot be read. Send the citations as an export, or the text as a .txt file."
_SEND_IMAGE = "which browsers cannot all show safely. Convert it to PNG or JPEG."


def why_unusable(path: Path) -> str:
    """What a file is and what to send instead, if it is of a kind that no reader takes."""
    with path.open("rb") as file:
        head, suffix = file.read(5), path.suffix.lower()
    if head == b"%PDF-":
        return f"A PDF, {_SEND_TEXT}"
    if suffix in _WORD and head.startswith((b"PK", b"\xd0\xcf", b"{\\rtf")):
        return f"A Word file or the like, {_SEND_TEXT}"
    if head.startswith((b"II*\0", b"MM\0*")):
        return f"A TIFF image, {_SEND_IMAGE}"
    if suffix in (".heic", ".svg"):
        return f"An image in {suffix[1:].upper()}, {_SEND_IMAGE}"
    if suffix in _PICTURES and not _is_image(path):
        return "An image that is damaged, or over 50 MB. Save it again as PNG or JPEG."
    return ""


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
