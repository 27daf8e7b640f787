"""Zooniverse's classifications. Each task is a question, and a branch not taken has no label."""

from collections.abc import Iterator
from typing import Any

from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, parse_cell, spell
from crowdtally.formats.tables.opening import export_rows, header_keys
from crowdtally.formats.tables.table import is_true


def _recognise(source: Source) -> bool:
    return {"classificationid", "annotations", "subjectids"} <= header_keys(source).keys()


def _parse(source: Source) -> Iterator[Submission]:
    rows = [
        (line, {"_".join(name.lower().split()): cell for name, cell in row.items()})
        for line, row in export_rows(source, "classification_id", "subject_ids", "annotations")
    ]
    several = len({row.get("workflow_id") for _, row in rows}) > 1
    wordings: dict[str, str] = {}
    subjects: dict[str, dict[str, str]] = {}
    for line, row in rows:
        item, worker = row["subject_ids"], row.get("user_name", "").strip()
        if not worker or worker.startswith("not-logged-in"):
            source.warnings.add("Anonymous classifications, taken as one worker an address", line)
            worker = worker or f"not-logged-in-{row.get('user_ip') or row['classification_id']}"
        if item not in subjects:
            subjects[item] = _subject(parse_cell(row.get("subject_data", ""), source, line))
        submission = Submission(item, worker, line, subjects[item])
        submission.trusted = is_true(row.get("gold_standard", ""))
        for task in _tasks(parse_cell(row["annotations"], source, line)):
            question = (f"{row.get('workflow_id')}:" if several else "") + task.text("task")
            _read_task(task.get("value"), question, submission)
            if wordings.setdefault(question, task.text("task_label")) != task.text("task_label"):
                source.warnings.add(f"Answers to {question} after its wording changed", line)
        yield submission


def _tasks(nodes: list[Node]) -> Iterator[Node]:
    """A combo task holds others."""
    for node in nodes:
        inner = node["value"] if isinstance(node.get("value"), list) else []
        if inner and all(isinstance(task, Node) and "task" in task for task in inner):
            yield from _tasks(inner)
        else:
            yield node


def _read_task(value: Any, question: str, submission: Submission) -> None:
    choices = submission.answers[question] = []
    if value in ([], None):
        submission.widgets[question] = "buttons" if value is None else "boxes"
    for choice in value if isinstance(value, list) else [value]:
        if not isinstance(choice, Node):
            choices.append(spell(choice))
        elif choice.keys() & {"choice", "option", "select_label"}:  # A survey or a drop-down.
            choices.append(chosen := choice.text("choice", "label", "value"))
            for name, answer in choice.child("answers").items():
                values = answer if isinstance(answer, list) else [answer]
                submission.follow_ups[f"{question}.{chosen}.{name}"] = list(map(spell, values))
        else:
            submission.drawings.append(question)


def _subject(nodes: list[Node]) -> dict[str, str]:
    """A subject's metadata, without what Zooniverse hides from volunteers."""
    fields = (value for node in nodes for value in node.values() if isinstance(value, Node))
    return {
        key: spell(value)
        for key, value in next(fields, {}).items()
        if key not in ("retired", "") and not key.startswith(("#", "!", "//"))
    }


FORMAT = Tool(_recognise, _parse, "subject_ids", lists=True).format()
