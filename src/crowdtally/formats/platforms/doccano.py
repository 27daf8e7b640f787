"""doccano's JSON Lines, old and new: one file, or a folder with a file for each worker."""

from collections.abc import Iterator
from typing import Any

from crowdtally import notices
from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import RawSpan, noting
from crowdtally.formats.platforms.relations import relate
from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell

_ANSWERS = ("annotations", "entities", "labels", "label", "cats")
_OTHER = {*_ANSWERS, "id", "text", "data", "meta", "relations", "Comments", "annotation_approver"}
_UNCLAIMED = "unknown"  # The file in which some versions put what nobody annotated.
_FEW = 3


def _files(source: Source) -> list[Source]:
    if source.syntax != "folder":
        return [source]
    paths = (path for path in source.files if path.suffix in (".jsonl", ".json"))
    return [Source(path, source.options) for path in paths if path.stat().st_size]


def _recognise(source: Source) -> bool:
    nodes = [first_node(file) for file in _files(source)[:1]]
    return any(
        bool(node.keys() & {"text", "data"})
        and not isinstance(node.get("data"), list)
        and any(isinstance(node.get(key), list) for key in _ANSWERS)
        and not node.keys() & {"worker", "spans"}
        and all(map(_is_entry, (entry for key in _ANSWERS for entry in _entries(node, key))))
        for node in nodes
    )


def _entries(node: Node, key: str) -> list[Any]:
    return node[key] if isinstance(node.get(key), list) else []


def _is_entry(entry: Any) -> bool:
    """Other programs nest their own objects under the same names."""
    foreign = {"worker", "worker_id", "annotator", "start", "bbox"}
    return not isinstance(entry, Node) or ("label" in entry and not entry.keys() & foreign)


def _parse(source: Source) -> list[Submission]:
    submissions: list[Submission] = []
    for file in _files(source):
        owner = NOBODY if file is source else file.path.stem
        for node in read_nodes(file):
            submissions += _submissions(node, node.text("username") or owner)
        if file is not source:
            file.warnings.report()
    if source.options.empty == "auto":
        _find_unopened(submissions, source)
    for s in submissions:
        s.answers.setdefault("label", [])
    return submissions


def _submissions(node: Node, owner: str) -> Iterator[Submission]:
    extra = {key: value for key, value in node.items() if key not in {*_OTHER, "username"}}
    inputs = {key: spell(value) for key, value in (extra | node.child("meta")).items()}
    inputs["text"] = node.text("text", "data")

    def submission(worker: str | None) -> Submission:
        return Submission(node.text("id"), worker, node.line, inputs, source=node.source.path)

    # Older exports name a user on each annotation, so they cannot show who marked nothing.
    by_worker = {} if "annotations" in node else {owner: submission(owner)}
    marks: dict[str, RawSpan | None] = {}
    owners: dict[str, Submission] = {}
    for entry in (entry for key in _ANSWERS for entry in node.array(key)):
        fields = _fields(entry, node)
        worker = fields.text("user") or owner
        mine = by_worker.setdefault(worker, submission(worker))
        if "start_offset" in fields:
            name = spell(fields.get("id"))
            marks[name], owners[name] = None, mine
            with noting(mine.faults):
                start, end = fields.integer("start_offset"), fields.integer("end_offset")
                marks[name] = mark = RawSpan(start, end, fields.text("label"), fields.line)
                mine.add("label", mark)
        else:
            mine.answers.setdefault("label", []).append(fields.text("label"))
    for relation in node.array("relations"):
        if isinstance(relation, Node) and by_worker:
            mine = owners.get(spell(relation.get("from_id"))) or next(iter(by_worker.values()))
            relate(mine, relation, spell(relation.get("type")), marks)
        else:
            node.source.warnings.add("Relations left out", node.line)
    yield from by_worker.values() or [submission(None)]


def _fields(entry: Any, parent: Node) -> Node:
    """Give `"label"` and `[start, end, "label"]` the long form's field names."""
    if isinstance(entry, Node):
        return entry
    names = ("start_offset", "end_offset", "label")
    fields = dict(zip(names, entry, strict=False)) if isinstance(entry, list) else {"label": entry}
    return Node(fields, parent.source, parent.line)


def _find_unopened(submissions: list[Submission], source: Source) -> None:
    """Unless told to export only approved examples, doccano lists them all for every member."""
    listed = [s for s in submissions if s.worker is not None]
    done = [s for s in listed if s.has_marks or s.has_answers]
    active, annotated = {s.worker for s in done}, {_example(s) for s in done}
    empty = [s for s in listed if not (s.has_marks or s.has_answers)]
    for s in empty:
        s.worker = None if s.worker == _UNCLAIMED and s.worker not in active else s.worker
    if not done or not (empty := [s for s in empty if s.worker is not None]):
        return
    members = {s.worker for s in listed} - {None}
    if len(done) + len(empty) < len(members) * len(set(map(_example, listed))):
        for s in empty:  # The members' lists differ, so each has what that member approved.
            s.widgets["label"] = "buttons or boxes"
        return
    idle = [s for s in empty if s.worker not in active]
    passed_over = [s for s in empty if s.worker in active and _example(s) in annotated]
    unopened = [] if len(annotated) < _FEW else empty if len(passed_over) >= len(done) else idle
    for s in unopened:
        s.worker = None
    if len(members) > 1 or len(empty) > len(done):
        notices.warn(
            "doccano lists every example for every member, even if they never opened it. Of "
            f"{len(empty):,} with no annotation, {len(unopened):,} are taken as unread. Export "
            "only approved examples, or say which they are with --empty answer or --empty unread.",
            source.path,
        )


def _example(submission: Submission) -> str:
    return submission.item or submission.inputs["text"]


FORMAT = Tool(_recognise, _parse, "id", utf16=True, lists=True).format()
