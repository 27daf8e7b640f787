"""What a long table of labels holds besides the columns that were taken from it."""

import re

import polars as pl

from crowdtally import notices
from crowdtally.formats.tables.columns import name_key, possible_columns
from crowdtally.formats.tables.table import Table, distinct, is_true

_ROLES = ("item", "worker", "label", "question")
_STATUS = re.compile(r"(assignment|hit|review|submission|annotation|task)?(status|state)")
_REFUSED = re.compile(r"(is|was)?(rejected|tainted|cancell?ed|skipped|spam|spammer)")
_BOXES = (
    {"x", "y", "width", "height"},
    {"x", "y", "w", "h"},
    {"xmin", "ymin"},
    {"x1", "y1"},
    {"bbox"},
)


def report_doubts(table: Table) -> None:
    """Say which columns were guessed, and what in the others could change the answer."""
    taken = {role: name for role in _ROLES if (name := table.find(role))}
    rest = [name for name in table.frame.columns if name not in taken.values()]
    for role in ("item", "worker", "label"):
        if role in taken and role not in table.options.named_columns():
            _report_rivals(table, role, taken, rest)
    for name in rest:
        if count := _rejected(table, name):
            notices.warn(
                f"The column {name!r} marks {count:,} rows as rejected or skipped. They count "
                "like the others unless you delete them.",
                table.source,
            )
    if any(box <= set(map(name_key, rest)) for box in _BOXES):
        message = "These rows have boxes, which cannot be merged. Only their labels are read."
        notices.warn(message, table.source)


def _report_rivals(table: Table, role: str, taken: dict[str, str], rest: list[str]) -> None:
    name = taken[role]
    rivals = [] if name_key(name) == role else possible_columns(role, rest)
    if role == "label":
        rivals += [each for each in rest if re.fullmatch(rf"{name_key(name)}\d+", name_key(each))]
    if not rivals:
        return
    if role == "item" and (finer := _finer_id(table, taken, rivals)):
        raise table.error(
            f"Both {name!r} and {finer!r} could be the item column. Workers answered the same "
            f"{name!r} more than once, but never the same {finer!r}.",
            "Name the right one with --item-column.",
        )
    others = ", ".join(map(repr, rivals[:5]))
    message = f"Took {name!r} as the {role} column, and not {others}."
    notices.warn(f"{message} Name another with --{role}-column.", table.source)


def _finer_id(table: Table, taken: dict[str, str], rivals: list[str]) -> str | None:
    """A rival that workers share, as they do items, and under which nobody repeats themselves."""
    frame = table.frame
    keys = [taken[role] for role in ("worker", "question") if role in taken]

    def repeats(*columns: str) -> bool:
        return frame.n_unique(columns) < frame.height

    if not repeats(taken["item"], *keys):
        return None
    shared = (
        name for name in rivals if not frame[name].dtype.is_nested() and repeats(name, *keys[1:])
    )
    return next((name for name in shared if not repeats(name, *keys)), None)


def _rejected(table: Table, column: str) -> int:
    key = name_key(column)
    if (
        not (_STATUS.fullmatch(key) or _REFUSED.fullmatch(key))
        or table.frame[column].dtype.is_nested()
    ):
        return 0
    cells = table.text(column).cast(pl.String)
    marks = is_true if _REFUSED.fullmatch(key) else lambda cell: _REFUSED.fullmatch(name_key(cell))
    return int(cells.is_in([cell for cell in distinct(cells) if marks(cell)]).sum())
