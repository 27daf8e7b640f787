"""PubTator: `id|t|title` and `id|a|abstract`, then a tab-separated line for each mention."""

import re
from collections.abc import Iterator

from crowdtally.data.documents import NOBODY, Document, Passage
from crowdtally.formats.base import Content, Format, RawSpan, Record, Target, of_passages
from crowdtally.formats.corpora.writing import PROBABILITY, SafeNames, on_one_line
from crowdtally.formats.source import Source

_PASSAGE = re.compile(r"([^|\t]+)\|([A-Za-z_][\w ]{0,30})\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_KINDS = {"t": "title", "a": "abstract"}


def _detect(source: Source) -> Content | None:
    opening = next((line for line in source.head_lines if not line.startswith("#")), "")
    if not re.match(r"[^|\t]+\|t\|", opening):
        return None
    mentions = (line for _, line in source.lines() if "\t" in line and not _PASSAGE.match(line))
    return "spans" if any(mentions) else "items"


def _records(source: Source) -> Iterator[Record]:
    record: Record | None = None
    parts: list[tuple[str, str]] = []
    for number, line in source.lines():
        if passage := _PASSAGE.fullmatch(line):
            doc, kind = passage[1].strip(), _KINDS.get(passage[2], passage[2])
            if record is None or doc != record.doc or kind == "title":
                if record is not None:
                    yield _with_text(record, parts)
                record, parts = Record(doc, "", number, marks={NOBODY: []}, presumed=True), []
            parts.append((kind, passage[3]))
        elif line.strip() and not (record is None and line.startswith("#")):
            _read_mention(line, number, record, source)
    if record is not None:
        yield _with_text(record, parts)


def _with_text(record: Record, parts: list[tuple[str, str]]) -> Record:
    while len(parts) > 1 and not parts[-1][1]:
        parts.pop()
    _, record.text, record.passages = of_passages(record.doc, parts)
    return record


def _read_mention(line: str, number: int, record: Record | None, source: Source) -> None:
    doc, *cells = line.split("\t")
    if record is None or len(cells) < 3 or doc.strip() != record.doc:
        raise source.error(
            "This is neither a title, an abstract nor a mention of the document above it.",
            "A mention is id, start, end, text, type and concept, with tabs between.",
            number,
        )
    start, end, quote, label, concept, *extras = *cells, "", ""
    if not (_OFFSET.fullmatch(start.strip()) and _OFFSET.fullmatch(end.strip())):
        if not start[:1].isalpha() or (_OFFSET.fullmatch(end) and len(cells) > 4):
            problem = f"The offsets {start[:20]!r} and {end[:20]!r} are not whole numbers."
            record.faults.append(source.error(problem, "Mend them.", number))
        else:
            source.warnings.add("Relations left out", number)
        return
    chance = ""
    for extra in filter(None, map(str.strip, extras)):
        if extra.startswith(PROBABILITY):
            chance = extra.removeprefix(PROBABILITY)
        else:
            source.warnings.add("Extra cells after a concept left out", number)
    mark = RawSpan(int(start), int(end), label.strip(), number, quote, concept.strip(), chance)
    record.add(NOBODY, mark)


def _write(target: Target) -> None:
    ids = SafeNames(r"[|\t\r\n]|^#", "Ids", target.losses)
    names = SafeNames(r"[\t\r\n]", "Labels and concepts", target.losses)
    with target.open() as file:
        for document, readings in target.corpus:
            doc, text = ids[document.id], on_one_line(document.text)
            if text != document.text:
                target.losses.add("Documents whose line breaks became spaces")
            cut = _end_of_title(document, text, target)
            file.write(f"{doc}|t|{text[:cut]}\n{doc}|a|{text[cut + 1 :]}\n")
            for start, end, label, concept, probability in readings[0].spans if readings else ():
                quote = text[start:end].replace("\t", " ")
                cells = [doc, str(start), str(end), quote, names[label], names[concept]]
                cells += [] if probability is None else [f"{PROBABILITY}{probability}"]
                file.write("\t".join(cells) + "\n")
            file.write("\n")


def _end_of_title(document: Document, text: str, target: Target) -> int:
    """The space that parts title and abstract. Cutting anywhere else would move the offsets."""
    passages = document.passages
    if len(passages) > 1:
        cut = text.rfind(" ", 0, passages[1].start)
    else:
        cut = -1 if passages else on_one_line(document.text, "\n").find("\n")
    cut = cut if 0 <= cut < len(text) - 1 else len(text)
    kept = Passage(0, cut, "title"), Passage(cut + 1, len(text), "abstract")
    if passages and passages != kept[: 1 + (cut < len(text))]:
        target.losses.add("Documents whose passages became a title and an abstract")
    return cut


FORMAT = Format(
    _detect, records=_records, write=_write, keeps={"passages", "concepts", "probabilities"}
)
