"""Reading labels, gold and groups from any file or data frame."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import polars as pl

from crowdtally.data.frames import Frame, index_columns
from crowdtally.data.ticks import parent_of, tick_questions
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path
from crowdtally.formats.groups import checked_groups
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.choice_cells import NO_SEPARATOR
from crowdtally.formats.tables.choices import gold_for, one_label_each
from crowdtally.formats.tables.free_text import refuse_free_text
from crowdtally.formats.tables.label_rows import (
    is_gold,
    label_column,
    long_labels,
    question_column,
    with_index,
)
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.pair_rows import names_winners
from crowdtally.formats.tables.span_rows import has_spans
from crowdtally.formats.tables.table import Table, distinct
from crowdtally.formats.tables.tick_columns import with_label_column
from crowdtally.formats.tables.ticks import gold_ticks, label_ticks, lists_questions
from crowdtally.notices import collecting, warn

AS_TICKS = "as_ticks"
"""A column of gold that has been read as ticks, for questions that were given."""

_SPANS = "This holds spans, not labels.", "Merge spans with `crowdtally aggregate spans`."


def read_labels(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read who said what about which item, from a table of any layout or a tool's export.

    Returns:
        The columns item, worker, label and perhaps question. They are String, Categorical, or
            integers where they came as such. An empty label is null.
    """
    if is_path(given):
        return labels_in(Source(given, options))
    return checked_labels(with_index(frame_table(given, "labels", options), index_columns(given)))


