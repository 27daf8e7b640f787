"""Prodigy's `db-out`: marked spans, choices, and accepted or rejected suggestions."""

from collections.abc import Iterator

from crowdtally.formats.base import RawSpan
from crowdtally.formats.platforms.submissions import NO_DRAWINGS, Submission, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell


def _recognise(source: Source) -> bool:
    keys = first_node(source).keys()
    return "_input_hash" in keys or (
        "doc" not in keys and "text" in keys and bool(keys & {"spans", "accept", "_session_id"})
    )


def _parse(source: Source) -> Iterator[Submission]:
    for task in read_nodes(source):
        verdict, view = task.text("answer") or "accept", task.text("_view_id")
        inputs = {key: spell(value) for key, value in task.child("meta").items()}
        inputs |= {key: task.text(key) for key in ("text", "image") if key in task}
        item, worker = task.text("_input_hash", "id"), task.text("_annotator_id", "_session_id")
        submission = Submission(item, worker, task.line, inputs)
        if verdict == "ignore":
            source.warnings.add("Ignored tasks left out", task.line)
            submission.worker = None
        elif view == "ner":  # The worker judged one suggested span, which is thus the item.
            submission.item, submission.answers = task.text("_task_hash"), {"answer": [verdict]}
            inputs["suggestion"] = " ".join(spell(mark[:3]) for mark in _marks(task))
        elif not task.keys() & {"accept", "spans", "tokens"} or view == "classification":
            submission.answers = {task.text("label") or "answer": [verdict]}
        elif verdict == "reject":
            source.warnings.add("Rejected tasks left out", task.line)
            submission.worker = None
        else:
            submission.marks = list(_marks(task))
            if "accept" in task:
                submission.answers = {"accept": [spell(choice) for choice in task.array("accept")]}
        yield submission


def _marks(task: Node) -> Iterator[RawSpan]:
    for span in task.children("spans"):
        if "points" in span:
            raise task.source.error("This span is a drawing.", NO_DRAWINGS, span.line)
        if span.get("answer") != "reject":
            start, end = span.integer("start"), span.integer("end")
            yield RawSpan(start, end, span.text("label"), span.line, span.text("text"))


FORMAT = tool_format(_recognise, _parse, utf16=False)
