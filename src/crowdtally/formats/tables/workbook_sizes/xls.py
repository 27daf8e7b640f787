"""The size of an `.xls` workbook: a list of binary records, in a small file system."""

from collections.abc import Iterator, Sequence
from struct import iter_unpack, unpack_from

from crowdtally.formats.tables.workbook_sizes.meter import Meter

_END, _CONTINUE, _SHEET, _STRINGS, _DIMENSION = 0x0A, 0x3C, 0x85, 0xFC, 0x200
_SHARED_CELL, _NUMBERS = 0xFD, 0xBD
_VALUE_CELLS = (0x06, _NUMBERS, 0xD6, _SHARED_CELL, 0x203, 0x204, 0x205, 0x27E)
_NO_SECTOR = 0xFFFFFFFA  # And any number above it.


def measure(file: bytes, meter: Meter) -> None:
    """Measure every sheet that the workbook lists."""
    stream = _workbook_stream(file)
    records = list(_records(stream, 0))
    lengths = [n for kind, parts in records if kind == _STRINGS for n in _string_lengths(parts)]
    for kind, (content, *_) in records:
        if kind == _STRINGS:
            meter.claim_strings(unpack_from("<I", content, 4)[0])
        elif kind == _SHEET:
            meter.next_sheet()
            _measure_sheet(stream, unpack_from("<I", content)[0], lengths, meter)


def _measure_sheet(stream: bytes, start: int, lengths: list[int], meter: Meter) -> None:
    for kind, (content, *_) in _records(stream, start):
        if kind in _VALUE_CELLS:
            row, column = unpack_from("<HH", content)
            more = max(len(content) - 12, 0) // 6 if kind == _NUMBERS else 0
            meter.reach(row + 1, column + more + 1)
            index = unpack_from("<I", content, 6)[0] if kind == _SHARED_CELL else len(lengths)
            meter.hold(lengths[index] if index < len(lengths) else 0)
        elif kind == _DIMENSION and len(content) == 14:  # Room is reserved for what it claims.
            top, bottom, _, right = unpack_from("<IIHH", content)
            if bottom and right:
                meter.check_part((bottom - top) % 2**32 * right * 40)


def _records(stream: bytes, position: int) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each record up to the end of its sheet: its type, and the parts of its content."""
    last, parts = None, [b""]
    while last != _END and position + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, position)
        content = stream[position + 4 : (position := position + 4 + size)]
        if kind == _CONTINUE:
            parts.append(content)
            continue
        if last is not None:
            yield last, parts
        last, parts = kind, [content]
    if last is not None:
        yield last, parts


def _string_lengths(parts: list[bytes]) -> Iterator[int]:
    """A text that runs on into the next part says there again how wide its characters are."""
    data, rest = b"".join(parts), map(len, parts)
    position, end = 8, next(rest)
    while position + 3 <= len(data):
        length, flags = unpack_from("<HB", data, position)
        yield length
        runs = unpack_from("<H", data, position + 3)[0] if flags & 8 else 0
        position += 5 if flags & 8 else 3
        phonetic = unpack_from("<I", data, position)[0] if flags & 4 else 0
        position += 4 if flags & 4 else 0
        while end < position:
            end += next(rest, len(data))
        while length > (fitting := (end - position) >> (flags & 1)):
            length -= fitting
            flags, position, end = data[end], end + 1, end + next(rest, len(data))
        position += (length << (flags & 1)) + 4 * runs + phonetic


def _workbook_stream(file: bytes) -> bytes:
    """The compound file's stream of records. One with a password has none."""
    size = 1 << unpack_from("<H", file, 30)[0]
    if size not in (512, 4096):
        raise ValueError("not a compound file")
    first_entry, small_table, more_tables = unpack_from("<I8xI4xI", file, 48)
    sectors, tables = file[size:], _numbers(file[76:512])
    while more_tables < _NO_SECTOR and len(tables) * size < len(file):
        *listed, more_tables = _numbers(sectors[more_tables * size : (more_tables + 1) * size])
        tables += listed
    table = _numbers(b"".join(sectors[n * size : (n + 1) * size] for n in tables if n < _NO_SECTOR))
    entries = list(iter_unpack("<64s52xII4x", _chain(sectors, size, table, first_entry)))
    for wanted in ("Workbook", "Book", "WORKBOOK", "BOOK"):
        for name, start, length in entries:
            if name.decode("utf-16-le", "replace").partition("\0")[0] != wanted:
                continue
            if length >= 4096:
                return _chain(sectors, size, table, start)[:length]
            small = _chain(sectors, size, table, entries[0][1])
            return _chain(small, 64, _numbers(_chain(sectors, size, table, small_table)), start)
    raise ValueError("no workbook in the compound file")


def _chain(sectors: bytes, size: int, table: Sequence[int], number: int) -> bytes:
    """Join a sector to those that follow it, each of which `table` gives."""
    found: list[bytes] = []
    while number < _NO_SECTOR:
        if len(found) * size > len(sectors):
            raise ValueError("a chain of sectors never ends")
        found.append(sectors[number * size : (number + 1) * size])
        number = table[number]
    return b"".join(found)


def _numbers(data: bytes) -> list[int]:
    return list(unpack_from(f"<{len(data) // 4}I", data))
