"""Our own JSON Lines: a document a line, with or without its spans. Or any table as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from crowdtally.data.documents import NOBODY, Passage, Span
from crowdtally.formats.corpora.records import RawSpan, Record, read_probability
from crowdtally.formats.output import json_line, open_text
from crowdtally.formats.registry import EVERY_FEATURE, Annotated, Content, Format, Target
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell
from crowdtally.formats.tables.opening import open_table
from crowdtally.formats.tables.plain import table_content, table_records


def _is_ours(source: Source) -> bool:
    node = first_node(source)
    if source.options.item or source.options.text:
        return False
    return {"doc", "text"} <= node.keys() and not {"start", "worker", "label"} & node.keys()


def _detect(source: Source) -> Content:
    if not _is_ours(source):
        return table_content(open_table(source))
    annotated = source.contains('"spans"')
    return "spans" if annotated and any("spans" in n for n in read_nodes(source)) else "items"


def _records(source: Source) -> Iterator[Record]:
    if _is_ours(source):
        return map(_record, read_nodes(source))
    return table_records(open_table(source))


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
            chance = read_probability(span.text("probability"), node.source.path, span.line)
            start, end = span.integer("start"), span.integer("end")
            found = Span(start, end, span.text("label"), span.text("concept"), chance)
            record.add(span.text("worker"), RawSpan(found, span.line, span.text("text")))
        record.marks = record.marks or {NOBODY: []}
    return record


def write_documents(corpus: Iterable[Annotated], target: Target) -> None:
    """Write a line for each document, with its spans if it has been read."""
    with open_text(target.path) as file:
        for document, readings in corpus:
            line: dict[str, Any] = {"doc": document.id, "text": document.text}
            if document.passages:
                line["passages"] = [passage._asdict() for passage in document.passages]
            if any(reading.worker for reading in readings):
                line["workers"] = [reading.worker for reading in readings]
            if readings:
                line["spans"] = [
                    _fields(span, reading.worker, document.text)
                    for reading in readings
                    for span in reading.spans
                ]
            file.write(json_line(line))


def _fields(span: Span, worker: str, text: str) -> dict[str, Any]:
    fields = span._asdict() | {"text": text[span.start : span.end], "worker": worker}
    return {key: value for key, value in fields.items() if value not in ("", None)}


FORMAT = Format(
    detect=_detect,
    labels=open_table,
    records=_records,
    items=open_table,
    write=write_documents,
    keeps=EVERY_FEATURE,
)
