"""PubTator: `id|t|title` and `id|a|abstract`, then a line for each mention and each relation."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from crowdtally.data.concepts import concept_ids
from crowdtally.data.documents import NOBODY, Document, Passage, Relation, Span
from crowdtally.formats.base import (
    Content,
    Format,
    RawRelation,
    RawSpan,
    Record,
    Target,
    of_passages,
)
from crowdtally.formats.corpora.writing import PROBABILITY, SafeNames, on_one_line
from crowdtally.formats.source import Source

_PASSAGE = re.compile(r"([^|\t]+)\|([A-Za-z_][\w ]{0,30})\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_LETTER = r"[^\W\d]"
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
    text = ""
    for number, line in source.lines():
        if passage := _PASSAGE.fullmatch(line):
            doc, kind = passage[1].strip(), _KINDS.get(passage[2], passage[2])
            if record is None or doc != record.doc or kind == "title":
                if record is not None:
                    yield _with_text(record, parts)
                record, parts = Record(doc, "", number, marks={NOBODY: []}, presumed=True), []
            parts.append((kind, passage[3]))
            text = ""
        elif line.strip() and not (record is None and line.startswith("#")):
            text = text or " ".join(words for _, words in parts)
            _read_line(line, number, record, text, source)
    if record is not None:
        yield _with_text(record, parts)


def _with_text(record: Record, parts: list[tuple[str, str]]) -> Record:
    while len(parts) > 1 and not parts[-1][1]:
        parts.pop()
    _, record.text, record.passages = of_passages(record.doc, parts)
    return record


def _read_line(line: str, number: int, record: Record | None, text: str, source: Source) -> None:
    doc, *cells = line.split("\t")
    if record is None or len(cells) < 3 or doc.strip() != record.doc:
        raise source.error(
            "This is neither a title, an abstract nor a mention of the document above it.",
            "A mention is id, start, end, text, type and concept, with tabs between.",
            number,
        )
    start, end, quote, label, concept, *extras = *cells, "", ""
    if _OFFSET.fullmatch(start.strip()) and _OFFSET.fullmatch(end.strip()):
        chance, others = _extras(extras)
        parts = others.pop(0) if others and "|" in others[0] + concept else ""
        source.warnings.add("Extra cells after a concept left out", number, len(others))
        rest = quote, concept.strip(), chance, parts
        record.add(NOBODY, RawSpan(int(start), int(end), label.strip(), number, *rest))
    elif _is_relation(cells, text):
        chance, others = _extras(cells[3:])
        source.warnings.add("Extra cells after a relation left out", number, len(others[1:]))
        name, first, second = map(str.strip, cells[:3])
        record.relate(RawRelation(name, first, second, number, NOBODY, chance, *others[:1]))
    else:
        problem = f"The offsets {start[:20]!r} and {end[:20]!r} are not whole numbers."
        record.faults.append(source.error(problem, "Mend them.", number))


def _extras(cells: Sequence[str]) -> tuple[str, list[str]]:
    """The probability among a line's last cells, and the others that are filled."""
    chance, others = "", []
    for cell in filter(None, map(str.strip, cells)):
        if cell.startswith(PROBABILITY):
            chance = cell.removeprefix(PROBABILITY)
        else:
            others.append(cell)
    return chance, others


def _is_relation(cells: Sequence[str], text: str) -> bool:
    """Tell a relation from a mention with a mistyped start, though a gene's id is a number too."""
    label, first, second = map(str.strip, cells[:3])
    if not re.match(_LETTER, label):
        return False
    if not _OFFSET.fullmatch(first):
        return True
    _, others = _extras(cells[3:])
    quoted = 0 < int(first) <= len(text) and text.endswith(second, 0, int(first))
    return not quoted and (len(others) < 2 or others[0] in ("Novel", "No", "None"))


def _write(target: Target) -> None:
    ids = SafeNames(r"[|\t\r\n]|^#", "Ids", target.losses)
    names = SafeNames(r"[\t\r\n]", "Labels and concepts", target.losses)
    labels = SafeNames(rf"[\t\r\n]|^(?!{_LETTER})", "Relations", target.losses)
    with target.open() as file:
        for document, readings in target.corpus:
            doc, text = ids[document.id], on_one_line(document.text)
            if text != document.text:
                target.losses.add("Documents whose line breaks became spaces")
            cut = _end_of_title(document, text, target)
            file.write(f"{doc}|t|{text[:cut]}\n{doc}|a|{text[cut + 1 :]}\n")
            for span in readings[0].spans if readings else ():
                start, end, label, concept, probability = span
                quote = text[start:end].replace("\t", " ")
                cells = [doc, str(start), str(end), quote, names[label], names[concept]]
                file.write(_line(cells, names[target.parts_of(document.id, span)], probability))
            for (label, first, second), relation in _between_concepts(document, target).items():
                cells = [doc, labels[label], names[first], names[second]]
                file.write(_line(cells, names[relation.novelty], relation.probability))
            file.write("\n")


def _line(cells: list[str], extra: str, probability: float | None) -> str:
    chance = "" if probability is None else f"{PROBABILITY}{probability}"
    return "\t".join([*cells, *filter(None, (extra, chance))]) + "\n"


def _between_concepts(document: Document, target: Target) -> dict[tuple[str, str, str], Relation]:
    """Each label and pair of ids that a document relates, with its most probable relation."""
    pairs: dict[tuple[str, str, str], Relation] = {}
    for relation in target.relations.get(document.id, ()):
        sides = relation.first, relation.second
        firsts, seconds = (concept_ids(s.concept) if isinstance(s, Span) else [s] for s in sides)
        if not (firsts and seconds):
            target.losses.add("Relations lost, since a mention of theirs has no concept id")
        elif any(isinstance(side, Span) for side in sides):
            target.losses.add("Relations between mentions written as between their concepts")
        for key in product([relation.label], firsts, seconds):
            if key not in pairs or (relation.probability or 0) > (pairs[key].probability or 0):
                pairs[key] = relation
    return pairs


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
    _detect,
    records=_records,
    write=_write,
    keeps={"passages", "concepts", "parts", "relations", "probabilities"},
)
