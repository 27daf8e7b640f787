"""Toloka's results in TSV: `INPUT:`, `OUTPUT:`, `GOLDEN:` and `ASSIGNMENT:` columns."""

from collections.abc import Iterator

from crowdtally.formats.base import RawSpan
from crowdtally.formats.platforms.submissions import NO_DRAWINGS, Submission, tool_format
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import parse_nodes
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
        for name, cell in cells_under("OUTPUT:", row).items():
            if cell.lstrip("[ ").startswith("{") or cell == "[]":
                submission.marks += _marks(name, cell, source, line)
            elif cell:
                submission.answers[name] = [cell]
        golden = cells_under("GOLDEN:", row)
        submission.gold = {name: [cell] for name, cell in golden.items() if cell}
        yield submission


def _marks(name: str, cell: str, source: Source, line: int) -> Iterator[RawSpan]:
    """Read `offset`, `length` and `label`. In a list, Toloka escapes the commas inside objects."""
    for node in parse_nodes(cell.replace("\\,", ","), source, line):
        if "offset" not in node:
            problem = f"The answer {name!r} is a drawing or other structure."
            raise source.error(problem, NO_DRAWINGS, line)
        start, length = node.integer("offset"), node.integer("length")
        yield RawSpan(start, start + length, node.text("label"), line, node.text("text"))


FORMAT = tool_format(_recognise, _parse, utf16=True)
