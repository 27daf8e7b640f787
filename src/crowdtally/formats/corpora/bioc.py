"""BioC in JSON, as PubTator 3 exports it too, and in XML, which is given the shape of the JSON.

Several workers are held as in the Su lab's files: `annotator_ids` on the document lists who read
it, and `annotator_id` on each annotation says whose it is.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from crowdtally.data.documents import NOBODY, Passage
from crowdtally.formats import limits
from crowdtally.formats.base import EVERY_FEATURE, PARTS, Content, Format, RawSpan, Record, noting
from crowdtally.formats.corpora.bioc_composites import CONCEPTS, ROLE, fold_parts
from crowdtally.formats.corpora.bioc_relations import Named, read_relations
from crowdtally.formats.corpora.bioc_writing import FILLER, write_json, write_xml
from crowdtally.formats.corpora.counting import CODE_POINTS, Ruler
from crowdtally.formats.corpora.offsets import join_fragments, quote_over
from crowdtally.formats.corpora.placing import by_quotes, same_words
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell
from crowdtally.formats.syntax.markup import inner_text
from crowdtally.formats.syntax.xml_elements import LINE, read_elements, root_tag

_READERS = ("annotator_id", "annotator_ids", "n_annotators")
_KNOWN = {*CONCEPTS, *_READERS, FILLER, PARTS, ROLE, "type", "probability"}
_ANNOTATOR = re.compile(r'"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u00[0-9a-f]{2})*"|[^\s,\[\]\'"]+')
_ANNOTATED = re.compile(r'"(?:locations"|relations"\s*:\s*\[\s*\{)')
_ATTRIBUTES = ("offset", "length", "id", "refid", "role")


def _detect_json(source: Source) -> Content | None:
    node = first_node(source)
    lists = {key for key, value in node.items() if isinstance(value, list)}
    if "doc" in node or not lists & {"documents", "PubTator3", "passages"}:
        return None
    if not source.contains('"passages"') and "infons" not in node:
        return None
    return "spans" if source.contains(_ANNOTATED) else "items"


def _detect_xml(source: Source) -> Content | None:
    if root_tag(source) != "collection":
        return None
    return "spans" if source.contains(re.compile("<(?:location|relation)")) else "items"


def _read_json(source: Source) -> Iterator[Record]:
    for node in read_nodes(source):
        documents = node.children("documents") or node.children("PubTator3")
        yield from map(_record, [node] if "passages" in node else documents)


def _read_xml(source: Source) -> Iterator[Record]:
    for element in read_elements(source.pieces(), {"document"}, source):
        yield _record(_as_node(element, source))


def _as_node(element: Element, source: Source) -> Node:
    """Give an element the shape that it has in BioC JSON."""
    line = int(element.attrib[LINE])
    infons: dict[str, Any] = {}
    fields: dict[str, Any] = {k: v for k, v in element.items() if k in _ATTRIBUTES}
    for child in element:
        if child.tag == "infon":
            infons[child.get("key", "")] = child.text
        elif child.tag in ("id", "offset", "text"):
            fields[child.tag] = inner_text(child)
        else:
            fields.setdefault(f"{child.tag}s", []).append(_as_node(child, source))
    return Node(fields | {"infons": Node(infons, source, line)}, source, line)


def _record(document: Node) -> Record:
    """Lay a document's passages out at their offsets, with spaces in any gaps."""
    record = Record(document.text("id", "pmid").strip(), "", document.line)
    for name in _ANNOTATOR.findall(spell(document.child("infons").get("annotator_ids"))):
        record.marks[json.loads(name) if name.startswith('"') else name] = []
    pieces: list[str] = []
    placed: list[tuple[Node, int, str]] = []
    passages, length, padding = [], 0, 0
    for passage in document.children("passages"):
        start = None
        for part in (passage, *passage.children("sentences")):
            text, offset = part.text("text"), part.integer("offset")
            if offset < length and text:
                document.source.warnings.add("Overlapping passages moved apart", part.line)
                offset = length + 1
            offset = max(offset, length)
            padding += offset - length
            if padding > limits.PADDING + length - padding + len(text):
                problem = f"The offset {offset} is far beyond the text before it."
                raise document.source.error(problem, "Count from the document's start.", part.line)
            pieces += [" " * (offset - length), text]
            placed.append((part, offset, text))
            start, length = offset if start is None else start, offset + len(text)
        if FILLER not in (infons := passage.child("infons")):
            passages.append(Passage(start or 0, length, infons.text("type")))
    record.text = "".join(pieces)
    record.passages = () if passages == [Passage(0, length, "")] else tuple(passages)
    named = [
        (part, _read_annotations(part, offset, Ruler(text), record))
        for part, offset, text in [*placed, (document, 0, "")]
    ]
    read_relations(named, record)
    if not record.marks and "annotator_ids" not in document.child("infons"):
        record.marks, record.presumed = {NOBODY: []}, True
    return record


