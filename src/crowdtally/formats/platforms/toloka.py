"""Toloka's results in TSV: `INPUT:`, `OUTPUT:`, `GOLDEN:` and `ASSIGNMENT:` columns."""

from collections.abc import Iterator

from crowdtally.data.documents import NOBODY
from crowdtally.formats.base import RawSpan, noting
from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import parse_cell
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import cells_under, export_rows, header_keys

_WORKER = "ASSIGNMENT:worker_id"


def _recognise(source: Source) -> bool:
    names = header_keys(source)
    answers = any(name.upper().startswith("OUTPUT:") for name in names.values())
    return answers and "assignmentworkerid" in names


def _parse(source: Source) -> Iterator[Submission]:
    for line, row in export_rows(source, _WORKER):
        cells = cells_under("ASSIGNMENT:", row)
        assignment = {name_key(name): cell.strip() for name, cell in cells.items()}
        status = assignment.get("status", "").capitalize()
        if status in ("Rejected", "Skipped", "Expired", "Active"):
            source.warnings.add(f"{status} assignments left out", line)
            continue
        item, inputs = assignment.get("taskid", ""), cells_under("INPUT:", row)
        submission = Submission(item, row[_WORKER], line, inputs)
        yield _filled(submission, cells_under("OUTPUT:", row), source)
        if golden := {name: cell for name, cell in cells_under("GOLDEN:", row).items() if cell}:
            yield _filled(Submission(item, NOBODY, line, inputs, trusted=True), golden, source)


def _filled(submission: Submission, cells: dict[str, str], source: Source) -> Submission:
    """Read choices, and spans. In a list, Toloka escapes the commas inside objects."""
    for name, cell in cells.items():
        if not cell.lstrip("[ ").startswith("{"):
            submission.answers[name] = [cell] * (cell not in ("", "[]"))
            if cell == "[]":
                submission.widgets[name], submission.marks[name] = "boxes", []
            continue
        for node in parse_cell(cell.replace("\\,", ","), source, submission.line):
            if "offset" not in node:
                submission.drawings.append(name)
                continue
            with noting(submission.faults):
                start, label = node.integer("offset"), node.text("label")
                end = start + node.integer("length")
                submission.add(name, RawSpan(start, end, label, node.line, node.text("text")))
    return submission


FORMAT = Tool(_recognise, _parse, "ASSIGNMENT:task_id", utf16=True).format()
