"""The size of an `.xlsb` workbook, whose parts are lists of binary records."""

from collections.abc import Iterator
from struct import unpack_from

from crowdtally.formats.tables.workbook_sizes.meter import Meter

_ROW, _SHARED_CELL, _SHARED_STRING, _SHEET_DATA, _DIMENSION = 0x00, 0x07, 0x13, 0x91, 0x94
_VALUE_CELLS = range(0x02, 0x0C)


def string_lengths(part: bytes) -> list[int]:
    """The size of each text that cells refer to."""
    return [size for kind, _, size in _records(part) if kind == _SHARED_STRING]


def measure_sheet(part: bytes, lengths: list[int], meter: Meter) -> None:
    """Measure a part, if it is a sheet: one whose dimension is followed by cells."""
    meter.next_sheet()
    records, row = _records(part), 0
    for wanted in (_DIMENSION, _SHEET_DATA):
        if not any(kind == wanted for kind, _, _ in records):
            return
    for kind, start, _ in records:
        if kind == _ROW:
            row = unpack_from("<I", part, start)[0]
        elif kind in _VALUE_CELLS:
            meter.reach(row + 1, unpack_from("<I", part, start)[0] + 1)
            if kind == _SHARED_CELL:
                meter.hold(lengths[unpack_from("<I", part, start + 8)[0]])


def _records(part: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each record's type, and the start and size of its content."""
    position = 0
    while position < len(part):
        kind, position = _number(part, position, 2)
        size, position = _number(part, position, 4)
        yield kind, position, size
        position += size


def _number(part: bytes, position: int, most_bytes: int) -> tuple[int, int]:
    """A number of seven bits a byte, and the position after it."""
    number = index = 0
    for index, byte in enumerate(part[position : position + most_bytes]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            break
    return number, position + index + 1
