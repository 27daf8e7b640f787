"""CoNLL: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import Content, Format, RawSpan, Record, Target
from crowdtally.formats.corpora.writing import SafeNames, Token, tag_tokens
from crowdtally.formats.source import Source

_TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?")
_NEW_DOCUMENT = re.compile(
    r"-DOCSTART-(?: \((.*)\))?(?:\s|$)|# *(?:newdoc(?: id)?|doc_id)\b *=? *(.*)"
)
_PROBABILITY = re.compile(r"0\.[0-9]+|1\.0+")


def _cells(line: str) -> list[str]:
    """A token's cells, or none if the line is not a token and its tag."""
    cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]
    return cells if len(cells) > 1 and _TAG.fullmatch(cells[-1]) else []


def _detect(source: Source) -> Content | None:
    if source.head_lines[0].startswith("-DOCSTART-"):
        return "spans"
    tokens = [bool(_cells(line)) for line in source.head_lines if not line.startswith("#")]
    return "spans" if tokens and tokens[0] and sum(tokens) >= 0.8 * len(tokens) else None


def _records(source: Source) -> Iterator[Record]:
    """Where nothing marks the start of a document, each sentence is one."""
    marked = any(_NEW_DOCUMENT.match(line) for _, line in source.lines())
    record: Record | None = None
    rows: list[tuple[int, list[str]]] = []
    count = 0
    for number, line in source.lines():
        start = _NEW_DOCUMENT.match(line)
        cells = _cells(line)
        if record and (start or not (marked or line.strip())):
            yield _with_tokens(record, rows)
            record = None
        if start or (cells and record is None):
            count += 1
            doc = (start[1] or start[2] or "").strip() if start else ""
            record = Record(doc or str(count), "", number)
            rows = []
        if not (start or cells) and line.strip() and not line.startswith("#"):
            remedy = "Each line needs a token and, last, a tag such as O, B-Disease or I-Disease."
            raise source.error(f"{line[:60]!r} is not a token and its tag.", remedy, number)
        if record and not start:
            rows.append((number, cells))
    if record:
        yield _with_tokens(record, rows)


def _with_tokens(record: Record, rows: list[tuple[int, list[str]]]) -> Record:
    """Join tokens with spaces and sentences with line ends. This reads IOB1, IOB2 and BIOES."""
    marks: list[RawSpan] = []
    text = ""
    gap = ""
    open_label = None
    for line, cells in rows:
        if not cells:
            gap = "\n" if text else ""
            open_label = None
            continue
        text += gap + cells[0]
        place, label = cells[-1][0], cells[-1][2:]
        if place in "IELM" and label == open_label:
            marks[-1] = marks[-1]._replace(end=len(text))
        elif place != "O":
            chance = cells[1] if len(cells) == 3 and _PROBABILITY.fullmatch(cells[1]) else ""
            start = len(text) - len(cells[0])
            marks.append(RawSpan(start, len(text), label, line, probability=chance))
        gap = " "
        open_label = label if place in "BIM" else None
    return replace(record, text=text, marks={NOBODY: marks})


def _write(target: Target) -> None:
    ids = SafeNames(r"\t", "Ids", target.losses)
    labels = SafeNames(r"\s", "Labels", target.losses)
    middle = "\t_" if "probabilities" in target.features else ""
    with target.open() as file:
        for (doc, text, _), readings in target.corpus:
            spans = (s._replace(label=labels[s.label]) for r in readings for s in r.spans)
            tokens = tag_tokens(text, spans, target.losses)
            rebuilt = []
            file.write(f"-DOCSTART- ({ids[doc]}){middle}\tO\n\n")
            for token, following in zip_longest(tokens, tokens[1:]):
                word = text[token.start : token.end]
                chance = token.span and token.span.probability
                cell = middle if chance is None else f"\t{chance:.6f}"
                last = following is None or _ends_sentence(text, token, following.start)
                file.write(f"{word}{cell}\t{token.tag}\n" + "\n" * last)
                rebuilt += [word, "\n" if last else " "]
            if "".join(rebuilt[:-1]) != text:
                target.losses.add("Documents whose spacing is lost, so that offsets will differ")


def _ends_sentence(text: str, token: Token, following: int) -> bool:
    """Whether a token ends a line, or is a full stop before a capital, outside any span."""
    start, end, span = token
    stop = text[start:end] in ".!?" and following > end and text[following].isupper()
    breaks = stop or text[start:end] == "。" or "\n" in text[end:following]
    return breaks and (span is None or span.end == end)


FORMAT = Format(_detect, records=_records, write=_write, keeps={"probabilities"})
