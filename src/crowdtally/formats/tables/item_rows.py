"""Tables of items: an id, and a title, abstract, text, image or numbers for each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.formats import limits
from crowdtally.formats.base import Record, titled
from crowdtally.formats.citations.citation import NOTHING_TO_SHOW, tidy_field
from crowdtally.formats.citations.identity import Paper, distinct_ids, text_id, title_key
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.tables import citation_columns
from crowdtally.formats.tables.columns import SURE_IDS, name_key, usual_columns
from crowdtally.formats.tables.table import Table, first, is_unnamed

COMPARED = ("title", "doi", "text")
_PLACEHOLDER = "^(noabstract.{0,30}|(abstract)?(is)?(not|un)available.{0,30}|na|none|null)$"
_ROLES = ("title", "abstract", "text", "image")
_OTHER_NAMES = {
    "title": r"(?!.*(short|source|journal|book|series|conference|secondary)).*title.*|t1",
    "abstract": r"(?!.*(link|url|language)).*(abstract|summary).*|n2|description",
}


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


def checked_items(table: Table, compared: Sequence[str] = COMPARED) -> Table:
    """Return each item once, as text: `item` first, and usual columns under their own names.

    An item that repeats another in any of the columns `compared` is reported, and kept.
    """
    is_citations = citation_columns.holds_citations(table)
    table, warnings = _item_columns(table), WarningCounts(table.source)
    if table.frame.is_empty():
        raise table.error("There are no items here.", "Add a row for each item.")
    _check_lengths(table)
    if not table.companion:
        _report_unshown(table, is_citations=is_citations)
    table = _drop_repeats(table, warnings)
    _report_lookalikes(table, compared, warnings)
    warnings.report()
    return table


def _check_lengths(items: Table) -> None:
    texts = [pl.col(name) for name in ("title", "abstract", "text") if name in items.frame.columns]
    if not texts:
        return
    joined = pl.sum_horizontal(text.str.len_chars() + 1 for text in texts).cast(pl.Int64) - 1
    if (long := items.frame.select(joined > limits.DOCUMENT_CHARACTERS).to_series()).any():
        name, limit = items.frame["item"][first(long)], limits.DOCUMENT_CHARACTERS
        problem = f"Item {name!r} has more than {limit:,} characters, the limit."
        raise items.error(problem, "Split it.", first(long))


def _report_unshown(items: Table, *, is_citations: bool) -> None:
    """An item has one text, so a second would be kept from workers."""
    top = items.frame.head(1000)
    shown = next((name for name in ("text", "abstract") if name in top.columns), None)
    others = ["abstract"] if is_citations else top.columns[1:]
    second = [
        repr(name)
        for name in others
        if name in top.columns
        and name not in (shown, "title", "image")
        and not re.match(r"candidate[0-9]", name_key(name))  # These are shown as choices.
        and is_prose(top[name].to_list())
    ]
    if shown and second:
        notices.warn(
            f"Workers are shown one text, and not {', '.join(second[:5])}. Name another with "
            "--text-column, or join them in one column.",
            items.source,
        )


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


def _report_lookalikes(table: Table, compared: Sequence[str], warnings: WarningCounts) -> None:
    """Two databases give one paper different ids. Only a person can be sure, so both stay."""
    frame = table.frame
    reported: set[int] = set()
    for name in (name for name in compared if name in frame.columns):
        parts = (_likeness(part[name]) for part in frame.iter_slices())  # Each is a copy.
        keys = pl.concat(part.hash().set(part.fill_null("") == "", None) for part in parts)
        rows = pl.DataFrame({"key": keys}).with_row_index().drop_nulls()
        pairs = rows.select("index", original=pl.first("index").over("key"))
        for row, original in pairs.filter(pl.col("index") != pl.col("original")).rows():
            if row not in reported:
                reported.add(row)
                one, other = frame["item"][row], frame["item"][original]
                message = f"Item {one} repeats the {name} of item {other}."
                warnings.example("records that look repeated", message, table.line(row))


def _likeness(cells: pl.Series) -> pl.Series:
    """What the repeats of each cell share; or nothing, if it only says that it has no abstract."""
    if cells.name == "abstract":
        return title_key(cells).str.replace(_PLACEHOLDER, "")
    return title_key(cells) if cells.name == "title" else cells.str.to_lowercase()


def id_column(table: Table) -> str | None:
    """In a database's export, `Study` or `Article Number` may be no id at all, so test each."""
    if table.options.item and (named := table.find("item")):
        return named
    tagged = citation_columns.has_field_tags(table)
    names = [name for name in table.frame.columns if not (tagged and name_key(name) == "id")]
    by_key = {name_key(name): name for name in names}
    if sure := next((by_key[key] for key in SURE_IDS if key in by_key), None):
        return sure
    usual = []
    while found := usual_columns("item", names):
        usual.append(names.pop(names.index(found[0])))
    own = citation_columns.own_id_columns(table) if citation_columns.holds_citations(table) else []
    likely = own + usual if tagged or citation_columns.is_from_refworks(table) else usual + own
    return next((name for name in likely if tells_apart(table, name)), None)


def report_id_column(table: Table, column: str) -> None:
    """Say which column has the ids, where that was a guess."""
    if not table.options.item and name_key(column) not in SURE_IDS:
        message = f"The ids are from the column {column!r}. Name another with --item-column."
        notices.warn(message, table.source)


def tells_apart(table: Table, column: str) -> bool:
    """Whether a column is filled, and never has one value for items that show different things."""
    shown = next(name for role in _ROLES if (name := table.find(role)))
    ids = table.values(column).alias("id")
    pairs = pl.DataFrame([ids, title_key(table.text(shown)).alias("shown")])
    if table.has("worker"):  # A title may stand only on the first of an item's rows.
        pairs = pairs.drop_nulls()
    return not ids.has_nulls() and pairs.n_unique() == pairs["id"].n_unique()


