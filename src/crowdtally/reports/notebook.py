"""How a result shows itself at a prompt and in a notebook: as a short table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from crowdtally.reports.page import render

MOST_ROWS = 15
LONGEST_CELL = 70

Cell = str | int | float | None


class Preview(NamedTuple):
    """A result in brief. A row is a name and its values, under `header` if there is one.

    `rest` names the attribute that has it all, for when rows or cells are cut.
    """

    title: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()
    rest: str = ""

    def text(self) -> str:
        """The title over aligned columns."""
        cells = [row for row in (self.header, *_spelled(self.rows)) if row]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([self.title, *lines, *self._notes()])

    def html(self) -> str:
        """A table, with every part escaped."""
        rows, notes = _spelled(self.rows), self._notes()
        return render("preview.html", title=self.title, header=self.header, rows=rows, notes=notes)

    def _notes(self) -> list[str]:
        cells = (_spell(cell) for row in self.rows for cell in row)
        is_cut = len(self.rows) > MOST_ROWS or any(len(cell) > LONGEST_CELL for cell in cells)
        return [f"This is cut short. All of it is in {self.rest}."] if is_cut and self.rest else []


class _HasPreview(Protocol):
    def _preview(self) -> Preview: ...


Result = TypeVar("Result", bound=_HasPreview)


def previewed(cls: type[Result]) -> type[Result]:
    """Give a class a `repr` and a `_repr_html_` that show what its `_preview` method returns.

    It is a decorator because a named tuple can have no base class. Put it above `@dataclass`.
    """
    cls.__repr__ = lambda result: result._preview().text()  # type: ignore
    cls._repr_html_ = lambda result: result._preview().html()  # type: ignore[attr-defined]
    return cls


def _spelled(rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
    spelled = [[_shortened(_spell(cell)) for cell in row] for row in rows[:MOST_ROWS]]
    if more := rows[MOST_ROWS:]:
        spelled.append([f"… {len(more):,} more", *[""] * (len(more[0]) - 1)])
    return spelled


def _spell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:z,.3f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return "" if cell is None else " ".join(str(cell).split())


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"
