"""Writing tables and JSON. These are plain writes: call them inside `files.new_files`."""

import io
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

import polars as pl

from crowdtally.files import StrPath

TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet")

_ROWS_AT_ONCE = 10_000
_Row = TypeVar("_Row")

# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text, and text
# that already has apostrophes there gets one more, so that reading can always take one away.
_FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$|^[+-]$"


def text_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> pl.DataFrame:
    """A table whose columns are all text, even when it has no rows."""
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")


def write_csv(frame: pl.DataFrame, path: StrPath) -> None:
    """Write UTF-8 CSV in which no cell is a formula, and that `read_table` reads unchanged."""
    write_table(frame, Path(path), "csv")


def write_frames(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """As `write_csv`, for a table that comes in one or more parts."""
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            append_csv(frame, file, header=not number)


def write_rows(
    rows: Iterable[_Row],
    table_of: Callable[[list[_Row]], pl.DataFrame],
    path: Path,
    *,
    if_any: bool = False,
) -> None:
    """As `write_csv`, for what `table_of` makes of the rows, a few thousand at a time.

    Args:
        if_any: Write no file if there are no rows.
    """
    rest = iter(rows)
    parts = iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])
    if (first := next(parts, [])) or not if_any:
        write_frames(map(table_of, chain([first], parts)), path)


def write_table(frame: pl.DataFrame, path: Path, format: str) -> None:
    """Write a table in one of `TABLE_FORMATS`."""
    with path.open("wb") as file:
        if format == "parquet":
            frame.write_parquet(buffer := io.BytesIO())
            file.write(buffer.getbuffer())
        elif format == "jsonl":
            file.writelines(part.write_ndjson().encode() for part in frame.iter_slices(500_000))
        else:
            append_csv(frame, file, header=True, delimiter="\t" if format == "tsv" else ",")


def append_csv(frame: pl.DataFrame, file: IO[bytes], *, header: bool, delimiter: str = ",") -> None:
    """Add rows to an open file, as `write_csv` writes them."""
    names = pl.select(_guard(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    texts = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    for start in range(0, max(frame.height, 1), 500_000):
        part = frame.slice(start, 500_000).with_columns(texts.cast(pl.String))
        # Most columns have nothing to guard, which is much quicker to see.
        odd = [c.name for c in part.select(texts) if c.str.contains(f"^(?:{_FORMULA}|$)").any()]
        part = part.with_columns(_guard(pl.selectors.by_name(odd)).name.keep())
        part.columns = names.to_list()
        # Python does the writing, so that a full disk is an ordinary OSError.
        text = io.BytesIO()
        part.write_csv(text, include_header=header and not start, separator=delimiter)
        file.write(text.getbuffer())


def unguard(cells: pl.Expr) -> pl.Expr:
    """Take away the apostrophe that keeps a cell from being a formula."""
    return cells.str.replace(f"^'({_FORMULA})", "${1}")


def write_json(value: Any, path: StrPath) -> None:
    """Write indented JSON. Arrays become lists, decimals and paths text, and NaN null."""
    text = json.dumps(_plain(value), indent=2, ensure_ascii=False, allow_nan=False)
    Path(path).write_text(text + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")


def json_line(value: Any) -> str:
    """Spell one line of JSON Lines, with no character that another reader may take for its end."""
    line = json.dumps(value, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"


def _guard(cells: pl.Expr) -> pl.Expr:
    risky = cells.str.contains(f"^{_FORMULA}") & ~cells.str.contains(_HARMLESS)
    return pl.when(risky).then(cells.str.replace("^", "'")).when(cells != "").then(cells)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Decimal | Path) else value
