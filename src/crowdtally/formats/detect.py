"""Telling a file's format from its content."""

from typing import NamedTuple

from crowdtally import notices
from crowdtally.files import StrPath
from crowdtally.formats import registry
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import Content, Format
from crowdtally.formats.source import Source, once
from crowdtally.formats.tables.delimited import find_dialect


class Detected(NamedTuple):
    """A file's format, and what the file mainly holds."""

    name: str
    format: Format
    content: Content


def holds_spans(path: StrPath, options: TableOptions = DETECT) -> bool:
    """Whether a file holds marked spans, as against labels or bare items."""
    return file_content(path, options) == "spans"


def file_content(path: StrPath, options: TableOptions = DETECT) -> Content:
    """Say whether a file mainly holds `labels`, `spans` or bare `items`."""
    with notices.collecting(quiet=True):  # Whoever reads the file next will hear them.
        return detect(Source(path, options)).content


@once
def detect(source: Source) -> Detected:
    """Return the format that the user named, or else the first that knows the file."""
    name = source.options.format
    if name is not None:
        found = registry.load(name)
        content = found.detect(source) if name in registry.names(source.syntax) else None
        guess: Content = "spans" if found.records else "labels" if found.labels else "items"
        return Detected(name, found, content or guess)
    for name in registry.names(source.syntax):
        found = registry.load(name)
        if content := found.detect(source):
            tabs = name == "csv" and find_dialect(source).delimiter == "\t"
            return Detected("tsv" if tabs else name, found, content)
    kind = {"xml": "XML", "json": "JSON", "folder": "folder"}.get(source.syntax, "file")
    raise source.error(
        f"This {kind} is in no format that crowdtally reads.",
        "See the formats in docs/files.md, or name one with --from.",
    )
