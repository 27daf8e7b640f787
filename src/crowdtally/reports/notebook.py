"""How a result shows itself at a prompt and in a notebook: as a short table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from crowdtally.reports.page import render

MOST_ROWS = 15
LONGEST_CELL = 70

Cell = str | int | float | None


class Preview(NamedTuple):
    """A result in brief. A row is a name and its values, under `header` if there is one."""

    title: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()


class _HasPreview(Protocol):
    def _preview(self) -> Preview: ...


Result = TypeVar("Result", bound=_HasPreview)


def previewed(cls: type[Result]) -> type[Result]:
    """Give a class a `repr` and a `_repr_html_` that show what its `_preview` method returns.

    It is a decorator because a named tuple can have no base class. Put it above `@dataclass`.
    """
    for name, method in (("__repr__", _as_text), ("_repr_html_", _as_html)):
        setattr(cls, name, method)
    return cls


def _as_text(result: _HasPreview) -> str:
    title, rows, header = result._preview()
    cells = [row for row in (header, *_spelled(rows)) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([title, *lines])


def _as_html(result: _HasPreview) -> str:
    title, rows, header = result._preview()
    return render("preview.html", title=title, header=header, rows=_spelled(rows))


def _spelled(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    spelled = [list(map(_spell, row)) for row in rows[:MOST_ROWS]]
    if more := rows[MOST_ROWS:]:
        spelled.append([f"… {len(more):,} more", *[""] * (len(more[0]) - 1)])
    return spelled


def _spell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:z,.3f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    text = "" if cell is None else " ".join(str(cell).split())
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"
