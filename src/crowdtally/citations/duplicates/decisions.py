"""The sheet of doubtful pairs: laying it out for a person, and reading their answers back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import DETECT
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.table import Table

_SHOWN = ("title", "authors", "year", "journal", "volume", "issue", "pages", "doi", "file")
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "same"), True),
    **dict.fromkeys(("no", "n", "false", "0", "different"), False),
}
_GUARD = "id "
"""What goes before an id in the sheet, so that a spreadsheet does not make 7 of `007`."""


class Decision(NamedTuple):
    """A person's answer on two records, which are given by row."""

    first: int
    second: int
    same: bool
    row: int
    """Where it is in the sheet."""


@dataclass(frozen=True)
class Decisions:
    """The answers in a sheet."""

    answers: Sequence[Decision] = ()
    sheet: Table | None = None

    @classmethod
    def read(cls, given: StrPath | Frame | None, ids: pl.Series) -> Self:
        """Read the rows that have an answer. `ids` has each record's id."""
        if given is None:
            return cls()
        sheet = _open(given)
        rows = {name: row for row, name in enumerate(ids)}
        columns = [_column(sheet, name) for name in ("first", "second", "same")]
        answers = []
        for row, (first, second, answer) in enumerate(zip(*columns, strict=True)):
            if not answer:
                continue
            if (same := _ANSWERS.get(answer.lower())) is None:
                remedy = "Write yes or no, or leave it empty."
                raise sheet.error(f"Cannot read {answer!r} under `same`.", remedy, row)
            pair = (_record(name, rows, sheet, row) for name in (first, second))
            answers.append(Decision(next(pair), next(pair), same, row))
        return cls(answers, sheet)

    @property
    def together(self) -> list[tuple[int, int]]:
        """The pairs that are one paper."""
        return [(answer.first, answer.second) for answer in self.answers if answer.same]

    @property
    def apart(self) -> list[tuple[int, int]]:
        """The pairs that are two."""
        return [(answer.first, answer.second) for answer in self.answers if not answer.same]

    def check(self, study: Sequence[int]) -> None:
        """Refuse answers that could not all be followed, given each record's study."""
        for first, second, same, row in self.answers:
            if self.sheet and (study[first] == study[second]) != same:
                problem = "This answer contradicts others about the same records."
                raise self.sheet.error(problem, "Change it, or one of those.", row)


def side_by_side(records: pl.DataFrame, doubtful: pl.DataFrame, decided: Decisions) -> pl.DataFrame:
    """The open pairs and then the decided ones, with each field of both in two columns."""
    rows = [(first, second, "", reason) for first, second, reason, _ in doubtful.iter_rows()]
    rows += [(d.first, d.second, "yes" if d.same else "no", "") for d in decided.answers]
    schema = {"first": pl.Int64, "second": pl.Int64, "same": pl.String, "reason": pl.String}
    pairs = pl.DataFrame(rows, schema, orient="row")
    sides = {side: records.select("id", *_SHOWN)[pairs[side]] for side in ("first", "second")}
    return pairs.with_columns(
        **{side: table["id"] for side, table in sides.items()},
        **{f"{side}_{name}": table[name] for name in _SHOWN for side, table in sides.items()},
    )


def guarded(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs as they go into a file, with ids that a spreadsheet leaves alone."""
    return pairs.with_columns((_GUARD + pl.col("first", "second")).name.keep())


def _open(given: StrPath | Frame) -> Table:
    if is_path(given):
        return open_table(Source(given, DETECT, companion=True))
    return frame_table(given, "decisions", DETECT, companion=True)


def _column(sheet: Table, name: str) -> pl.Series:
    for column in sheet.frame.columns:
        if name_key(column) == name:
            return sheet.text(column).fill_null("").str.strip_chars()
    remedy = "A sheet of doubtful pairs has `first`, `second` and `same`."
    raise sheet.error(f"There is no column {name!r}.", remedy)


def _record(name: str, rows: dict[str, int], sheet: Table, row: int) -> int:
    for spelling in (name.removeprefix(_GUARD), name):
        if spelling in rows:
            return rows[spelling]
    remedy = "Give the same search files as when this sheet was written, or delete the row."
    raise sheet.error(f"No record has the id {name.removeprefix(_GUARD)!r}.", remedy, row)
