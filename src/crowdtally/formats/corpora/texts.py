"""A folder of texts or images, or one plain text. A file's name is its item's id."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.formats.base import Content, Format, Record
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import read_text
from crowdtally.formats.tables.columns import count_roles
from crowdtally.formats.tables.delimited import find_dialect
from crowdtally.formats.tables.table import Table

_KINDS = dict.fromkeys((".txt", ".text", ".md"), "text")
_KINDS |= dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "image")
_KINDS |= dict.fromkeys((".png", ".apng", ".gif", ".webp", ".avif", ".bmp"), "image")
_NAMED = 5
_OTHERS = "Files left out because they are neither texts nor images that browsers show safely"


def _detect(source: Source) -> Content | None:
    if source.syntax == "folder":
        return "items" if any(p.suffix.lower() in _KINDS for p in source.files) else None
    if _KINDS.get(source.suffix) != "text" or source.options.named_columns():
        return None
    lines = source.head_lines
    prose = "\t" not in source.head and sum(len(line.split()) for line in lines) > 4 * len(lines)
    headed = prose and count_roles(find_dialect(source).header, source.options) > 1
    return "items" if prose and not headed else None


def _files_by_item(source: Source) -> dict[str, dict[str, Path]]:
    """A text and an image with one name are one item. Two images keep their extensions."""
    if source.syntax != "folder":
        return {source.path.stem: {"text": source.path}}
    items: dict[str, dict[str, Path]] = {}
    others = []
    for path in source.files:
        if kind := _KINDS.get(path.suffix.lower()):
            name = _name(source, path)
            stem = name.removesuffix(path.suffix)
            items.setdefault(name if kind in items.get(stem, ()) else stem, {})[kind] = path
        else:
            others.append(path)
    _warn_of(source, _OTHERS, others)
    _warn_of(source, "Hidden files and folders left out", source.listing.hidden)
    _warn_of(source, "Folders left out because they are links or unreadable", source.listing.closed)
    return items


def _name(source: Source, path: Path) -> str:
    return path.relative_to(source.path).as_posix().encode(errors="replace").decode()


def _warn_of(source: Source, what: str, paths: Sequence[Path]) -> None:
    """Name the first few of each extension, so that many of one never hide another."""
    by_suffix = defaultdict(list)
    for path in paths:
        by_suffix[path.suffix.lower()].append(_name(source, path))
    listed = [
        ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else "")
        for names in by_suffix.values()
    ]
    if listed:
        notices.warn(f"{what}: {len(paths):,} ({'; '.join(listed)}).", source.path)


def _items(source: Source) -> Table:
    rows = [
        (
            item,
            read_text(paths["text"], source.options.encoding) if "text" in paths else None,
            str(paths["image"].absolute()) if "image" in paths else None,
        )
        for item, paths in _files_by_item(source).items()
    ]
    frame = pl.DataFrame(rows, dict.fromkeys(("item", "text", "image"), pl.String), orient="row")
    return Table(frame.select(c for c in frame if c.null_count() < len(c)), source.path)


def _records(source: Source) -> Iterator[Record]:
    items = _files_by_item(source)
    images = [paths["image"] for paths in items.values() if "image" in paths]
    _warn_of(source, "Images left out", images)
    for item, paths in items.items():
        if path := paths.get("text"):
            yield Record(item, read_text(path, source.options.encoding), source=path)


FORMAT = Format(_detect, records=_records, items=_items)
