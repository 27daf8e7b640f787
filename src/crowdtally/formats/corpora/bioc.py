"""BioC's documents, passages and annotations, as its XML and JSON forms share them.

Several workers are held as in the Su lab's files: `annotator_ids` on the document lists who read
it, and `annotator_id` on each annotation says whose it is.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from crowdtally.data.documents import NOBODY, Document, Passage, Reading, Span
from crowdtally.formats import limits
from crowdtally.formats.corpora.offsets import Ruler, same_words
from crowdtally.formats.corpora.records import RawSpan, Record, join_fragments, read_probability
from crowdtally.formats.registry import Target
from crowdtally.formats.syntax.json_nodes import Node

_CONCEPTS = ("identifier", "Identifier", "concept", "concept_id", "MESH", "MeSH", "OMIM", "cui")
_FILLER = "between_passages"  # Marks text that is in no passage, since BioC has no other place.
_KNOWN = {
    *_CONCEPTS,
    _FILLER,
    "type",
    "probability",
    "annotator_id",
    "annotator_ids",
    "n_annotators",
}
_ANNOTATOR = re.compile(r'"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u00[0-9a-f]{2})*"|[^\s,\[\]\'"]+')


def read_document(document: Node) -> Record:
    """Lay a document's passages out at their offsets, with spaces in any gaps."""
    record = Record(document.text("id", "pmid").strip(), "", document.line)
    for name in _ANNOTATOR.findall(_annotators(document.child("infons"))):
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
        if _FILLER not in (infons := passage.child("infons")):
            passages.append(Passage(start or 0, length, infons.text("type")))
    record.text = "".join(pieces)
    record.passages = () if passages == [Passage(0, length, "")] else tuple(passages)
    for part, offset, text in [*placed, (document, 0, "")]:
        _read_annotations(part, offset, Ruler(text), record)
    if not record.marks and "annotator_ids" not in document.child("infons"):
        record.marks, record.presumed = {NOBODY: []}, True
    return record


def _annotators(infons: Node) -> str:
    listed = infons.get("annotator_ids")
    return (
        json.dumps(listed, ensure_ascii=False)
        if isinstance(listed, list)
        else infons.text("annotator_ids")
    )


def _read_annotations(part: Node, offset: int, ruler: Ruler, record: Record) -> None:
    """Read the annotations of a document, passage or sentence whose text now starts at `offset`."""
    warnings, whole = part.source.warnings, record.text or ""
    declared = part.integer("offset") if ruler.text else offset
    warnings.add("Relations left out", part.line, len(part.array("relations")))
    warnings.add("Other infons left out", part.line, len(part.child("infons").keys() - _KNOWN))
    for annotation in part.children("annotations"):
        infons, line = annotation.child("infons"), annotation.line
        warnings.add("Other infons left out", line, len(infons.keys() - _KNOWN))
        fragments = [
            (
                start := location.integer("offset") + offset - declared,
                start + location.integer("length"),
            )
            for location in annotation.children("locations")
        ]
        if not any(start != end for start, end in fragments):
            warnings.add("Annotations with no location left out", line)
            continue
        start, end = join_fragments(fragments, whole, line, warnings)
        quote = annotation.text("text") if len(fragments) == 1 else None
        if quote and not same_words(whole[start:end], quote):
            # Some programs count bytes, which only the passage's own text can make characters.
            first, last, unit = ruler.locate(start - offset, end - offset, quote, utf16=False)
            start, end = first + offset, last + offset
            warnings.add(f"Offsets converted from {unit} to fit their text", line, bool(unit))
        chance = read_probability(infons.text("probability"), part.source.path, line)
        label, concept = infons.text("type").strip(), infons.text(*_CONCEPTS).strip()
        span = Span(start, end, label, concept, chance)
        record.add(infons.text("annotator_id").strip(), RawSpan(span, line, quote))


def document_fields(
    document: Document, readings: Sequence[Reading], target: Target
) -> dict[str, Any]:
    """Describe a document in the shape of BioC JSON."""
    passages = [
        {"offset": start, "infons": infons, "text": document.text[start:end]}
        | {"sentences": [], "annotations": [], "relations": []}
        for start, end, infons in _stretches(document)
    ]
    starts, numbers = [start for start, _, _ in _stretches(document)], count(1)
    annotations: list[list[dict[str, Any]]] = [[] for _ in passages]
    for _, worker, spans in readings:
        for start, end, label, concept, probability in spans:
            values = {"annotator_id": worker, "type": label, "identifier": concept}
            values["probability"] = "" if probability is None else str(probability)
            annotations[max(bisect_right(starts, start) - 1, 0)].append(
                {
                    "id": str(next(numbers)),
                    "infons": {key: value for key, value in values.items() if value},
                    "text": document.text[start:end],
                    "locations": [{"offset": start, "length": end - start}],
                }
            )
    infons = {}
    if "workers" in target.features or not readings:
        ids = [int(w) if re.fullmatch("[1-9][0-9]{0,8}", w) else w for _, w, _ in readings]
        infons = {
            "n_annotators": str(len(ids)),
            "annotator_ids": json.dumps(ids, ensure_ascii=False),
        }
    return {
        "id": document.id,
        "infons": infons,
        "passages": [p | {"annotations": a} for p, a in zip(passages, annotations, strict=True)],
        "annotations": [],
        "relations": [],
    }


def _stretches(document: Document) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Cover the whole text with passages, apart from a single space between two of them."""
    done = 0
    for start, end, kind in document.passages or (Passage(0, len(document.text), ""),):
        if document.text[done:start] not in ("", " "):
            yield done, start, {_FILLER: "true"}
        yield start, end, {"type": kind} if kind else {}
        done = end
    if done < len(document.text):
        yield done, len(document.text), {_FILLER: "true"}
