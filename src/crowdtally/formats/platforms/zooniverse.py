"""Zooniverse's classifications. Each task is a question, and a branch not taken has no label."""

from collections.abc import Iterator

from crowdtally.formats.platforms.submissions import Answers, Submission, is_named, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, parse_nodes, spell
from crowdtally.formats.tables.opening import export_rows, header_keys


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
        answers: Answers = {}
        for task in _tasks(parse_nodes(row["annotations"], source, line)):
            question = (f"{row.get('workflow_id')}:" if several else "") + task.text("task")
            wanted = source.options.label
            if source.companion or not wanted or is_named(question, wanted):
                answers[question] = _choices(task, question, line)
            if wordings.setdefault(question, task.text("task_label")) != task.text("task_label"):
                source.warnings.add(f"Answers to {question} after its wording changed", line)
        if item not in subjects:
            subjects[item] = _subject(parse_nodes(row.get("subject_data", ""), source, line))
        gold = answers if row.get("gold_standard", "").lower() == "true" else {}
        yield Submission(item, worker, line, subjects[item], answers, gold=gold)


def _tasks(nodes: list[Node]) -> Iterator[Node]:
    """A combo task holds others."""
    for node in nodes:
        inner = node["value"] if isinstance(node.get("value"), list) else []
        if inner and all(isinstance(task, Node) and "task" in task for task in inner):
            yield from _tasks(inner)
        else:
            yield node


def _choices(task: Node, question: str, line: int) -> list[str]:
    value = task.get("value")
    choices = []
    for choice in value if isinstance(value, list) else [value]:
        if not isinstance(choice, Node):
            choices.append(spell(choice))
        elif choice.keys() & {"choice", "option", "select_label"}:  # A survey or a drop-down.
            choices.append(choice.text("choice", "label", "value"))
        else:
            problem = f"Task {question} is a drawing, and drawings cannot be merged."
            remedy = "Read one of the other tasks with --label-column, such as --label-column T1."
            raise task.source.error(problem, remedy, line)
    return choices


def _subject(nodes: list[Node]) -> dict[str, str]:
    """A subject's metadata, without what Zooniverse hides from volunteers."""
    fields = (value for node in nodes for value in node.values() if isinstance(value, Node))
    return {
        key: spell(value)
        for key, value in next(fields, {}).items()
        if key not in ("retired", "") and not key.startswith(("#", "!", "//"))
    }


FORMAT = tool_format(_recognise, _parse, utf16=False)
