"""CoNLL: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator

from crowdtally.data.documents import NOBODY, Span
from crowdtally.formats.corpora.records import RawSpan, Record
from crowdtally.formats.corpora.safe_names import SafeNames
from crowdtally.formats.corpora.token_tags import Tagged, tag_tokens
from crowdtally.formats.output import open_text
from crowdtally.formats.registry import Annotated, Content, Format, Target
from crowdtally.formats.source import Source

_TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?")
_NEW_DOCUMENT = re.compile(
    r"-DOCSTART-(?: \((.*)\))?(?:\s|$)|# *(?:newdoc(?: id)?|doc_id)\b *=? *(.*)"
)
_PROBABILITY = re.compile(r"0\.[0-9]+|1\.0+")


def _cells(line: str) -> list[str]:
    return (
        [cell.strip() for cell in line.strip().split("\t")]
        if "\t" in line.strip()
        else line.split()
    )


def _is_token(line: str) -> bool:
    cells = _cells(line)
    return len(cells) > 1 and bool(_TAG.fullmatch(cells[-1]))


def _detect(source: Source) -> Content | None:
    if source.head_lines[0].startswith("-DOCSTART-"):
        return "spans"
    tokens = [_is_token(line) for line in source.head_lines if not line.startswith("#")]
    return "spans" if tokens and tokens[0] and sum(tokens) >= 0.8 * len(tokens) else None


def _records(source: Source) -> Iterator[Record]:
    """Where nothing marks the start of a document, each sentence is one."""
    marked = any(_NEW_DOCUMENT.match(line) for _, line in source.lines())
    builder: _Builder | None = None
    count = 0
    for number, line in source.lines():
        start = _NEW_DOCUMENT.match(line)
        if builder and (start or not (marked or line.strip())):
            yield builder.finish()
            builder = None
        if start or (builder is None and _is_token(line)):
            count += 1
            doc = (start[1] or start[2] or "").strip() if start else ""
            builder = _Builder(Record(doc or str(count), "", number, marks={NOBODY: []}))
        if start:
            continue
        if builder and _is_token(line):
            builder.add(_cells(line), number)
        elif line.strip() and not line.startswith("#"):
            remedy = "Each line needs a token and, last, a tag such as O, B-Disease or I-Disease."
            raise source.error(f"{line[:60]!r} is not a token and its tag.", remedy, number)
        elif builder:
            builder.end_sentence()
    if builder:
        yield builder.finish()


class _Builder:
    """Joins tokens with spaces and sentences with line ends. It reads IOB1, IOB2 and BIOES."""

    def __init__(self, record: Record) -> None:
        self._record, self._marks = record, record.marks[NOBODY]
        self._pieces: list[str] = []
        self._length, self._gap = 0, ""
        self._open: str | None = None

    def add(self, cells: list[str], line: int) -> None:
        start = self._length + len(self._gap)
        self._pieces += [self._gap, cells[0]]
        self._length, self._gap = start + len(cells[0]), " "
        place, label = cells[-1][0], cells[-1][2:]
        if place in "IELM" and label == self._open:
            span, first_line, _ = self._marks.pop()
            self._marks.append(RawSpan(span._replace(end=self._length), first_line))
        elif place != "O":
            chance = (
                float(cells[1]) if len(cells) == 3 and _PROBABILITY.fullmatch(cells[1]) else None
            )
            self._marks.append(RawSpan(Span(start, self._length, label, "", chance), line))
        self._open = label if place in "BIM" else None

    def end_sentence(self) -> None:
        self._gap, self._open = "\n" if self._length else "", None

    def finish(self) -> Record:
        self._record.text = "".join(self._pieces)
        return self._record


def _write(corpus: Iterable[Annotated], target: Target) -> None:
    ids = SafeNames(r"\t", "Ids", target.losses)
    labels = SafeNames(r"\s", "Labels", target.losses)
    middle = "\t_" if "probabilities" in target.features else ""
    with open_text(target.path) as file:
        for document, readings in corpus:
            spans = (s._replace(label=labels[s.label]) for r in readings for s in r.spans)
            tagged = tag_tokens(document.text, spans, target.losses)
            lines, rebuilt = [f"-DOCSTART- ({ids[document.id]}){middle}\tO\n\n"], []
            ends = _sentence_ends(document.text, tagged)
            for (start, end), span, tag, last in zip(
                tagged.tokens, tagged.covering, tagged.tags(), ends, strict=True
            ):
                token = document.text[start:end]
                chance = (
                    middle
                    if span is None or span.probability is None
                    else f"\t{span.probability:.6f}"
                )
                lines.append(f"{token}{chance}\t{tag}\n" + "\n" * last)
                rebuilt += [token, "\n" if last else " "]
            file.writelines(lines)
            if "".join(rebuilt[:-1]) != document.text:
                target.losses.add("Documents whose spacing is lost, so that offsets will differ")


def _sentence_ends(text: str, tagged: Tagged) -> Iterator[bool]:
    """Whether each token ends a line, or is a full stop before a capital, outside any span."""
    for index, (start, end) in enumerate(tagged.tokens[:-1]):
        following, span = tagged.tokens[index + 1][0], tagged.covering[index]
        stop = text[start:end] in ".!?" and following > end and text[following].isupper()
        breaks = stop or text[start:end] == "。" or "\n" in text[end:following]
        yield breaks and (span is None or span.end == end)
    if tagged.tokens:
        yield True


FORMAT = Format(detect=_detect, records=_records, write=_write, keeps=frozenset({"probabilities"}))
