"""A table that remembers where each row came from."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from crowdtally import notices
from crowdtally.data.frames import as_text
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.options import DETECT, NAMEABLE_ROLES, TableOptions
from crowdtally.formats.tables.columns import REPEAT, name_key, translated_columns, usual_columns

MISSING = ["NA", "NaN", "nan", "NULL", "<NA>", "#N/A"]
"""How R, pandas, SQL and Excel write an empty cell. Only where no real value could be."""

_COMMA_NUMBER = r"^[+-]?([0-9]+|[0-9]{1,3}([. \u00a0\u202f][0-9]{3})+),[0-9]+([eE][+-]?[0-9]+)?$"
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$"
_NUMBER_LIKE = r"^[+-]?[0-9][0-9.,\s]*([eE][+-]?[0-9]+)?$"
_WHOLE = r"^[0-9]+\.0$"
_EXPONENT = r"^-?[0-9](\.[0-9]+)?[eE][+-][0-9]{2}$"
_QUESTION_AS_ITEM = (("question", "worker", "answer"), ("question", "truth"))  # A common layout.


@dataclass(frozen=True)
class Table:
    """Named columns, with the means to find one by its role and to blame a row.

    Attributes:
        frame: The cells. Empty ones are null.
        source: The file, or the argument, that the table came in.
        lines: Each row's line in the file. Without it, rows are counted from 1.
        options: The user's settings.
        companion: The options were meant for another file, so named columns may be absent.
        decimal_comma: The file's style suggests that `1,5` is one and a half.
        nested: The first field of a JSON file whose records hold further records.
    """

    frame: pl.DataFrame
    source: StrPath
    lines: pl.Series | None = None
    options: TableOptions = DETECT
    companion: bool = False
    decimal_comma: bool = False
    nested: str | None = None

    def error(self, problem: str, remedy: str, row: int | None = None) -> InputError:
        """Make an error that names the file, and the line of a row counted from 0."""
        return InputError(problem, remedy, source=self.source, line=self.line(row))

    def line(self, row: int | None) -> int | None:
        """The line on which a row starts."""
        if row is None:
            return None
        return row + 1 if self.lines is None else int(self.lines[row])

    def line_numbers(self) -> Sequence[int]:
        """The line on which each row starts."""
        return range(1, self.frame.height + 1) if self.lines is None else self.lines.to_list()

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's line, and its cells as text by column."""
        cells = pl.DataFrame([self.text(name).fill_null("") for name in self.frame.columns])
        return zip(self.line_numbers(), cells.iter_rows(named=True), strict=True)

    def filter(self, keep: pl.Series) -> "Table":
        """Keep the rows where `keep` is true."""
        if keep.all(ignore_nulls=False):
            return self
        lines = keep.arg_true() + 1 if self.lines is None else self.lines.filter(keep)
        return replace(self, frame=self.frame.filter(keep), lines=lines)

    def has(self, role: str) -> bool:
        """Whether any column could play `role`."""
        return bool(self._candidates(role))

    def find(self, role: str) -> str | None:
        """Return the column that plays `role`, if there is one."""
        found = self._candidates(role)
        if (name := self.options.named_columns().get(role)) and not (found or self.companion):
            raise self.error(f"There is no column {name!r}.", f"It has {self.listing()}.")
        if len(found) > 1:
            problem = f"Both {found[0]!r} and {found[1]!r} could be the {role} column."
            raise self.error(problem, self._how_to_name(role))
        return found[0] if found else None

    def require(self, role: str) -> str:
        """Return the column that plays `role`, or say how to provide it."""
        if (found := self.find(role)) is None:
            raise self.missing(role, self._how_to_name(role))
        return found

    def missing(self, role: str, remedy: str) -> InputError:
        """Make the error for a column that is not there, whose cause may be nested JSON."""
        if self.nested:
            return self.error(
                f"This JSON nests its records inside {self.nested!r}, in no format that "
                "crowdtally reads.",
                "Give one flat object for each label, with item, worker and label, or for each "
                "span. Boxes and other drawings cannot be merged.",
            )
        return self.error(f"There is no {role} column among {self.listing()}.", remedy)

    def listing(self) -> str:
        """The first column names, for a message."""
        names = [repr(name[:40]) for name in self.frame.columns]
        return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if names[12:] else "")

    def text(self, column: str) -> pl.Series:
        """A column as text, exactly as it was written."""
        values = self.frame[column]
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object, pl.Duration):
            problem = f"Column {column!r} holds {values.dtype.base_type()} values."
            raise self.error(problem, "Give each cell one piece of text or one number.")
        return as_text(values.fill_nan(None) if values.dtype.is_float() else values)

    def values(self, column: str) -> pl.Series:
        """A column of ids or labels, trimmed and with accents composed. Integers stay so."""
        values = self.frame[column]
        if values.dtype.is_integer():
            return values
        values = values if values.dtype == pl.Categorical else self.text(column)
        return respell(values, _tidy_name)

    def ids(self, role: str, column: str | None = None) -> pl.Series:
        """The column that plays `role`, under that name. Every row must have a value."""
        values = self.values(column := column or self.require(role))
        if values.has_nulls():
            count = values.null_count()
            others = f", as it is in {count - 1:,} more" if count > 1 else ""
            problem = f"{column!r} is empty in this row{others}."
            raise self.error(problem, "Fill it in, or delete the row.", first(values.is_null()))
        return self._as_typed(values).alias(role)

    def _as_typed(self, ids: pl.Series) -> pl.Series:
        """Undo or report what a spreadsheet does to ids that it takes for numbers."""
        if ids.dtype.is_integer():
            return ids
        sample = ids.head(1000).cast(pl.String)
        if (rounded := sample.str.contains(r"^[1-9]\.[0-9]+E\+[0-9]{2}$")).any():
            message = (
                f"The id {sample[first(rounded)]} was rounded by a spreadsheet, so ids may clash."
            )
            notices.warn(message, self.source, self.line(first(rounded)))
        if not all(len(s) and s.cast(pl.String).str.contains(_WHOLE).all() for s in (sample, ids)):
            return ids
        notices.warn(f"Every id in {ids.name!r} ends in .0, which was dropped.", self.source)
        return respell(ids, lambda text: text.str.strip_suffix(".0"))

    def plain_numbers(self, values: pl.Series) -> pl.Series:
        """Respell a column of numbers such as `1,5`, `1,200.5` or `1.5e+00`, and no other."""
        if values.dtype.is_integer():
            return values
        found = distinct(values).str.strip_chars()
        if found.str.contains(f"^\u2212|{_EXPONENT}").any():
            values = respell(values, _tidy_number)
            found = distinct(values).str.strip_chars()
        found = found.filter(found.str.contains("[0-9]"))
        commas = found.filter(found.str.contains(",", literal=True))
        if commas.is_empty() or not found.str.contains(_NUMBER_LIKE).all():
            return values
        text = values.cast(pl.String)
        match self._decimal_mark(commas, text):
            case ",":
                plain = text.str.replace_all(r"[.\s]", "").str.replace(",", ".", literal=True)
            case ".":
                plain = text.str.replace_all(",", "", literal=True)
            case _:
                return values
        return plain.zip_with(text.str.contains(r"[0-9],[0-9]").fill_null(False), text)

    def _decimal_mark(self, commas: pl.Series, text: pl.Series) -> str | None:
        fits = {
            ",": commas.str.contains(_COMMA_NUMBER).all(),
            ".": commas.str.contains(_THOUSANDS).all(),
        }
        if mark := self.options.decimal:
            return mark if fits[mark] else None
        if all(fits.values()) and not self.decimal_comma:
            row = first(text.str.contains(",", literal=True))
            problem = f"{text[row]!r} in {text.name!r} could have a decimal or a thousands comma."
            raise self.error(problem, "Say which with --decimal , or --decimal .", row)
        return next((mark for mark, fit in fits.items() if fit), None)

    def _candidates(self, role: str) -> list[str]:
        named, columns = self.options.named_columns(), self.frame.columns
        if name := named.pop(role, None):
            found = [column for column in columns if name_key(column) == name_key(name)]
            if found or not self.companion:
                return [name] if name in found else found
        taken = {name_key(name) for name in named.values()}
        free = [column for column in columns if name_key(column) not in taken]
        if role in ("item", "question") and tuple(map(name_key, columns)) in _QUESTION_AS_ITEM:
            return usual_columns("question", free) if role == "item" else []
        if found := usual_columns(role, free):
            return found
        translated = translated_columns(role, free)  # Only where nothing else would be shown.
        return translated if translated and not (self.has("text") or self.has("image")) else []

    def _how_to_name(self, role: str) -> str:
        if role in NAMEABLE_ROLES and not self.companion:
            return f"Name the right one with --{role}-column."
        return f"Call the right one {role!r}, and no other."


