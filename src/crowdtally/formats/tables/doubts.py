"""What a long table of labels or spans holds besides the columns that were taken from it."""

import re
from collections.abc import Callable

import polars as pl

from crowdtally import notices
from crowdtally.formats.tables.columns import name_key, possible_columns
from crowdtally.formats.tables.table import Table, distinct, is_true

_ROLES = ("item", "worker", "label", "question")
_PLAIN = (pl.String, pl.Categorical, pl.Boolean)
_REFUSED = r"(is|was)?(rejected|tainted|cancell?ed|skipped|spam|spammer)"
_FLAGS: list[tuple[str, Callable[[str], object], str]] = [
    (_REFUSED, is_true, "rejected or skipped"),
    (
        r"(assignment|hit|review|submission|annotation|task)?(status|state)",
        lambda cell: re.fullmatch(_REFUSED, name_key(cell)),
        "rejected or skipped",
    ),
    (r"(is)?(approved|accepted)", lambda cell: name_key(cell) in ("false", "0", "no"), "rejected"),
    (
        r"is(gold|golden|groundtruth)|goldstandard|groundtruth",
        lambda cell: name_key(cell) == "true",
        "gold, which belongs in a file for --gold",
    ),
]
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
        _report_flags(table, name)
    if any(box <= set(map(name_key, rest)) for box in _BOXES):
        message = "These rows have boxes, which cannot be merged. Only their labels are read."
        notices.warn(message, table.source)


def _report_rivals(table: Table, role: str, taken: dict[str, str], rest: list[str]) -> None:
    name = taken[role]
    rivals = [] if name_key(name) in (role, "doc") else possible_columns(role, rest)
    if role == "label":
        rivals += [each for each in rest if re.fullmatch(rf"{name_key(name)}\d+", name_key(each))]
    if not rivals:
        return
    if (
        role == "item"
        and "worker" in taken
        and not table.has("start")
        and (finer := _finer_id(table, taken, rivals))
    ):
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


def _report_flags(table: Table, name: str) -> None:
    """Warn of a column that marks some rows as no ordinary work."""
    key, column = name_key(name), table.frame[name]
    meaning = next((each for each in _FLAGS if re.fullmatch(each[0], key)), None)
    if meaning is None or not (column.dtype.is_numeric() or column.dtype in _PLAIN):
        return
    _, is_marked, what = meaning
    cells = table.text(name).cast(pl.String)
    if count := cells.is_in([cell for cell in distinct(cells) if is_marked(cell)]).sum():
        message = f"The column {name!r} marks {count:,} rows as {what}."
        notices.warn(f"{message} They count like the others unless you remove them.", table.source)
