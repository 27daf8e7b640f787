"""Mechanical Turk's batch results, from plain forms and from Crowd HTML Elements."""

from collections.abc import Iterator
from typing import Any

from crowdtally.formats.base import RawSpan
from crowdtally.formats.platforms.submissions import NO_DRAWINGS, Submission, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, parse_nodes, spell
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import cells_under, export_rows, header_keys


def _recognise(source: Source) -> bool:
    names = header_keys(source)
    answers = any(name.lower().startswith("answer.") for name in names.values())
    return answers and {"hitid", "workerid"} <= names.keys()


def _parse(source: Source) -> Iterator[Submission]:
    for line, row in export_rows(source, "HITId", "WorkerId"):
        cells = {name_key(name): cell.strip() for name, cell in row.items()}
        if cells.get("assignmentstatus", "").lower() == "rejected" or cells.get("reject"):
            source.warnings.add("Rejected assignments left out", line)
            continue
        submission = Submission(row["HITId"], row["WorkerId"], line, cells_under("Input.", row))
        for name, cell in cells_under("Answer.", row).items():
            if name_key(name) == "taskanswers":
                for node in parse_nodes(cell, source, line):
                    _read_form(node, "", submission, source)
            elif name.endswith("entities"):
                _read_answer(name, parse_nodes(cell, source, line), submission, source)
            elif name.endswith(".labels") and cell.startswith("["):
                labels = parse_nodes(f'{{"labels": {cell}}}', source, line)[0].array("labels")
                _read_answer(name, labels, submission, source)
            elif "." in name and cell.lower() in ("true", "false"):
                _read_answer(name, cell.lower() == "true", submission, source)
            elif cell:
                _read_answer(name, cell.split("|"), submission, source)
        yield submission


def _read_form(node: Node, prefix: str, submission: Submission, source: Source) -> None:
    """Name each field as Mechanical Turk does when it gives the field a column."""
    for key, value in node.items():
        if isinstance(value, Node):
            _read_form(value, f"{prefix}{key}.", submission, source)
        else:
            _read_answer(prefix + key, value, submission, source)


def _read_answer(name: str, value: Any, submission: Submission, source: Source) -> None:
    group, _, last = name.rpartition(".")
    values = value if isinstance(value, list) else [value]
    if "inputImageProperties" in name:
        return
    if isinstance(value, bool) and group:  # One button of a group, or a lone box.
        choices = submission.answers.setdefault(group, [])
        choices += ["yes" if value else "no"] if last == "on" else [last] * value
    elif last == "entities" and all(isinstance(entity, Node) for entity in values):
        for entity in values:
            start, end = entity.integer("startOffset"), entity.integer("endOffset")
            mark = RawSpan(start, end, entity.text("label"), submission.line, entity.text("text"))
            submission.marks.append(mark)
    elif last in ("boundingBoxes", "polygons", "keypoints", "pngImageData"):
        raise source.error(f"The answer {name!r} is a drawing.", NO_DRAWINGS, submission.line)
    else:
        question = group if last in ("label", "labels") and group else name
        submission.answers[question] = [spell(choice) for choice in values]


FORMAT = tool_format(_recognise, _parse, utf16=True)
