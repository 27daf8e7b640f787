"""Tables of labels: one row for each label, or one column for each worker."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import means_none
from crowdtally.formats import limits
from crowdtally.formats.oddities import report_lookalike_workers
from crowdtally.formats.syntax.choice_cells import are_numbered_choices, as_list, split_cells
from crowdtally.formats.syntax.json_nodes import spell
from crowdtally.formats.tables.choices import one_label_each
from crowdtally.formats.tables.columns import REPEAT, count_roles, name_key, usual_columns
from crowdtally.formats.tables.doubts import report_doubts
from crowdtally.formats.tables.table import MISSING, Table, distinct, is_unnamed, respell
from crowdtally.formats.tables.tick_columns import with_label_column
from crowdtally.formats.tables.ticks import label_ticks

_RATER = re.compile(
    r"(worker|annotator|rater|coder|judge|reviewer|labell?er|screener|reader|observer|expert"
    r"|assessor|grader|user|ann|[wra])(\d+)|(worker|annotator|rater|coder|judge|reviewer).+"
)
_SPREADSHEET_ERROR = r"^#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)$"
_TOTALS = ("total", "totals", "grandtotal")
_NOT_A_RATER = re.compile(
    r"(notes?|comments?|remarks?|date|time|timestamp|year|url|source|authors?|journal|batch|split"
    r"|consensus|majority|final|gold|truth|total|agreement|mean|average|index|probability)"
    r"(label|vote|decision|answer)?|groundtruth|truelabel"
)


def is_wide(table: Table) -> bool:
    """Whether a table has a column for each worker."""
    if table.options.layout != "auto":
        return table.options.layout == "wide"
    if table.has("worker") or table.options.worker or table.options.label:
        return False
    names = _possible_raters(table := _without_totals(table))
    if len(_named_raters(names)) > 1:
        return True
    if table.has("label") or all(name_key(name).isdigit() for name in table.frame.columns):
        return False  # A first row of bare numbers is data, and the header is missing.
    return len(_sharing_classes(table, names)) > max(1, len(names) / 2)


def is_gold(table: Table) -> bool:
    """Whether a table has labels that belong to no worker."""
    return table.has("label") and not (
        table.has("worker") or table.options.worker or is_wide(table)
    )


def with_index(table: Table, index: pl.DataFrame | None) -> Table:
    """Take a pandas index for the items' ids, in a table that has no column of them."""
    if index is None or table.has("item") or set(index.columns) & set(table.frame.columns):
        return table
    if index.columns[0] == "0":  # It has no name, so whole numbers may be what a filter left.
        if index.dtypes[0].is_integer() and (table.has("worker") or _item_column(table)):
            return table
        index = index.rename({"0": "item"})
    return replace(table, frame=index.hstack(table.frame))


def long_labels(table: Table) -> Table:
    """Return a table with just the columns item, worker, label and perhaps question."""
    _refuse_headless(table)
    may_be_wide = table.options.layout == "wide" or (
        table.has("question") and not table.has("worker")
    )
    if table.options.multiple and not may_be_wide:
        table = with_label_column(table)
    if is_wide(table):
        table = _unpivot(table)
    elif not table.has("worker") and not table.options.worker:
        raise table.missing("worker", _how_to_name_workers(table))
    else:
        report_doubts(table)
    columns = [table.ids("item"), table.ids("worker"), label_column(table), *question_column(table)]
    if not columns[1].dtype.is_integer():
        report_lookalike_workers(distinct(columns[1]).to_list(), table.source)
    long = replace(table, frame=pl.DataFrame(columns))
    return (
        label_ticks(long)
        if table.options.multiple
        else one_label_each(long, table.require("label"))
    )


def label_column(table: Table) -> pl.Series:
    """The labels, with numbers spelled plainly and a spreadsheet's errors made empty."""
    name = table.require("label")
    if isinstance(table.frame[name].dtype, pl.List | pl.Array):
        return _list_cells(table.frame[name]).alias("label")
    labels = table.values(name)
    if not labels.dtype.is_integer():
        found = distinct(labels)
        if errors := found.filter(found.str.contains(_SPREADSHEET_ERROR)).sort().to_list():
            notices.warn(f"Taken as empty labels: {', '.join(errors)}.", table.source)
            labels = respell(labels, lambda text: text.replace(errors, None))
        if odd := found.filter(found.is_in(MISSING) & ~found.is_in(errors)).sort().to_list():
            message = f"{odd[0]!r} is read as a class. If it means no answer, empty those cells."
            notices.warn(message, table.source)
        separator = table.options.choice_separator
        said = separator or table.options.decimal or table.decimal_comma
        unsaid = not said and len(found) <= limits.CLASSES
        is_listed = separator == "," or (table.options.multiple and not table.options.decimal)
        if is_listed or (unsaid and are_numbered_choices(set(found))):
            return labels.alias("label")
    return table.plain_numbers(labels).alias("label")


def question_column(table: Table) -> list[pl.Series]:
    """The question column in a list, or an empty list if no row names a question."""
    column = table.find("question")
    if column is None or table.values(column).null_count() == table.frame.height:
        return []
    return [table.ids("question")]


def _list_cells(lists: pl.Series) -> pl.Series:
    cells = [None if each is None else as_list(list(map(spell, each))) for each in lists.to_list()]
    return pl.Series(lists.name, cells, pl.String)


