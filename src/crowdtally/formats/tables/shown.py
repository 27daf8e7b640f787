"""shown.csv: the spans that a program had suggested for each reading, and whether they were shown.

It is a table of spans. Each row also has its reading's `shown`, and its `seconds`.
"""

from pathlib import Path

import polars as pl

from crowdtally.data.documents import NOBODY
from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.corpora.beside import file_beside
from crowdtally.formats.options import DETECT
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table, header_keys, open_table
from crowdtally.formats.tables.table import MISSING, Table, first, is_true

NAME = "shown.csv"

_NO = ("false", "f", "0", "0.0", "no")


def shown_beside(annotations: object) -> Path | None:
    """The shown.csv that goes with a file of workers' spans, if it has one."""
    if is_path(annotations) and Path(annotations).is_file():
        path = file_beside(annotations, NAME)
        if path.is_file() and {"start", "worker", "shown"} <= header_keys(Source(path)).keys():
            return path
    return None


def read_arms(given: StrPath | Frame) -> dict[tuple[str, str], tuple[bool, float | None]]:
    """Each reading's `shown` and `seconds`, by document and worker, if there is such a column."""
    if not is_path(given):
        table = frame_table(given, "suggestions", DETECT, companion=True)
    elif detect(source := Source(given, companion=True)).is_table:
        table = open_table(source)
    else:
        return {}
    columns = {name.strip().lower(): name for name in table.frame.columns}
    if "shown" not in columns:
        return {}
    docs = table.ids("item").cast(pl.String)
    workers = table.ids("worker").cast(pl.String) if table.has("worker") else [NOBODY] * len(docs)
    flags = table.text(columns["shown"]).fill_null("").str.strip_chars().str.to_lowercase()
    seconds = _seconds(table, columns["seconds"]) if "seconds" in columns else [None] * len(docs)
    arms: dict[tuple[str, str], tuple[bool, float | None]] = {}
    for row, (doc, worker, flag, took) in enumerate(
        zip(docs, workers, flags, seconds, strict=True)
    ):
        if not (is_true(flag) or flag in _NO):
            raise table.error(f"`shown` cannot be {flag[:40]!r}.", "Give 1 or 0.", row)
        if arms.setdefault((doc, worker), (is_true(flag), took))[0] != is_true(flag):
            problem = f"Worker {worker} was both shown the suggestions for {doc}, and not."
            raise table.error(problem, "Give every row of a reading the same `shown`.", row)
    return arms


def _seconds(table: Table, column: str) -> pl.Series:
    cells = table.plain_numbers(table.values(column)).cast(pl.String).replace(MISSING, None)
    seconds = cells.cast(pl.Float64, strict=False)
    if (
        odd := cells.is_not_null() & ~(seconds.is_finite() & (seconds >= 0)).fill_null(False)
    ).any():
        problem = f"{cells[first(odd)][:40]!r} is not a number of seconds."
        raise table.error(problem, "Mend it, or leave it empty.", first(odd))
    return seconds
