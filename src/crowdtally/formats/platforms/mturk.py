"""Mechanical Turk's batch results, from plain forms and from Crowd HTML Elements."""

from collections.abc import Iterator
from typing import Any

from crowdtally.formats.base import RawSpan, noting
from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, parse_cell, spell
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import cells_under, export_rows, header_keys

_BLANKS = ("", "{}")
_DRAWINGS = ("boundingBoxes", "polygons", "polylines", "keypoints", "pngImageData", "instances")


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
                for node in parse_cell(cell, source, line):
                    _read_form(node, "", submission)
            elif name.endswith("entities") and cell.strip() not in _BLANKS:
                _read_answer(name, parse_cell(cell, source, line), submission)
            elif "." in name and cell.lower() in ("true", "false"):
                _read_answer(name, cell.lower() == "true", submission)
            elif not name.endswith((".on", "entities")):  # A box that a page lacks is empty.
                _read_answer(name, cell, submission)
        yield submission


def _read_form(node: Node, prefix: str, submission: Submission) -> None:
    """Name each field as Mechanical Turk does when it gives the field a column."""
    for key, value in node.items():
        if isinstance(value, Node):
            _read_form(value, f"{prefix}{key}.", submission)
        else:
            _read_answer(prefix + key, value, submission)


def _read_answer(name: str, value: Any, submission: Submission) -> None:
    group, _, last = name.rpartition(".")
    values = value if isinstance(value, list) else [value]
    if "inputImageProperties" in name:
        return
    if isinstance(value, bool) and group:  # One button of a group, or a lone box.
        choices = submission.answers.setdefault(group, [])
        choices += ["yes" if value else "no"] if last == "on" else [last] * value
        submission.widgets[group] = "buttons or boxes"
    elif last == "entities" and all(isinstance(entity, Node) for entity in values):
        for entity in values:
            with noting(submission.faults):
                start, end = entity.integer("startOffset"), entity.integer("endOffset")
                label, quote = entity.text("label"), entity.text("text")
                submission.add(group, RawSpan(start, end, label, submission.line, quote))
    elif last in _DRAWINGS:
        submission.drawings += [name] * (spell(value) not in (*_BLANKS, "[]"))
    else:
        question = group if last in ("label", "labels") and group else name
        choices = [spell(choice) for choice in values]
        submission.answers[question] = [each for each in choices if each.strip() not in _BLANKS]
        if isinstance(value, list):
            submission.widgets[question] = "boxes"


FORMAT = Tool(_recognise, _parse, "HITId", utf16=True).format()