def read_labels_and_gold(
    given: StrPath | Frame, gold: StrPath | Frame | None, options: TableOptions
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Read labels, and gold for them: that given, or else what a tool's export marks as right."""
    if gold is None and is_path(given):
        source = Source(given, options)
        labels = labels_in(source)
        return labels, gold_in(source, questions_of(labels) if options.multiple else ())
    labels = read_labels(given, options)
    return labels, None if gold is None else read_gold_for(labels, gold, options)


def read_picks_and_gold(
    given: StrPath | Frame, gold: StrPath | Frame | None, options: TableOptions
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The same where each item has its own choices: labels are ids, one in a cell, and many."""
    options = replace(options, choice_separator=NO_SEPARATOR)
    if is_path(given):
        table, marked = answer_table(source := Source(given, options)), gold_in(source)
    else:
        table, marked = frame_table(given, "labels", options), None
    labels = long_labels(table).frame
    return labels, marked if gold is None else read_gold(gold, options, questions_of(labels))


def read_gold_for(
    labels: pl.DataFrame, gold: StrPath | Frame, options: TableOptions
) -> pl.DataFrame:
    """Read gold for the questions that some labels answer, and as ticks if they are."""
    questions = questions_of(labels)
    may_be_ticks = any(map(parent_of, questions)) and tick_questions(classes_of(labels))
    if may_be_ticks and not _names_any(gold, questions, options):
        options = replace(options, multiple=True)
    return read_gold(gold, options, questions)


def _names_any(gold: StrPath | Frame, questions: Collection[str], options: TableOptions) -> bool:
    """Whether gold answers any of these questions by name, and so lists no ticks."""
    with collecting(quiet=True), suppress(InputError):  # Reading it in earnest will say it all.
        return not set(questions).isdisjoint(questions_of(read_gold(gold, options, ())))
    return False


def read_gold(
    given: StrPath | Frame,
    options: TableOptions = DETECT,
    questions: Collection[str] | None = None,
) -> pl.DataFrame:
    """Read trusted labels: item, label, perhaps question, then the other columns as they are.

    Args:
        given: A table, or a tool's export.
        options: Its column names apply where this table has them.
        questions: Those that the gold is for. Where they are the choices of one question, a
            cell of the gold lists those that should be ticked.
    """
    if not is_path(given):
        return checked_gold(frame_table(given, "gold", options, companion=True), questions)
    source = Source(given, options, companion=True)
    marked = gold_in(source, questions if options.multiple else ())
    return checked_gold(answer_table(source), questions) if marked is None else marked


def questions_of(labels: pl.DataFrame) -> list[str]:
    """The names of a table's questions, if it has any."""
    return distinct(labels["question"]).sort().to_list() if "question" in labels.columns else []


def classes_of(labels: pl.DataFrame) -> dict[str, list[str]]:
    """The different labels of each question in a table that names them."""
    pairs = labels.select("question", "label").unique().drop_nulls().cast(pl.String)
    return dict(pairs.group_by("question").agg("label").sort("question").rows())


def read_groups(given: StrPath | Frame, options: TableOptions = DETECT) -> pl.DataFrame:
    """Read each worker's group, as text, and any `model` and `price`: see `data/groups.py`."""
    if is_path(given):
        return checked_groups(open_table(Source(given, options, companion=True)))
    return checked_groups(frame_table(given, "groups", options, companion=True))


def labels_in(source: Source) -> pl.DataFrame:
    """Read the workers' labels in a file that is already open."""
    table = answer_table(source)
    if is_gold(table) and gold_in(source) is not None:
        problem = "Every answer in this export is marked as right, so it holds only gold."
        raise source.error(problem, "Give it with --gold, beside the workers' labels.")
    return checked_labels(table)


def gold_in(source: Source, questions: Collection[str] | None = ()) -> pl.DataFrame | None:
    """Read the answers that an open file marks as right, if it marks any."""
    table = detect(source).format.gold(source)
    source.warnings.report()
    return None if table is None else checked_gold(table, questions)


def answer_table(source: Source) -> Table:
    """Open the answers in a file, whatever its format."""
    found = detect(source)
    if found.content == "pairs":
        problem = "This holds comparisons of two items, not labels."
        raise source.error(problem, "Merge them with `crowdtally aggregate pairs`.")
    if found.format.labels is None:
        if found.content == "spans":
            raise source.error(*_SPANS)
        problem = f"This {found.name} file holds items, but no labels."
        raise source.error(problem, "Give a table with item, worker and label.")
    table = found.format.labels(source)
    source.warnings.report()
    return table


def checked_labels(table: Table) -> pl.DataFrame:
    """Return a table's labels, one a row."""
    if has_spans(table):
        raise table.error(_SPANS[0], f"{_SPANS[1]} To ignore start and end, use --layout long.")
    if names_winners(table):
        message = "These look like comparisons of two items, but are read as labels. To rank the "
        warn(message + "items, use `aggregate pairs`, or `--kind pairs`.", table.source)
    table = long_labels(table)
    if table.frame.is_empty():
        raise table.error("There are no labels here.", "Add a row for each label.")
    refuse_free_text(table)
    return table.frame


def checked_gold(table: Table, questions: Collection[str] | None = None) -> pl.DataFrame:
    """Return a table's trusted labels, with its other columns after them."""
    if has_spans(table):
        raise table.error(_SPANS[0], "Give a table with item and label.")
    table = with_label_column(table) if table.options.multiple else table
    used = {table.find(role) for role in ("item", "label", "question")}
    others = [
        table.plain_numbers(table.text(name))
        if name.startswith(("p_", "probability"))
        else table.frame[name]
        for name in table.frame.columns
        if name not in {*used, "item", "label", "question"}
    ]
    columns = [table.ids("item"), label_column(table), *question_column(table), *others]
    gold = replace(table, frame=pl.DataFrame(columns))
    if questions and (table.options.multiple or lists_questions(gold, questions)):
        return gold_ticks(gold, questions).frame.with_columns(pl.lit(True).alias(AS_TICKS))
    if table.options.multiple:
        return label_ticks(gold).frame
    if questions is None and not table.has("probability"):  # A result has one class in a cell.
        return one_label_each(gold, table.require("label"), blanks_answer=False).frame
    return gold_for(gold, questions or ()).frame
