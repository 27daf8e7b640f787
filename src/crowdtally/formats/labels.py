"""Reading labels, gold and groups from any file or data frame."""

from collections import Counter

import polars as pl

from crowdtally.data.frames import Frame, index_columns
from crowdtally.files import StrPath, is_path
from crowdtally.formats.oddities import usual_spellings
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.label_rows import (
    label_column,
    long_labels,
    question_column,
    refuse_free_text,
    with_index,
)
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.span_rows import has_spans
from crowdtally.formats.tables.table import Table, first

_SPANS = "This holds spans, not labels.", "Merge spans with `crowdtally aggregate spans`."


def read_labels(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read who said what about which item, from a table of any layout or a tool's export.

    Returns:
        The columns item, worker, label and perhaps question. They are String, Categorical, or
            integers where they came as such. An empty label is null.
    """
    if is_path(given):
        return checked_labels(answer_table(Source(given, options)))
    return checked_labels(with_index(frame_table(given, "labels", options), index_columns(given)))


def read_gold(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read trusted labels: item, label, perhaps question, then the other columns as they are.

    Column names in `options` apply where this table has them.
    """
    if is_path(given):
        return checked_gold(answer_table(Source(given, options, companion=True), gold=True))
    return checked_gold(frame_table(given, "gold", options, companion=True))


def read_groups(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read each worker's group, as text. Workers whose group is empty are left out."""
    if is_path(given):
        return checked_groups(open_table(Source(given, options, companion=True)))
    return checked_groups(frame_table(given, "groups", options, companion=True))


def answer_table(source: Source, *, gold: bool = False) -> Table:
    """Open the answers in a file, whatever its format; with `gold`, the trusted ones."""
    found = detect(source)
    if found.format.labels is None:
        if found.content == "spans":
            raise source.error(*_SPANS)
        problem = f"This {found.name} file holds items, but no labels."
        raise source.error(problem, "Give a table with item, worker and label.")
    table = ((gold and found.format.gold) or found.format.labels)(source)
    source.warnings.report()
    return table


def checked_labels(table: Table) -> pl.DataFrame:
    """Return a table's labels, one a row."""
    if has_spans(table):
        raise table.error(_SPANS[0], f"{_SPANS[1]} To ignore start and end, use --layout long.")
    table = long_labels(table)
    if table.frame.is_empty():
        raise table.error("There are no labels here.", "Add a row for each label.")
    refuse_free_text(table)
    return table.frame


def checked_gold(table: Table) -> pl.DataFrame:
    """Return a table's trusted labels, with its other columns after them."""
    if has_spans(table):
        raise table.error(_SPANS[0], "Give a table with item and label.")
    used = {table.find(role) for role in ("item", "label", "question")}
    others = [
        table.plain_numbers(table.text(name))
        if name.startswith(("p_", "probability"))
        else table.frame[name]
        for name in table.frame.columns
        if name not in {*used, "item", "label", "question"}
    ]
    return pl.DataFrame([table.ids("item"), label_column(table), *question_column(table), *others])


def checked_groups(table: Table) -> pl.DataFrame:
    """Return a table's workers and their groups, each worker once."""
    table = table.filter(table.values(table.require("group")).is_not_null())
    frame = pl.DataFrame([table.ids("worker"), table.ids("group")]).cast(pl.String)
    usual = usual_spellings(Counter(frame["group"]), "group", table.source)
    frame = frame.with_columns(pl.col("group").replace(usual))
    earlier = frame.select(pl.first("group").over("worker")).to_series()
    if (differs := earlier != frame["group"]).any():
        worker, group = frame.row(row := first(differs))
        problem = f"Worker {worker!r} is in both {earlier[row]!r} and {group!r}."
        raise table.error(problem, "Give each worker one group.", row)
    return frame.unique(maintain_order=True)
