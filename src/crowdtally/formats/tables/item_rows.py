"""Tables of items: an id, and a title, abstract, text, image or numbers for each."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.formats.base import Record, titled
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.tables.columns import SURE_IDS, name_key, usual_columns
from crowdtally.formats.tables.table import Table, first, is_unnamed

_ROLES = ("title", "abstract", "text", "image")


def name_for(text: str) -> str:
    """Make an id from an item's text, so that it is the same in any file and any order."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def describes_items(table: Table) -> bool:
    """Whether a table has something that a worker could be shown."""
    return any(table.has(role) for role in _ROLES)


def is_prose(cells: Sequence[str | None]) -> bool:
    """Whether some of a column's cells read as sentences, and not as names or codes."""
    filled = [cell for cell in cells if cell]
    return sum(len(cell.split(maxsplit=50)) for cell in filled) >= 3 * len(filled) > 0


def shown_columns(items: pl.DataFrame) -> pl.DataFrame | None:
    """Checked items' ids, with what a reader would be shown; or None if there is nothing."""
    shown = [role for role in _ROLES if role in items.columns]
    return items.select("item", *shown) if shown else None


def title_key(titles: pl.Series) -> pl.Series:
    """What all spellings of a title share, whatever their case and punctuation."""
    return titles.str.to_lowercase().str.replace_all(r"\W+", "")


def checked_items(table: Table) -> Table:
    """Return each item once, as text: `item` first, and usual columns under their own names."""
    table, warnings = _item_columns(table), WarningCounts(table.source)
    if table.frame.is_empty():
        raise table.error("There are no items here.", "Add a row for each item.")
    table = _drop_repeats(table, warnings)
    _report_lookalikes(table, warnings)
    warnings.report()
    return table


def _drop_repeats(table: Table, warnings: WarningCounts) -> Table:
    frame = table.frame
    if not (repeats := ~frame["item"].is_first_distinct()).any():
        return table
    original = frame.select("item").with_row_index().select(pl.first("index").over("item"))["index"]
    shown = [frame[name] for name in ("text", "image") if name in frame.columns]
    if "title" in frame.columns:
        shown.append(title_key(frame["title"]))
    for column in shown or frame.get_columns():
        if (differs := column.ne_missing(column[original])).any():
            row = first(differs)
            raise table.error(
                f"Item {frame['item'][row]!r} has another {column.name} on line "
                f"{table.line(original[row])}.",
                "Give each item one row, or name a column of ids with --item-column.",
                row,
            )
    for row in repeats.arg_true():
        message = f"Item {frame['item'][row]} repeats line {table.line(original[row])}"
        warnings.example("repeated records", f"{message}; it is kept once.", table.line(row))
    return table.filter(~repeats)


def _report_lookalikes(table: Table, warnings: WarningCounts) -> None:
    """Two databases give one paper different ids. Only a person can be sure, so both stay."""
    frame = table.frame
    reported: set[int] = set()
    for name in (name for name in ("title", "doi", "text") if name in frame.columns):
        keys = title_key(frame[name]) if name == "title" else frame[name].str.to_lowercase()
        rows = pl.DataFrame({"key": keys}).with_row_index().filter(pl.col("key") != "")
        pairs = rows.select("index", original=pl.first("index").over("key"))
        for row, original in pairs.filter(pl.col("index") != pl.col("original")).rows():
            if row not in reported:
                reported.add(row)
                one, other = frame["item"][row], frame["item"][original]
                message = f"Item {one} repeats the {name} of item {other}; both are kept."
                warnings.example("records that look repeated", message, table.line(row))


def _id_column(table: Table, shown: list[str]) -> str | None:
    """In a database's export, `Study` or `Article Number` may be no id at all, so test each."""
    if table.options.item and (named := table.find("item")):
        return named
    by_key = {name_key(name): name for name in table.frame.columns}
    if sure := next((by_key[key] for key in SURE_IDS if key in by_key), None):
        return sure
    names = table.frame.columns
    while found := usual_columns("item", names):
        ids = table.values(found[0]).alias("id")
        pairs = pl.DataFrame([ids, title_key(table.text(shown[0])).alias("shown")])
        if not ids.has_nulls() and pairs.n_unique() == ids.n_unique():
            return found[0]
        names.remove(found[0])
    return None


def _item_columns(table: Table) -> Table:
    roles = {name: role for role in _ROLES if (name := table.find(role))}
    item = _id_column(table, list(roles)) if roles else table.require("item")
    columns = [
        table.text(name).alias(roles[name])
        if name in roles
        else table.plain_numbers(table.text(name))
        for name in table.frame.columns
        if name in roles
        or not (
            name in (item, "item", *roles.values())
            or is_unnamed(name)
            or table.frame[name].dtype.is_nested()
        )
    ]
    ids = table.values(item).cast(pl.String) if item else None
    if not roles or (ids is not None and not ids.has_nulls()):
        ids = table.ids("item", item).cast(pl.String)
    else:
        cells = pl.DataFrame([table.text(name).fill_null("") for name in roles])
        made = pl.Series([name_for(" ".join(row).strip()) for row in cells.rows()], dtype=pl.String)
        count = len(made) if ids is None else ids.null_count()
        notices.warn(
            f"Items with no id were given one made from their text: {count:,}.", table.source
        )
        ids = made if ids is None else ids.fill_null(made)
    shown = [column.is_null() for column in columns if column.name in _ROLES]
    if shown and (blank := pl.select(pl.all_horizontal(shown)).to_series()).any():
        message = f"Items with nothing to show: {blank.sum():,}, the first here."
        notices.warn(message, table.source, table.line(first(blank)))
    frame = pl.DataFrame([ids.alias("item"), *columns])
    return replace(table, frame=frame)


def item_records(items: Table) -> Iterator[Record]:
    """Yield each item's text, or else its title and abstract, as a document."""
    if not {"text", "title", "abstract"} & set(items.frame.columns):
        problem = f"There is no text, title or abstract among {items.listing()}."
        raise items.error(problem, "Name the column of text with --text-column.")
    for line, row in items.rows():
        if text := row.get("text"):
            yield Record(row["item"], text, line)
        else:
            document = titled(row["item"], row.get("title", ""), row.get("abstract", ""))
            yield Record(document.id, document.text, line, document.passages)
