"""Label Studio's JSON export, and spans in its JSON-MIN."""

from collections.abc import Iterator

from crowdtally.formats.base import RawSpan
from crowdtally.formats.platforms.submissions import Submission, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def _recognise(source: Source) -> bool:
    task = first_node(source)
    if isinstance(task.get("data"), Node):
        return bool(task.keys() & {"annotations", "completions", "predictions"}) or len(task) < 3
    return {"annotator", "annotation_id"} <= task.keys() and source.contains('"labels"')


def _parse(source: Source) -> Iterator[Submission]:
    for task in read_nodes(source):
        if "data" not in task:
            yield _minimal(task)
            continue
        inputs = {key: spell(value) for key, value in task.child("data").items()}
        yield Submission(task.text("id"), None, task.line, inputs)
        for annotation in task.children("annotations") or task.children("completions"):
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                source.warnings.add("Skipped annotations left out", annotation.line)
                continue
            worker = _worker(annotation, "completed_by")
            submission = Submission(task.text("id"), worker, annotation.line, inputs)
            for result in annotation.children("result"):
                _read_result(result, submission)
            submission.gold = submission.answers if annotation.get("ground_truth") else {}
            yield submission


def _worker(node: Node, key: str) -> str:
    named = isinstance(node.get(key), Node)
    return node.child(key).text("email", "id") if named else node.text(key)


def _read_result(result: Node, submission: Submission) -> None:
    kind, value, question = result.text("type"), result.child("value"), result.text("from_name")
    if kind == "labels" and "channel" not in value and "original_length" not in result:
        submission.marks += _marks(value)
    elif kind in ("choices", "taxonomy") and not value.keys() & {"start", "x"}:
        paths = [path if isinstance(path, list) else [path] for path in value.array(kind)]
        submission.answers[question or kind] = [" > ".join(map(spell, path)) for path in paths]
    elif kind in ("rating", "number", "pairwise"):
        submission.answers[question or kind] = [value.text(kind, "selected")]
    else:
        result.source.warnings.add(f"Results of the type {kind[:30]!r} left out", result.line)


def _marks(value: Node) -> Iterator[RawSpan]:
    start, end = value.integer("start"), value.integer("end")
    for label in value.array("labels") or [""]:
        yield RawSpan(start, end, spell(label), value.line, value.text("text"))


def _minimal(task: Node) -> Submission:
    worker = _worker(task, "annotator") if task.get("annotation_id") else None
    submission = Submission(task.text("id"), worker, task.line, {})
    for key in (key for key in task if key not in _BOOKKEEPING):
        if isinstance(task[key], list):
            regions = (v for v in task[key] if isinstance(v, Node) and "labels" in v)
            submission.marks += [mark for region in regions for mark in _marks(region)]
        else:
            submission.inputs[key] = spell(task[key])
    return submission


FORMAT = tool_format(_recognise, _parse, utf16=True)
