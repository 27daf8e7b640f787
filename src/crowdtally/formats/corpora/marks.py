"""From a file's marks to spans that lie on their text, with a report of every one that does not."""

from collections.abc import Iterator, Mapping, Sequence

from crowdtally import notices
from crowdtally.data.documents import Span
from crowdtally.errors import InputError, located
from crowdtally.files import StrPath
from crowdtally.formats.base import RawSpan, Record, is_probability
from crowdtally.formats.corpora.counting import CODE_POINTS, UTF16, Counting, Ruler
from crowdtally.formats.corpora.placing import (
    better_of,
    by_quotes,
    by_word_edges,
    cuts_word,
    same_words,
)
from crowdtally.formats.corpora.relations import Placed
from crowdtally.formats.corpora.sides import BadRelation
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.options import TableOptions

_LISTED = 50
_OVERSHOOT = 2  # A tool that trims a text's last line end leaves a span this far past its end.
_TRUST = "--trust-offsets takes them as they are written."


class MarkChecker:
    """Places and checks the marks of one file's records. `texts` has each record's text."""

    def __init__(
        self,
        records: Sequence[Record],
        texts: Sequence[str | None],
        labels: Mapping[str, str],
        options: TableOptions,
        warnings: WarningCounts,
    ) -> None:
        self._labels, self._options, self._warnings = labels, options, warnings
        self.faults: list[InputError] = []
        self._misquoted: list[tuple[str, StrPath, int | None]] = []
        self._cutting: list[tuple[str, int | None]] = []
        self._all_cut: list[int | None] = []
        self._kept = self._quoted = 0
        self._by_tool = any(record.by_tool for record in records)
        utf16 = any(record.utf16 for record in records) and not options.trust_offsets
        self._usual = self._likely = Counting((UTF16,)) if utf16 else CODE_POINTS
        if not options.trust_offsets:
            unquoted = _unquoted(records, texts)
            self._likely = by_word_edges(unquoted, self._usual, by_tool=self._by_tool)

    def spans(self, record: Record, text: str | None) -> tuple[dict[str, tuple[Span, ...]], Placed]:
        """Each worker's spans, in order and each once, and what became of the marks.

        Only relations and composite mentions need the latter, so other marks are not in it.
        """
        self.faults += record.faults
        ruler = None if text is None else Ruler(text)
        unusual: dict[RawSpan, Counting] = {}
        unquoted = self._usual
        if ruler is not None and not self._options.trust_offsets:
            marks = list(_marks(record))
            unusual = by_quotes(marks, ruler, self._usual)
            # A mention in pieces may have no quotation, but is counted as those around it are.
            likely = max(unusual.values(), key=lambda each: len(each.rules), default=self._likely)
            unquoted = better_of([m for m in marks if not m.quote], ruler, likely, self._usual)
        readings = {}
        placed: dict[tuple[str, RawSpan], Span | None] = {}
        for worker, marks in record.marks.items():
            made: list[Span | None] = []
            cutting = len(self._cutting)
            for mark in marks:
                counting = unusual.get(mark, self._usual) if mark.quote else unquoted
                try:
                    made.append(self._span(mark, record, ruler, counting))
                except InputError as fault:
                    made.append(None)
                    self.faults.append(fault)
            spans = list(filter(None, made))
            if len(self._cutting) - cutting == len(spans) > 1 and not marks[0].quote:
                self._all_cut.append(marks[0].line)
            unique = {span[:4]: span for span in spans}
            self._warnings.add("Repeated spans counted once", record.line, len(spans) - len(unique))
            readings[worker] = tuple(sorted(unique.values()))
            for mark, span in zip(marks, made, strict=True):
                if record.relations or mark.parts:
                    placed[worker, mark] = span and unique[span[:4]]
        return readings, placed

    def finish(self) -> None:
        """Refuse the file, or say what is odd about its spans."""
        self._report_faults()
        if len(self._misquoted) > max(self._quoted / 2, 4) and not self._options.trust_offsets:
            message, source, line = self._misquoted[0]
            raise InputError(
                f"{len(self._misquoted):,} of {self._quoted:,} mentions disagree with their "
                f"offsets. {message}",
                f"Check that the text is the one that was annotated. If the offsets are right, "
                f"{_TRUST}",
                source=source,
                line=line,
            )
        for message, _, line in self._misquoted:
            what = "mentions that disagree with their offsets"
            self._warnings.example(what, f"{message} The offsets are kept.", line)
        vouched_for = self._quoted == self._kept and not self._misquoted
        if 2 * len(self._cutting) > self._kept and not vouched_for:
            found, line = self._cutting[0]
            notices.warn(
                f"Most spans cut words: {len(self._cutting):,} of {self._kept:,}, such as "
                f"{found!r}. Check that the text is the one that was annotated, with the same "
                "line ends, and that offsets count its characters from 0, with exclusive ends.",
                self._warnings.source,
                line,
            )
        elif self._all_cut:
            what = "Readings in which every span cuts a word, as if their offsets were shifted"
            self._warnings.add(what, self._all_cut[0], len(self._all_cut))

    def _span(
        self, mark: RawSpan, record: Record, ruler: Ruler | None, counting: Counting
    ) -> Span | None:
        """The mark's span, unless its label is recoded to nothing."""
        if not (label := self._labels[mark.label]):
            return None
        start, end = self._offsets(mark, record, ruler, counting)
        if mark.probability and not is_probability(mark.probability):
            problem = f"The probability {mark.probability[:40]!r} is not a number from 0 to 1."
            raise self._fault(problem, "Mend it, or leave it empty.", mark, record)
        self._kept += 1
        if ruler is not None:
            self._compare(mark, record, ruler.text, start, end)
        chance = float(mark.probability) if mark.probability else None
        return Span(start, end, label, mark.concept, chance)

    def _offsets(
        self, mark: RawSpan, record: Record, ruler: Ruler | None, counting: Counting
    ) -> tuple[int, int]:
        start, end = mark[:2]
        if ruler is None and 0 <= start < end < 2**31:
            return start, end
        if ruler is not None and (span := ruler.convert(start, end, counting)):
            if span != (start, end):
                undo = " (--trust-offsets keeps them)" * (
                    not mark.quote and counting != self._usual
                )
                what = f"Offsets converted from {counting} to fit their text{undo}"
                self._warnings.add(what, mark.line)
            return span
        if ruler is not None and record.by_tool:
            for excess in range(1, _OVERSHOOT + 1):
                if span := ruler.convert(start, end - excess, counting):
                    self._warnings.add("Spans clipped to the end of their text", mark.line)
                    return span
        size = "" if ruler is None else f", which has {len(ruler.text):,} characters"
        fault = "does not end after it starts" if start >= end else f"is outside its text{size}"
        problem = f"The span from {start} to {end} in document {record.doc!r} {fault}."
        remedy = "Offsets count characters from 0, and the end is exclusive."
        raise self._fault(problem, remedy, mark, record)

    def _compare(self, mark: RawSpan, record: Record, text: str, start: int, end: int) -> None:
        found, quote = text[start:end], mark.quote
        if cuts := cuts_word(text, start, end):
            self._cutting.append((found[:40], mark.line))
        self._quoted += bool(quote)
        if not quote or same_words(found, quote):
            return
        # Where it widens a drag to whole words, Label Studio can quote the drag.
        if len(quote) < len(found) and quote.strip() in found and not cuts:
            self._warnings.add("Spans kept though they are wider than their quotation", mark.line)
            return
        message = (
            f"In document {record.doc}, the mention at {start} to {end} is "
            f"given as {quote[:80]!r}, but the text there is {found[:80]!r}."
        )
        self._misquoted.append((message, record.source or self._warnings.source, mark.line))

    def _report_faults(self) -> None:
        """Nobody edits a tool's export, so its few bad spans are left out unasked."""
        faults = sorted(self.faults, key=lambda fault: (fault.source or "", fault.line or 0))
        if not faults:
            return
        sorts = {"relations" if isinstance(fault, BadRelation) else "spans" for fault in faults}
        what = " and ".join(sorted(sorts, reverse=True))
        if self._options.skip_bad_spans or (self._by_tool and len(faults) <= self._kept):
            listing = _listing(faults, self._warnings.source)
            notices.warn(f"Bad {what} left out: {len(faults):,}.{listing}", self._warnings.source)
            return
        first, *others = faults
        remedy = f"{first.remedy} To leave bad {what} out, use --skip-bad-spans."
        if others:
            remedy += f" There are {len(others):,} more:{_listing(others, first.source)}"
        raise InputError(first.problem, remedy, source=first.source, line=first.line)

    def _fault(self, problem: str, remedy: str, mark: RawSpan, record: Record) -> InputError:
        source = record.source or self._warnings.source
        return InputError(problem, remedy, source=source, line=mark.line or record.line)


def _marks(record: Record) -> Iterator[RawSpan]:
    return (mark for marks in record.marks.values() for mark in marks)


def _unquoted(
    records: Sequence[Record], texts: Sequence[str | None]
) -> Iterator[tuple[Ruler, int, int]]:
    """The marks of the texts in which nothing is quoted."""
    rulers: dict[str, Ruler] = {}
    for record, text in zip(records, texts, strict=True):
        if text is not None and not any(mark.quote for mark in _marks(record)):
            ruler = rulers.setdefault(text, Ruler(text))
            yield from ((ruler, mark.start, mark.end) for mark in _marks(record))


def _listing(faults: Sequence[InputError], named: StrPath | None) -> str:
    """A line for each fault, with its file unless that is the one already `named`."""
    lines = [
        located(fault.problem, None if fault.source == str(named) else fault.source, fault.line)
        for fault in faults[:_LISTED]
    ]
    lines += [f"and {len(faults) - _LISTED:,} more"] * (len(faults) > _LISTED)
    return "".join(f"\n  {line}" for line in lines)
