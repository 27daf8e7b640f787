"""The size of an `.xlsx` or `.xlsm` workbook."""

from functools import lru_cache
from typing import IO

from crowdtally.formats.tables.workbook_sizes.meter import Meter
from crowdtally.formats.tables.workbook_sizes.xml_parts import Walker


class SharedStrings(Walker):
    """The length of each text that cells refer to, and how many superscripts they hold."""

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self.lengths: list[int] = []
        self.scripts = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "si":
            self.lengths.append(0)
        elif tag == "vertAlign":
            self.scripts += attributes.get("val") == "superscript"
        elif tag == "sst" and (claimed := attributes.get("uniqueCount", "")).isdecimal():
            self.meter.claim_strings(int(claimed))

    def text(self, text: str) -> None:
        if self.lengths:
            self.lengths[-1] += len(text)


def measure_sheet(file: IO[bytes], lengths: list[int], meter: Meter) -> None:
    """Measure a sheet by its cells. The dimension that it declares counts for nothing."""
    meter.next_sheet()
    _Sheet(lengths, meter).walk(file)


class _Sheet(Walker):
    def __init__(self, lengths: list[int], meter: Meter) -> None:
        super().__init__(meter)
        self._lengths = lengths
        self._row = self._column = 0
        self._place, self._shared, self._value = (0, 0), False, ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c":  # With no reference, it follows the one before.
            reference = attributes.get("r", "")
            letters = reference.rstrip("0123456789")
            self._column = _column_number(letters) or self._column + 1
            self._place = int(reference[len(letters) :] or self._row), self._column
            self._shared = attributes.get("t") == "s"
        elif tag == "row":
            self._row, self._column = int(attributes.get("r") or self._row + 1), 0
        self._value = ""

    def text(self, text: str) -> None:
        self._value = (self._value + text)[-100:]

    def end(self, tag: str) -> None:
        if tag in ("v", "is"):
            self.meter.reach(*self._place)
            if self._shared and self._lengths:
                index = int(self._value) if self._value.strip().isdecimal() else 0
                self.meter.hold(self._lengths[index])


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    codes = reversed(letters.replace("$", "").upper().encode()[:10])
    return sum((code - 64) * 26**place for place, code in enumerate(codes))