def _read_annotations(part: Node, offset: int, ruler: Ruler, record: Record) -> Named:
    """Read the annotations of a document, passage or sentence whose text now starts at `offset`."""
    warnings = part.source.warnings
    warnings.add("Other infons left out", part.line, len(part.child("infons").keys() - _KNOWN))
    shift = offset - part.integer("offset") if ruler.text else 0
    annotations = part.children("annotations")
    named: Named = {spell(annotation.get("id")): [] for annotation in annotations}
    marks: list[tuple[str, str, RawSpan]] = []
    for annotation in fold_parts(annotations):
        with noting(record.faults):
            marks += _marks(annotation, shift, record.text or "")
    # Some programs count bytes, or from the passage's start: only its own text can tell.
    local = {
        mark: _within_passage(mark, offset, ruler.text)
        for _, _, mark in marks
        if mark.quote and not same_words((record.text or "")[mark.start : mark.end], mark.quote)
    }
    trusted = part.source.options.trust_offsets
    unusual = {} if trusted else by_quotes(local.values(), ruler, CODE_POINTS)
    for name, worker, mark in marks:
        if not trusted and (own := local.get(mark)):
            counting = unusual.get(own, CODE_POINTS)
            span = ruler.convert(own.start, own.end, counting)
            if span and same_words(ruler.text[span[0] : span[1]], own.quote or ""):
                unit = str(counting) or "a count from the passage's start"
                warnings.add(f"Offsets converted from {unit} to fit their text", mark.line)
                mark = mark._replace(start=span[0] + offset, end=span[1] + offset)
        record.add(worker, mark)
        named[name].append((worker, mark))
    return named


def _within_passage(mark: RawSpan, offset: int, text: str) -> RawSpan:
    if text[mark.start : mark.end] == mark.quote:
        return mark
    return mark._replace(start=mark.start - offset, end=mark.end - offset)


def _marks(annotation: Node, shift: int, text: str) -> Iterator[tuple[str, str, RawSpan]]:
    """Yield an annotation's id, worker and mark, if it has a place in the document's text."""
    infons, line, warnings = annotation.child("infons"), annotation.line, annotation.source.warnings
    warnings.add("Other infons left out", line, len(infons.keys() - _KNOWN))
    fragments = []
    for location in annotation.children("locations"):
        start = location.integer("offset") + shift
        fragments.append((start, start + location.integer("length")))
    if not any(start != end for start, end in fragments):
        warnings.add("Annotations with no location left out", line)
        return
    start, end = join_fragments(fragments, text, line, warnings)
    quote = quote_over(fragments, text, annotation.text("text"))
    label, concept = infons.text("type").strip(), infons.text(*CONCEPTS).strip()
    mark = RawSpan(
        start, end, label, line, quote, concept, *map(infons.text, ("probability", PARTS))
    )
    yield spell(annotation.get("id")), infons.text("annotator_id").strip(), mark


JSON = Format(_detect_json, records=_read_json, write=write_json, keeps=EVERY_FEATURE)
XML = Format(_detect_xml, records=_read_xml, write=write_xml, keeps=EVERY_FEATURE)
