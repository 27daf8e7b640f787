"""Warnings that a file would repeat many times, given once with a count."""

from collections import Counter

from crowdtally import notices
from crowdtally.files import StrPath

_EXAMPLES = 3


class WarningCounts:
    """Counts what was left out or changed while one file was read or written."""

    def __init__(self, source: StrPath) -> None:
        self._source = source
        self._counts: Counter[str] = Counter()
        self._examples: Counter[str] = Counter()
        self._first_lines: dict[str, int | None] = {}

    def add(self, what: str, line: int | None = None, count: int = 1) -> None:
        """Count one more of `what`, a plural phrase such as "Relations left out"."""
        if count:
            self._counts[what] += count
            self._first_lines.setdefault(what, line)

    def example(self, what: str, message: str, line: int | None = None) -> None:
        """Warn with `message` for the first few of `what`, and count the rest."""
        self._examples[what] += 1
        if self._examples[what] <= _EXAMPLES:
            notices.warn(message, self._source, line)
        else:
            self.add(f"More {what}", line)

    def report(self) -> None:
        """Give one warning for each count, and start afresh."""
        for what, count in self._counts.items():
            line = self._first_lines[what]
            many = line is not None and count > 1
            first = f", the first on line {line}" if many else ""
            notices.warn(f"{what}: {count:,}{first}.", self._source, None if many else line)
        self._counts.clear()
        self._first_lines.clear()
