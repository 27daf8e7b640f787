"""CoNLL: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from statistics import mode
from typing import NamedTuple

from crowdtally import notices
from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import Content, Format, RawSpan, Record, Target
from crowdtally.formats.corpora.writing import SafeNames, Token, tag_tokens
from crowdtally.formats.source import Source

_TAG = re.compile(r"O|[BIESLUM](?:[-_].+)?")
_STACKED = re.compile(r"\|(?=[BIESLU]-)")
_UNREAD = "?"
_NEW_DOCUMENT = re.compile(
    r"-DOCSTART-(?: \((.*)\))?(?:\s|$)|# *(?:newdoc(?: id)?|doc_id)\b *=? *(.*)"
)
_PROBABILITY = re.compile(r"0\.[0-9]+|1\.0+")

_Rows = list[tuple[int, list[str]]]


class _Layout(NamedTuple):
    """The column of the token, and each reader's column of tags."""

    token: int
    tags: dict[str, int]


def _cells(line: str) -> list[str]:
    """A token's cells, or none if the line is not a token and its tag."""
    cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]
    tagged = len(cells) > 1 and (_TAG.fullmatch(cells[-1]) or (cells[2:] and cells[-1] == _UNREAD))
    return cells if tagged else []


def _is_header(line: str) -> bool:
    return bool(re.match(r"(?i)(token|word)s?[\t ]", line)) and not _cells(line)


def _detect(source: Source) -> Content | None:
    if source.head_lines[0].startswith("-DOCSTART-"):
        return "spans"
    lines = [line for line in source.head_lines if not line.startswith("#")]
    tokens = [bool(_cells(line)) for line in lines if not _is_header(line)]
    return "spans" if tokens and tokens[0] and sum(tokens) >= 0.8 * len(tokens) else None


def _records(source: Source) -> Iterator[Record]:
    """Where nothing marks the start of a document, each sentence is one."""
    marked = any(_NEW_DOCUMENT.match(line) for _, line in source.lines())
    layout = _layout(source)
    record: Record | None = None
    rows: _Rows = []
    count = 0
    for number, line in source.lines():
        start = _NEW_DOCUMENT.match(line)
        cells = _cells(line)
        if record and (start or not (marked or line.strip())):
            yield _with_tokens(record, rows, layout)
            record = None
        if start or (cells and record is None):
            count += 1
            doc = (start[1] or start[2] or "").strip() if start else ""
            record = Record(doc or str(count), "", number)
            rows = []
        is_note = line.startswith("#") or (not count and _is_header(line))
        if not (start or cells or is_note) and line.strip():
            remedy = "Each line needs a token and, last, a tag such as O, B-Disease or I-Disease."
            raise source.error(f"{line[:60]!r} is not a token and its tag.", remedy, number)
        if record and not start:
            rows.append((number, cells))
    if record:
        yield _with_tokens(record, rows, layout)