def _item_columns(table: Table) -> Table:
    roles, export = shown_roles(table), citation_columns.is_export(table)
    if roles and (blank := blank_rows(table, roles)).any():
        what = NOTHING_TO_SHOW if export else "Items with nothing to show"
        message = f"{what}: {blank.sum():,}, the first here."
        notices.warn(message, table.source, table.line(first(blank)))
        table = table.filter(~blank) if export else table
    item = id_column(table) if describes_items(table) else table.require("item")
    columns = [
        table.text(name).alias(roles[name]) if name in roles else _other_column(table, name, export)
        for name in table.frame.columns
        if name in roles
        or not (
            name in (item, "item", *roles.values())
            or is_unnamed(name)
            or table.frame[name].dtype.is_nested()
        )
    ]
    items = replace(table, frame=pl.DataFrame([row_ids(table, item, list(roles)), *columns]))
    return _as_citations(items, table) if citation_columns.holds_citations(table) else items


def _other_column(table: Table, name: str, export: bool) -> pl.Series:
    """An export's `1,234` is two pages as often as a number, so it stays as it was written."""
    text = table.text(name)
    is_kept_field = citation_columns.FIELD_COLUMN.match(name)
    if export and (is_kept_field or re.search("page|issue|volume|number|id$", name_key(name))):
        return text
    return table.plain_numbers(text)


def blank_rows(table: Table, shown: Iterable[str]) -> pl.Series:
    """Which rows have nothing in any of the columns that a worker is shown."""
    return pl.select(pl.all_horizontal(table.text(name).is_null() for name in shown)).to_series()


def shown_roles(table: Table) -> dict[str, str]:
    """The role of each column that a worker is shown."""
    columns = {role: name for role in _ROLES if (name := table.find(role))}
    export = citation_columns.is_export(table)
    if export and not table.options.text and name_key(columns.get("text", "")) == "fulltext":
        del columns["text"]  # It is a link or a yes, and would be shown in the abstract's place.
    for role, words in _OTHER_NAMES.items():
        if role not in columns and "text" not in columns and (export or "abstract" in columns):
            taken = {*columns.values(), *citation_columns.field_columns(table).values()}
            free = (name for name in table.frame.columns if name not in taken)
            if name := next((name for name in free if re.fullmatch(words, name_key(name))), None):
                columns[role] = name
                notices.warn(f"The {role}s are from the column {name!r}.", table.source)
            elif role == "title":
                remedy = "If one has them, call it 'title'."
                notices.warn(f"No column was taken for the titles. {remedy}", table.source)
    return {columns[role]: role for role in _ROLES if role in columns}


def row_ids(table: Table, column: str | None, shown: list[str]) -> pl.Series:
    """The ids in a column, and where there are none, ids made from what is shown."""
    if column and shown:
        report_id_column(table, column)
    ids = table.values(column).cast(pl.String) if column else None
    if not shown or (ids is not None and not ids.has_nulls()):
        return table.ids("item", column).cast(pl.String)
    cells = pl.DataFrame([table.text(name).fill_null("") for name in shown])
    made = pl.Series("item", [text_id(*row) for row in cells.rows()], dtype=pl.String)
    count = len(made) if ids is None else ids.null_count()
    notices.warn(f"Items with no id were given one made from their text: {count:,}.", table.source)
    return made if ids is None else ids.fill_null(made).alias("item")


def _as_citations(items: Table, table: Table) -> Table:
    """Add a citation's fields under their own names, read its markup, and part shared ids."""
    found = citation_columns.field_cells(table)
    frame = items.frame
    fields = [frame[name] for name in ("title", "abstract") if name in frame.columns]
    fields += [cells.alias(name) for name, cells in found.items() if name not in frame.columns]
    frame = frame.with_columns(map(tidy_field, fields))
    if "abstract" in frame.columns:
        frame = frame.with_columns(pl.col("abstract").replace(citation_columns.NO_ABSTRACT, None))
    return replace(items, frame=frame.with_columns(paper_ids(table, frame["item"])))


def paper_ids(table: Table, ids: pl.Series) -> pl.Series:
    """The ids of a table of citations, made longer where different papers share one."""
    if not ids.is_duplicated().any():
        return ids
    columns = citation_columns.field_columns(table)
    columns |= {role: name for role in ("title", "abstract") if (name := table.find(role))}
    papers = pl.DataFrame(
        table.text(columns[name]).alias(name)
        if name in columns
        else pl.repeat("", len(ids), eager=True).alias(name)
        for name in Paper._fields
    )
    warnings = WarningCounts(table.source)
    ids = distinct_ids(ids, papers.fill_null(""), table.line_numbers(), warnings)
    warnings.report()
    return ids


def item_records(items: Table) -> Iterator[Record]:
    """Yield each item's text, or else its title and abstract, as a document."""
    if not {"text", "title", "abstract"} & set(items.frame.columns):
        problem = f"There is no text, title or abstract among {items.listing()}."
        raise items.error(problem, "Name the column of text with --text-column.")
    if "text" in items.frame.columns and "title" in items.frame.columns:
        message = "A document is its 'text' alone. To put 'title' before it, call it 'abstract'."
        notices.warn(message, items.source)
    for line, row in items.rows():
        if text := row.get("text"):
            yield Record(row["item"], text, line)
        else:
            document = titled(row["item"], row.get("title", ""), row.get("abstract", ""))
            yield Record(document.id, document.text, line, document.passages)
