"""doccano's JSON Lines, old and new: one file, or a folder with a file for each worker."""

from collections.abc import Iterator
from typing import Any

from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import RawSpan
from crowdtally.formats.platforms.submissions import Submission, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell

_ANSWERS = ("annotations", "entities", "labels", "label", "cats")
_OTHER = {*_ANSWERS, "id", "text", "data", "meta", "relations", "Comments", "annotation_approver"}


def _files(source: Source) -> list[Source]:
    if source.syntax != "folder":
        return [source]
    paths = (path for path in source.files if path.suffix in (".jsonl", ".json"))
    return [Source(path, source.options) for path in paths if path.stat().st_size]


def _recognise(source: Source) -> bool:
    nodes = [first_node(file) for file in _files(source)[:1]]
    return any(
        bool(node.keys() & {"text", "data"})
        and any(isinstance(node.get(key), list) for key in _ANSWERS)
        and not node.keys() & {"worker", "spans"}
        for node in nodes
    )


def _parse(source: Source) -> Iterator[Submission]:
    for file in _files(source):
        owner = NOBODY if file is source else file.path.stem
        for node in read_nodes(file):
            source.warnings.add("Relations left out", node.line, len(node.array("relations")))
            yield from _submissions(node, owner)


def _submissions(node: Node, owner: str) -> Iterator[Submission]:
    extra = {key: value for key, value in node.items() if key not in _OTHER}
    inputs = {key: spell(value) for key, value in (extra | node.child("meta")).items()}
    inputs["text"] = node.text("text", "data")

    def submission(worker: str | None) -> Submission:
        return Submission(node.text("id"), worker, node.line, inputs, source=node.source.path)

    # Older exports name a user on each annotation, so they cannot show who marked nothing.
    by_worker = {} if "annotations" in node else {owner: submission(owner)}
    for entry in (entry for key in _ANSWERS for entry in node.array(key)):
        fields = _fields(entry, node)
        worker = fields.text("user") or owner
        mine = by_worker.setdefault(worker, submission(worker))
        if "start_offset" in fields:
            start, end = fields.integer("start_offset"), fields.integer("end_offset")
            mine.marks.append(RawSpan(start, end, fields.text("label"), fields.line))
        else:
            mine.answers.setdefault("label", []).append(fields.text("label"))
    yield from by_worker.values() or [submission(None)]


def _fields(entry: Any, parent: Node) -> Node:
    """Give `"label"` and `[start, end, "label"]` the long form's field names."""
    if isinstance(entry, Node):
        return entry
    names = ("start_offset", "end_offset", "label")
    fields = dict(zip(names, entry, strict=False)) if isinstance(entry, list) else {"label": entry}
    return Node(fields, parent.source, parent.line)


FORMAT = tool_format(_recognise, _parse, utf16=True)