def _layout(source: Source) -> _Layout:
    """Columns whose tags share their labels are workers'. Two may be a truth and a prediction."""
    lines = (line for _, line in source.lines() if not _NEW_DOCUMENT.match(line))
    rows = list(islice(filter(None, map(_cells, lines)), 20_000))
    width = mode(map(len, rows)) if rows else 2
    extra = sum(len(row) > width and bool(_TAG.fullmatch(row[width - 1])) for row in rows)
    source.warnings.add(
        "Tokens with more tags than the others, whose first are left out", count=extra
    )
    if width == 2:
        return _Layout(0, {NOBODY: -1})
    columns = [set(cells) for cells in zip(*(r for r in rows if len(r) == width), strict=True)]
    token = next(i for i, cells in enumerate(columns) if not all(map(str.isdecimal, cells)))
    if all(_is_filler(cell) or _TAG.fullmatch(cell) for cell in columns[token]):
        token = max(token - 1, 0)  # Every token is a number.
    labels = {
        index: {tag[2:] for tag in cells - {"O", "_", _UNREAD}}
        for index, cells in enumerate(columns)
        if index > token
        and cells != {"_"}
        and all(c in ("_", _UNREAD) or _TAG.fullmatch(c) for c in cells)
    }
    uses = Counter(label for own in labels.values() for label in own)
    alike = [i for i, own in labels.items() if not own or any(uses[label] > 1 for label in own)]
    options, last = source.options, len(columns) - 1
    if options.label and not source.companion:
        named = [index for index in labels if options.label == str(index + 1)]
        if not named:
            numbers = ", ".join(str(index + 1) for index in labels)
            raise source.error(f"There are no tags in column {options.label}.", f"Try {numbers}.")
        return _Layout(token, {NOBODY: named[0] - len(columns)})
    crowd = last in alike and (len(alike) > 2 or any(_UNREAD in columns[i] for i in alike))
    if options.layout == "wide" or (crowd and options.layout == "auto"):
        read = list(labels) if options.layout == "wide" else alike
        message = f"Read {len(read)} columns of tags as workers. If they are not, read one with"
        notices.warn(f"{message} its number, as in --label-column {last + 1}.", source.path)
        tags = {f"column {index + 1}": index - len(columns) for index in read}
    else:
        read, tags = [last], {NOBODY: -1}
    _report_unread_columns(columns, [token, *read], labels.keys(), source)
    return _Layout(token, tags)


def _report_unread_columns(
    columns: list[set[str]], read: list[int], tagged: Collection[int], source: Source
) -> None:
    others = [
        index
        for index, cells in enumerate(columns)
        if index > read[0] and index not in read and not all(map(_is_filler, cells))
    ]
    if others:
        message = f"Columns left out: {', '.join(str(index + 1) for index in others)}."
        if tags := [index + 1 for index in others if index in tagged]:
            message += (
                f" To read other tags, use --label-column {tags[0]}, or --layout wide if each "
                "column is a worker's."
            )
        notices.warn(message, source.path)


def _is_filler(cell: str) -> bool:
    return cell in ("_", "-", "-X-") or bool(_PROBABILITY.fullmatch(cell))


def _with_tokens(record: Record, rows: _Rows, layout: _Layout) -> Record:
    """Join tokens with spaces, and sentences with line ends."""
    parts, places = [], []
    gap, length = "", 0
    for _, cells in rows:
        word = cells[layout.token] if cells else ""
        parts.append(gap + word if cells else "")
        length += len(parts[-1])
        places.append((length - len(word), length))
        gap = " " if cells else "\n" * bool(length)
    marks = {
        worker: _marks(rows, places, column)
        for worker, column in layout.tags.items()
        if {_tag(cells, column) for _, cells in rows if cells} != {_UNREAD}
    }
    text = "".join(parts)
    quoted = {w: [m._replace(quote=text[m.start : m.end]) for m in own] for w, own in marks.items()}
    return replace(record, text=text, marks=quoted)


def _tag(cells: list[str], column: int) -> str:
    return cells[column] if -column < len(cells) and _TAG.fullmatch(cells[column]) else _UNREAD


def _marks(rows: _Rows, places: list[tuple[int, int]], column: int) -> list[RawSpan]:
    """Read IOB1, IOB2, BIOES and BILOU, and the tags of nested mentions stacked with `|`."""
    marks: list[RawSpan] = []
    unfinished: dict[str, int] = {}
    for (line, cells), (start, end) in zip(rows, places, strict=True):
        earlier, unfinished = unfinished, {}
        for tag in _STACKED.split(_tag(cells, column)):
            place, label = tag[0], tag[2:]
            if place in "IELM" and label in earlier:
                index = earlier[label]
                marks[index] = marks[index]._replace(end=end)
            elif place not in ("O", _UNREAD):
                chance = cells[1] if len(cells) == 3 and _PROBABILITY.fullmatch(cells[1]) else ""
                index = len(marks)
                marks.append(RawSpan(start, end, label, line, probability=chance))
            if place in "BIM":
                unfinished[label] = index
    return marks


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
