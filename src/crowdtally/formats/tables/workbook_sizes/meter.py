"""The running size of a workbook, which refuses it as soon as it passes a limit."""

from crowdtally.formats import limits
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import check_size

_CELL_BYTES = 16  # The least that a value takes, besides its text.


class Meter:
    """Adds up the cells that a workbook's sheets span, and the text that they hold."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._packed = source.path.stat().st_size
        self._earlier_cells = self._rows = self._columns = self._size = self._checked = 0

    def next_sheet(self) -> None:
        """Start on another sheet."""
        self._earlier_cells += self._rows * self._columns
        self._rows = self._columns = 0

    def reach(self, row: int, column: int) -> None:
        """Note a cell that is not empty. Rows and columns count from 1."""
        if row <= self._rows and column <= self._columns:
            return
        self._rows, self._columns = max(row, self._rows), max(column, self._columns)
        if self._earlier_cells + self._rows * self._columns > limits.WORKBOOK_CELLS:
            problem = f"The sheets span more than {limits.WORKBOOK_CELLS:,} cells, the limit"
        elif column > limits.COLUMNS:
            problem = f"A sheet has more than {limits.COLUMNS:,} columns, the limit"
        else:
            return
        raise self.source.error(
            f"{problem}: one reaches row {self._rows:,} and column {self._columns:,}.",
            "Delete stray cells far from the data, or save the sheet as CSV.",
        )

    def hold(self, length: int, copies: int = 1) -> None:
        """Note a value with a text of this length."""
        self._size += (length + _CELL_BYTES) * copies
        if self._size > self._checked:
            self._checked = self._size + 2**16
            check_size(self.source.path, self._size, packed=self._packed)
            self.check_part(self._size)

    def claim_strings(self, count: int) -> None:
        """Note how many shared texts the workbook says that it has, since room is made for them."""
        self.check_part(24 * count)

    def check_part(self, size: int) -> None:
        """Refuse a part of the workbook, or all of its text, that is too large to hold."""
        if size > limits.TREE_BYTES:
            problem = f"This workbook would take more than {limits.TREE_BYTES >> 30} GB, the limit."
            raise self.source.error(problem, "Save the sheet as CSV.")
