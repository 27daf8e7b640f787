"""The names of the files that go with a table of spans."""

from pathlib import Path

from crowdtally.files import StrPath

_USUAL_TABLES = ("annotations", "spans")
_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")


def file_beside(table: StrPath, name: str) -> Path:
    """The file called `name` beside a table with a usual name, or else `<stem>.<name>`."""
    table = Path(table)
    stem = _stem(table)
    return table.with_name(name if stem in _USUAL_TABLES else f"{stem}.{name}")


def tables_sharing(table: Path) -> list[Path]:
    """The other tables in a folder that would read the same files, as `a.tsv` does with `a.csv`."""
    stems = _USUAL_TABLES if _stem(table) in _USUAL_TABLES else [_stem(table)]
    others = (table.with_name(stem + suffix) for stem in stems for suffix in _SUFFIXES)
    return [other for other in others if other != table and other.is_file()]


def _stem(table: Path) -> str:
    return Path(table.name.removesuffix(".gz")).stem
