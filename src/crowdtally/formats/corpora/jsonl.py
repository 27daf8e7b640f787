"""JSON Lines: a document a line, with or without its spans. Or any table as JSON.

The form for Hugging Face's `datasets` adds tokens, with their tags and offsets.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from crowdtally.data.documents import NOBODY, Document, Passage, Relation, Span
from crowdtally.formats.base import PARTS, Content, RawRelation, RawSpan, Record, Target, noting
from crowdtally.formats.corpora.sides import MentionIndex
from crowdtally.formats.corpora.writing import tag_tokens
from crowdtally.formats.output import json_line
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell
from crowdtally.formats.tables import plain
from crowdtally.formats.tables.opening import open_table

_ANNOTATED = re.compile('"spans"|"relations"')


def _is_ours(source: Source) -> bool:
    node = first_node(source)
    if not source.companion and (source.options.item or source.options.text):
        return False
    return {"doc", "text"} <= node.keys() and not {"start", "worker", "label"} & node.keys()


def _detect(source: Source) -> Content:
    if not _is_ours(source):
        return plain.table_content(open_table(source))
    nodes = read_nodes(source) if source.contains(_ANNOTATED) else ()
    return "spans" if any("spans" in node or _relations(node) for node in nodes) else "items"


def _records(source: Source) -> Iterator[Record]:
    if _is_ours(source):
        return map(_record, read_nodes(source))
    return plain.table_records(open_table(source))


def _record(node: Node) -> Record:
    if node.get("text") is None:
        raise node.source.error("This document has no text.", 'Give it a "text".', node.line)
    text = node.text("text")
    passages = tuple(
        Passage(passage.integer("start"), passage.integer("end"), passage.text("kind"))
        for passage in node.children("passages")
    )
    edges = [0, *(edge for passage in passages for edge in passage[:2]), len(text)]
    if edges != sorted(edges):
        problem = "The passages overlap, or lie outside the text."
        raise node.source.error(problem, "Mend their offsets, or remove them.", node.line)
    record = Record(node.text("doc").strip(), text, node.line, passages)
    if "spans" in node:
        record.marks = {spell(worker): [] for worker in node.array("workers")}
        for span in node.children("spans"):
            with noting(record.faults):
                rest = map(span.text, ("text", "concept", "probability", PARTS))
                start, end = span.integer("start"), span.integer("end")
                mark = RawSpan(start, end, span.text("label"), span.line, *rest)
                if "offsets" in node and start >= 0:  # Its tokens say how it counts.
                    mark = mark._replace(quote=text[start:end])
                record.add(span.text("worker"), mark)
        record.marks = record.marks or {NOBODY: []}
    if node.get("relations"):
        _read_relations(node, record)
    return record


def _relations(node: Node) -> list[Node]:
    """Other programs' relations have other fields."""
    given = node["relations"] if isinstance(node.get("relations"), list) else []
    return [each for each in given if isinstance(each, Node) and each.keys() & {"first", "second"}]


def _read_relations(node: Node, record: Record) -> None:
    ours, given = _relations(node), node["relations"]
    others = len(given) - len(ours) if isinstance(given, list) else 1
    node.source.warnings.add("Relations left out", node.line, others)
    index = cache(lambda worker: MentionIndex(record.marks.get(worker, ())))
    for relation in ours:
        with noting(record.faults):
            worker, path, line = relation.text("worker"), node.source.path, relation.line
            first, second = (
                index(worker).find(side, path, line) if isinstance(side, Span) else side
                for side in (_side(relation, "first"), _side(relation, "second"))
            )
            rest = worker, relation.text("probability"), relation.text("novelty")
            record.relate(RawRelation(relation.text("label"), first, second, line, *rest))


def _side(relation: Node, key: str) -> Span | str:
    if not isinstance(side := relation.get(key), Node):
        return relation.text(key).strip()
    return Span(
        side.integer("start"), side.integer("end"), side.text("label"), side.text("concept")
    )


def write_documents(target: Target) -> None:
    """Write a line for each document, with its spans if it has been read."""
    with target.open() as file:
        for document, readings in target.corpus:
            line: dict[str, Any] = {"doc": document.id, "text": document.text}
            if document.passages:
                line["passages"] = [passage._asdict() for passage in document.passages]
            if any(reading.worker for reading in readings):
                line["workers"] = [reading.worker for reading in readings]
            if readings:
                line["spans"] = [
                    _span_fields(span, reading.worker, document, target)
                    for reading in readings
                    for span in reading.spans
                ]
            if relations := target.relations.get(document.id):
                line["relations"] = list(map(_relation_fields, relations))
            file.write(json_line(line))


def _span_fields(span: Span, worker: str, document: Document, target: Target) -> dict[str, Any]:
    quote, parts = document.text[span.start : span.end], target.parts_of(document.id, span)
    return _filled(span._asdict() | {"text": quote, "worker": worker, PARTS: parts})


def _relation_fields(relation: Relation) -> dict[str, Any]:
    fields = relation._asdict() | {"doc": None}
    for key in ("first", "second"):
        if isinstance(side := fields[key], Span):
            fields[key] = _filled(side._asdict() | {"probability": None})
    return _filled(fields)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in ("", None)}


def _detect_tagged(source: Source) -> Content | None:
    fields = {"doc", "text", "tokens", "tags", "spans"}
    return "spans" if fields <= first_node(source).keys() else None


def _write_tagged(target: Target) -> None:
    """Every line has the same fields with the same types, as Arrow needs."""
    fields = ["start", "end", "label"] + ["probability"] * ("probabilities" in target.features)
    with target.open() as file:
        for (doc, text, _), readings in target.corpus:
            tokens = tag_tokens(text, readings[0].spans if readings else (), target.losses)
            spans = dict.fromkeys(token.span for token in tokens if token.span)
            line = {
                "doc": doc,
                "text": text,
                "tokens": [text[token.start : token.end] for token in tokens],
                "tags": [token.tag for token in tokens],
                "offsets": [token[:2] for token in tokens],
                "spans": [{name: getattr(span, name) for name in fields} for span in spans],
            }
            file.write(json_line(line))


FORMAT = replace(plain.FORMAT, detect=_detect, records=_records, write=write_documents)
HUGGING_FACE = replace(FORMAT, detect=_detect_tagged, write=_write_tagged, keeps={"probabilities"})
