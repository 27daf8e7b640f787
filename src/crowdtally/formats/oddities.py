"""Warnings of what is odd about a file: counts of repeated ones, and names typed in two ways."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.files import StrPath

_EXAMPLES = 3


class WarningCounts:
    """Counts what was left out or changed while one file was read or written."""

    def __init__(self, source: StrPath) -> None:
        self.source = source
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
            notices.warn(message, self.source, line)
        else:
            self.add(f"More {what}", line)

    def report(self) -> None:
        """Give one warning for each count, and start afresh."""
        for what, count in self._counts.items():
            line = self._first_lines[what]
            many = line is not None and count > 1
            first = f", the first on line {line}" if many else ""
            notices.warn(f"{what}: {count:,}{first}.", self.source, None if many else line)
        self._counts.clear()
        self._first_lines.clear()


def usual_spellings(counts: Counter[str], what: str, source: StrPath) -> dict[str, str]:
    """Map each label or group to the commonest spelling of it, with a note where they differ."""
    usual: dict[str, str] = {}
    names = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        names[name] = usual.setdefault(class_key(name), name)
        if names[name] != name:
            notices.warn(f"{name!r} and {names[name]!r} are one {what}.", source)
    return names


def report_lookalike_workers(workers: Iterable[str], source: StrPath) -> None:
    """Ids are never merged, but `Ann` and `ann` are worth one warning."""
    seen: dict[str, str] = {}
    for name in sorted(workers):
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            remedy = "If they are one, respell them."
            notices.warn(f"{other!r} and {name!r} are kept as two workers. {remedy}", source)
            return