def _refuse_headless(table: Table) -> None:
    """A matrix whose first row is made of its own classes may have no header."""
    names = [name.partition(REPEAT)[0] for name in table.frame.columns if not is_unnamed(name)]
    if len(names) < 2 or table.lines is None or count_roles(names, table.options):
        return
    classes = set().union(*(_classes(table, name) for name in table.frame.columns[1:][:50]))
    if not all(class_key(name) in classes for name in names[1:]):
        return
    row, remedy = ", ".join(names[:6]), "The first row should name the columns"
    counted = names == [str(number) for number in range(len(names))]  # As pandas names them.
    if len(set(names)) < len(names) or (
        class_key(table.frame.columns[0]) in classes and not counted
    ):
        problem = f"The header is missing: the table starts with labels, {row}."
        raise table.error(problem, f"{remedy}: item, worker and label, or each worker.")
    notices.warn(f"Took {row} as the header, though it looks like labels. {remedy}.", table.source)


def _how_to_name_workers(table: Table) -> str:
    if "_trusted_judgments" in table.frame.columns:
        return "This is CrowdFlower's aggregated report. Download its full report instead."
    if count_roles(table.frame.columns, table.options):
        return "Name it with --worker-column, or use --layout wide if each worker has a column."
    return "The first row should name the columns: item, worker and label."


def _item_column(table: Table) -> str | None:
    """A wide table's ids: a column named for them, or else a first column with no repeats."""
    if (found := table.find("item")) or not table.frame.width:
        return found
    name = table.frame.columns[0]
    values = table.frame[name]
    unique = values.n_unique() == len(values) or table.has("question")
    return name if unique and not _RATER.fullmatch(name_key(name)) else None


def _possible_raters(table: Table) -> list[str]:
    taken = {_item_column(table), table.find("question")}
    for role in ("text", "title", "abstract", "image"):
        taken.update(usual_columns(role, table.frame.columns))
    return [
        name
        for name in table.frame.columns
        if name not in taken and not is_unnamed(name) and not _NOT_A_RATER.fullmatch(name_key(name))
    ]


def _named_raters(names: list[str]) -> list[str]:
    return [name for name in names if _RATER.fullmatch(name_key(name))]


def _rater_columns(table: Table) -> list[str]:
    names = _possible_raters(table)
    if table.options.layout == "wide":
        return names
    if len(named := set(_named_raters(names))) < 2:
        return _sharing_classes(table, names)
    classes = set().union(*(_classes(table, name) for name in named))
    return [name for name in names if name in named or _classes(table, name) <= classes]


def _classes(table: Table, column: str) -> set[str]:
    if table.frame[column].dtype.is_nested() and not _lists_ticks(table, column):
        return {column}
    cells = distinct(_cells(table, column)).head(limits.CLASSES + 1)
    if not table.options.multiple:
        return set(map(class_key, cells))
    lists = split_cells(cells, table.options.choice_separator).choices.values()
    parts = {part.strip() for names in lists for name in names for part in re.split("[;,]", name)}
    return {class_key(part) for part in parts if part and not means_none(part)}


def _lists_ticks(table: Table, column: str) -> bool:
    return table.options.multiple and isinstance(table.frame[column].dtype, pl.List)


def _cells(table: Table, column: str) -> pl.Series:
    """A worker's column. Most have gaps, so here `NA` is a gap and not a class."""
    if _lists_ticks(table, column):
        return _list_cells(table.frame[column])
    return table.values(column).cast(pl.String).replace(MISSING, None)


def _without_totals(table: Table) -> Table:
    item, last = _item_column(table), table.frame.height - 1
    if item is None or last < 0 or name_key(table.text(item)[last] or "") not in _TOTALS:
        return table
    return table.filter(pl.int_range(last + 1, eager=True) < last)


def _sharing_classes(table: Table, names: list[str]) -> list[str]:
    """The columns that draw on one small set of values, as raters' columns do."""
    sets = {name: found for name in names if 0 < len(found := _classes(table, name)) <= 200}
    columns = Counter(key for found in sets.values() for key in found)
    return [n for n, found in sets.items() if 2 * sum(columns[k] > 1 for k in found) >= len(found)]


def _unpivot(table: Table) -> Table:
    whole, table = table, _without_totals(table)
    if table is not whole:
        notices.warn("This row of totals was left out.", table.source, whole.line(len(table.frame)))
    item, raters = _item_column(table), _rater_columns(table)
    if not raters:
        raise table.error(f"No column of {table.listing()} is a worker's.", "Use --layout long.")
    if table.options.multiple and name_key(item or "") == "timestamp" and not table.has("item"):
        raise table.error(
            "This looks like a form's responses, with a row for each worker and not each item.",
            "Transpose it, so that each worker has a column. If it is right, use --item-column.",
        )
    if twice := [name.partition(REPEAT)[0] for name in raters if REPEAT in name]:
        problem = f"Two columns are called {twice[0]!r}."
        raise table.error(problem, "Give each worker's column its own name.")
    lines = pl.Series("line", table.line_numbers())
    ids = pl.int_range(1, len(lines) + 1, eager=True) if item is None else table.values(item)
    keys = [lines, ids.alias("item"), *question_column(table)]
    parts = [
        pl.DataFrame([*keys, _cells(table, name).alias("label")])
        .filter(pl.col("label").is_not_null() | (table.options.empty == "answer"))
        .with_columns(worker=pl.lit(name))
        for name in raters
    ]
    frame = pl.concat(parts).sort("line", maintain_order=True)
    used = {*raters, item, table.find("question")}
    unused = [name for name in table.frame.columns if name not in used]
    notices.warn(
        f"Read {len(raters):,} columns as workers, from {raters[0]!r} to {raters[-1]!r}"
        + (f"; not {', '.join(map(repr, unused[:8]))}" if unused else "")
        + (". Items are numbered by row." if item is None else "."),
        table.source,
    )
    options = replace(table.options, item=None, worker=None, label=None, question=None)
    return replace(table, frame=frame.drop("line"), lines=frame["line"], options=options)