def first(mask: pl.Series) -> int:
    """The index of the first true value."""
    return int(mask.arg_true()[0])


def is_true(cell: str) -> bool:
    """Whether a flag is set, as a program or a spreadsheet spells it."""
    return cell.strip().lower() in ("true", "t", "1", "1.0", "yes")


def column_names(header: Sequence[str], source: StrPath, line: int | None) -> list[str]:
    """Name every column. A blank name becomes `column 3`, and a repeat `label (repeat 1)`."""
    if len(header) > limits.COLUMNS:
        problem = f"This table has more than {limits.COLUMNS:,} columns, the limit."
        raise InputError(problem, "Give it one row for each label.", source=source, line=line)
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for index, cell in enumerate(header, 1):
        name = stem = " ".join(cell.replace("\ufeff", "").split()) or f"column {index}"
        while name in names:
            seen[stem] += 1
            name = f"{stem}{REPEAT}{seen[stem]})"
        names[name] = None
    return list(names)


def is_unnamed(column: str) -> bool:
    """Whether a column had no header, or the one that pandas gives its index."""
    return bool(re.fullmatch(r"column \d+|Unnamed: \d+", column))


def tidy(table: Table) -> Table:
    """Drop what spreadsheets leave around the data: empty rows and columns, repeated headers."""
    frame = table.frame
    frame = frame.drop(c.name for c in frame if is_unnamed(c.name) and c.null_count() == len(c))
    table = replace(table, frame=frame)
    if frame.is_empty():
        return table
    if all(column.has_nulls() for column in frame):
        table = table.filter(
            pl.select(pl.any_horizontal(c.is_not_null() for c in frame)).to_series()
        )
    named = [column for column in table.frame if not is_unnamed(column.name)][:3]
    if len(named) > 1:
        again = pl.select(pl.all_horizontal(c.eq_missing(c.name) for c in named)).to_series()
        if again.any():
            message = "The header is repeated here, as in joined files. Repeats were skipped."
            notices.warn(message, table.source, table.line(first(again)))
            table = table.filter(~again)
    return table


def blank_to_null(cells: pl.Expr) -> pl.Expr:
    """Make null of text that is empty or only space."""
    return pl.when(cells.str.strip_chars() != "").then(cells)


def respell(values: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply `change` to a column of text. A Categorical one is expanded only if it must be."""
    if values.dtype != pl.Categorical:
        return change(values)
    before = distinct(values)
    after = change(before)
    if after.equals(before):
        return values
    return values.replace_strict(before, after.cast(pl.Categorical), return_dtype=pl.Categorical)


def distinct(values: pl.Series) -> pl.Series:
    """A column's different values as text, without null."""
    return values.unique().drop_nulls().cast(pl.String)


def _tidy_name(text: pl.Series) -> pl.Series:
    if not (text.str.contains("[^!-~]").any() or (text == "").any()):
        return text
    return text.str.strip_chars().str.normalize("NFC").replace("", None)


def _tidy_number(text: pl.Series) -> pl.Series:
    text = text.str.replace(r"^\u2212([0-9])", "-${1}")
    plain = text.cast(pl.Float64, strict=False).cast(pl.String)
    return plain.zip_with(text.str.contains(_EXPONENT).fill_null(False), text)
