"""The names of the files that go with a table of spans."""

from pathlib import Path

from crowdtally.files import StrPath

_USUAL_TABLES = ("annotations", "spans")


def file_beside(table: StrPath, name: str) -> Path:
    """The file called `name` beside a table with a usual name, or else `<stem>.<name>`."""
    table = Path(table)
    stem = Path(table.name.removesuffix(".gz")).stem
    return table.with_name(name if stem in _USUAL_TABLES else f"{stem}.{name}")
