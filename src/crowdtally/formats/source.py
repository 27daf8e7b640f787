"""An input file, and the ways of looking at it that formats share."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar

from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.listing import Listing, list_folder
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.syntax import text

T = TypeVar("T")
Syntax = Literal["folder", "parquet", "excel", "xml", "json", "text"]

_SIGNATURES: dict[bytes, Syntax] = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
}
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\["\]])')
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[\w:]+[\s>])")


class Source:
    """A file or folder to be read, with what the user said about it.

    Args:
        path: The file or folder.
        options: The user's settings.
        companion: The options were given for another file, as they are for gold beside labels.
            Names of columns and sheets then apply only where this file has them.
    """

    def __init__(
        self, path: StrPath, options: TableOptions = DETECT, *, companion: bool = False
    ) -> None:
        self.path = path = _main_file(Path(path))
        self.companion = companion
        self.options = options.for_companion() if companion else options
        self.warnings = WarningCounts(path)
        self.results: dict[Callable[[Source], Any], Any] = {}

    def error(self, problem: str, remedy: str, line: int | None = None) -> InputError:
        """Make an error that names this file."""
        return InputError(problem, remedy, source=self.path, line=line)

    @property
    def suffix(self) -> str:
        """The file's extension in lower case, ignoring `.gz`."""
        return suffix_of(self.path)

    @cached_property
    def syntax(self) -> Syntax:
        """The container, judged by content and not by name."""
        if self.path.is_dir():
            return "folder"
        if binary := _SIGNATURES.get(next(text.read_blocks(self.path), b"")[:4]):
            return binary
        if self.suffix == ".spacy":
            problem = "crowdtally writes spaCy's files, but does not read them."
            raise self.error(problem, "Give the corpus that this one was made from.")
        if self.suffix == ".ann":  # An empty one is a reading with no marks.
            return "text"
        if not self.head.strip():
            raise self.error("This file is empty.", "Check that it was saved in full.")
        if _JSON.match(self.head) or self.suffix in (".json", ".jsonl", ".ndjson"):
            return "json"
        return "xml" if _XML.match(self.head) else "text"

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user named, or else the one found."""
        return self.options.encoding or text.find_encoding(self.path)

    @cached_property
    def head(self) -> str:
        """The start of the text: enough to tell its format."""
        return next(self.pieces(), "")[: 2**18]

    @cached_property
    def head_lines(self) -> list[str]:
        """The first lines that are not blank."""
        return [line for line in text.split_lines([self.head]) if line.strip()][:200]

    @cached_property
    def listing(self) -> Listing:
        """What a folder holds."""
        listing = list_folder(self.path)
        text.check_folder(self.path, listing.files)
        return listing

    @property
    def files(self) -> list[Path]:
        """Every file in a folder and below it, in order, apart from hidden ones."""
        return self.listing.files

    def pieces(self) -> Iterator[str]:
        """Yield the text piece by piece."""
        return text.read_pieces(self.path, self.encoding)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number. A byte order mark left by joining files is dropped."""
        for number, line in enumerate(text.split_lines(self.pieces()), 1):
            yield number, line.removeprefix("\ufeff")

    def contains(self, word: str | re.Pattern[str]) -> bool:
        """Whether a short word, or a short match of a pattern, occurs in the text."""
        pattern = re.compile(re.escape(word)) if isinstance(word, str) else word
        pairs = pairwise(chain([""], self.pieces()))
        return any(pattern.search(before[-200:] + piece) for before, piece in pairs)


def once(read: Callable[[Source], T]) -> Callable[[Source], T]:
    """Make a way of reading do its work once for each source, however many formats ask."""

    @wraps(read)
    def remembered(source: Source) -> T:
        if read not in source.results:
            source.results[read] = read(source)
        result: T = source.results[read]
        return result

    return remembered


def suffix_of(path: Path) -> str:
    """A file's extension in lower case, ignoring `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _main_file(path: Path) -> Path:
    """A folder of our own files stands for the chief one in it."""
    names = ("annotations.csv", "annotations.tsv", "spans.csv", "labels.csv", "documents.jsonl")
    try:
        return next((path / name for name in names if (path / name).is_file()), path)
    except OSError as error:
        raise text.unreadable(path, error) from error
