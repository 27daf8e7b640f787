"""The size of an OpenDocument workbook, in which one element can stand for a million."""

import io

from crowdtally.formats.tables.workbook_sizes.meter import Meter
from crowdtally.formats.tables.workbook_sizes.xml_parts import Walker

_CELLS = ("table-cell", "covered-table-cell")


def measured_content(content: bytes, meter: Meter) -> bytes:
    """Measure the sheets, and return them without the empty cells at the end of each row.

    LibreOffice pads rows with thousands of those, and room would be made for them.
    """
    walker = _Content(meter)
    walker.walk(io.BytesIO(content))
    edges = [0, *walker.padding, len(content)]
    return b"".join(content[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


class _Content(Walker):
    """`padding` gets the byte at which each row's last empty cells start, and the row's end."""

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self.padding: list[int] = []
        self._row = self._rows = self._column = self._columns = self._cell_depth = 0
        self._filled = False
        self._empty_from: int | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._cell_depth:
            self._cell_depth += 1
            if tag == "s":  # So many spaces.
                self.meter.hold(_count(attributes, "text:c"), self._rows * self._columns)
        elif tag in _CELLS:
            self._start_cell(attributes)
        elif tag == "table-row":
            self._rows = _count(attributes, "table:number-rows-repeated")
            self._row, self._column, self._empty_from = self._row + self._rows, 0, None
        elif tag == "table":
            self.meter.next_sheet()
            self._row = 0

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._columns = _count(attributes, "table:number-columns-repeated")
        self._column += self._columns
        self._cell_depth = 1
        values = [text for name, text in attributes.items() if "value" in name or "formula" in name]
        self._filled = bool(values)
        if values:
            self._empty_from = None
            self.meter.reach(self._row, self._column)
            self.meter.hold(max(map(len, values)), self._rows * self._columns)
        elif self._empty_from is None:
            self._empty_from = self.parser.CurrentByteIndex

    def text(self, text: str) -> None:
        if self._cell_depth and self._filled:
            self.meter.hold(len(text), self._rows * self._columns)

    def end(self, tag: str) -> None:
        if self._cell_depth:
            self._cell_depth -= 1
        elif tag == "table-row" and self._empty_from is not None:
            self.padding += self._empty_from, self.parser.CurrentByteIndex
            self._empty_from = None


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(name, 1)), 1)
