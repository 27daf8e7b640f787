"""Label Studio's exports: JSON, and the flat JSON-MIN and CSV."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from crowdtally import notices
from crowdtally.formats.base import RawSpan, noting
from crowdtally.formats.platforms.flat_rows import answer_columns, asks_for_table
from crowdtally.formats.platforms.relations import relate
from crowdtally.formats.platforms.submissions import Submission, Widget
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.choice_cells import listed
from crowdtally.formats.syntax.json_nodes import Node, first_node, parse_cell, read_nodes, spell
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import export_rows, header_keys
from crowdtally.formats.tables.table import is_true

_BOOKKEEPING = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime"}
_BOOKKEEPING |= {"groundtruth", "wascancelled", "agreement", "state"}
_ONE_FORM = 50  # More questions than this are not all on every task's page.
_SHAPES = {"x", "points", "rle", "sequence", "vertices"}
_RESULTS = re.compile(r"""\s*(\[\s*\{\s*["']|\{\s*["']choices["'])""")
_KINDS = ("labels", "choices", "taxonomy", "rating", "number", "selected")
_RIGHT, _LEFT = ("from_id", "to_id"), ("to_id", "from_id")
_DIRECTIONS = {"right": [_RIGHT], "left": [_LEFT], "bi": [_RIGHT, _LEFT]}


def _recognise(source: Source) -> bool:
    task = first_node(source) if source.syntax == "json" else None
    if task and isinstance(task.get("data"), Node):
        return bool(task.keys() & {"annotations", "completions", "predictions"}) or len(task) < 3
    names = set(header_keys(source) if task is None else map(name_key, task))
    if not names >= {"annotator", "annotationid"} or asks_for_table(source, "annotator"):
        return False
    regions = source.syntax != "excel" and '"labels"' in source.head and "start" not in names
    return "id" in names and ("leadtime" in names or regions)


def _parse(source: Source) -> list[Submission]:
    if source.syntax != "json":
        rows = [_row(row, source, line) for line, row in export_rows(source, "id")]
        submissions = list(_flat(rows, source))
    elif isinstance(first_node(source).get("data"), Node):
        submissions = [each for task in read_nodes(source) for each in _task(task)]
    else:
        submissions = list(_flat(list(read_nodes(source)), source))
    _add_blanks([s for s in submissions if s.worker is not None])
    truths = Counter(s.item for s in submissions if s.trusted)
    for s in (s for s in submissions if s.trusted and truths[s.item] > 1):
        source.warnings.add(
            "Annotations taken as workers', since a task has several truths", s.line
        )
        s.trusted = False
    # A reviewer can star a worker's annotation. It is then gold, and still that worker's reading.
    workers = {s.worker for s in submissions if not s.trusted}
    starred = [s for s in submissions if s.trusted and s.worker in workers]
    submissions += [replace(s, trusted=False) for s in starred]
    return sorted(submissions, key=lambda s: s.line)


def _task(task: Node) -> Iterator[Submission]:
    warnings = task.source.warnings
    inputs = {key: spell(value) for key, value in task.child("data").items()}
    yield Submission(task.text("id"), None, task.line, inputs)
    warnings.add("Drafts left out", task.line, len(task.array("drafts")))
    warnings.add("Predictions left out", task.line, len(task.array("predictions")))
    for annotation in task.children("annotations") or task.children("completions"):
        if _is_finished(annotation):
            worker = _worker(annotation, "completed_by")
            submission = Submission(task.text("id"), worker, annotation.line, inputs)
            submission.trusted = is_true(annotation.text("ground_truth"))
            _read_results(annotation.children("result"), submission)
            yield submission


def _read_results(results: list[Node], submission: Submission) -> None:
    """A relation names two regions by their ids. Of a region's labels, it takes the first."""
    regions: dict[str, RawSpan | None] = {}
    for result in results:
        kind, name = result.text("type"), result.text("from_name")
        kind = "audio" if kind == "labels" and "original_length" in result else kind
        if kind != "relation":
            count = len(submission.marks.get(name := name or kind, ()))
            _read_result(kind, name, result.child("value"), submission)
            new, region = submission.marks.get(name, [])[count:], spell(result.get("id"))
            regions[region] = regions.get(region) or next(iter(new), None)
    for relation in (result for result in results if result.text("type") == "relation"):
        ways = _DIRECTIONS.get(relation.text("direction"), _DIRECTIONS["right"])
        for label, keys in product(relation.array("labels") or [""], ways):
            relate(submission, relation, spell(label), regions, keys)


def _is_finished(annotation: Node) -> bool:
    reviews = [review for review in annotation.array("reviews") if isinstance(review, Node)]
    turned_down = reviews and reviews[-1].get("accepted") is False
    if is_true(annotation.text("was_cancelled")) or is_true(annotation.text("skipped")):
        annotation.source.warnings.add("Skipped annotations left out", annotation.line)
    elif annotation.get("last_action") == "rejected" or turned_down:
        annotation.source.warnings.add("Rejected annotations left out", annotation.line)
    else:
        return True
    return False


def _worker(node: Node, key: str) -> str:
    named = isinstance(node.get(key), Node)
    return node.child(key).text("email", "id") if named else node.text(key)


def _read_result(kind: str, name: str, value: Node, submission: Submission) -> None:
    if value.keys() & _SHAPES:
        submission.drawings.append(name)
    elif kind == "labels" and "channel" not in value:
        with noting(submission.faults):
            start, end = value.integer("start"), value.integer("end")
            for label in value.array("labels") or [""]:
                submission.add(
                    name, RawSpan(start, end, spell(label), value.line, value.text("text"))
                )
    elif kind in ("choices", "taxonomy") and "start" not in value:
        paths = [path if isinstance(path, list) else [path] for path in value.array(kind)]
        submission.answers[name] = [" > ".join(map(spell, path)) for path in paths]
        submission.widgets[name] = "buttons or boxes"
    elif kind in ("rating", "number", "pairwise", "selected"):
        submission.answers[name] = [value.text(kind, "selected")]
        submission.widgets[name] = "buttons"
    else:
        value.source.warnings.add(f"Results of the type {kind[:30]!r} left out", value.line)


def _row(cells: dict[str, str], source: Source, line: int) -> Node:
    """A row of the CSV export, in the shape of JSON-MIN."""
    fields: dict[str, Any] = {}
    for name, cell in cells.items():
        name = "_".join(name.lower().split()) if name_key(name) in _BOOKKEEPING else name
        fields[name] = parse_cell(cell, source, line) if _RESULTS.match(cell) else cell
    return Node(fields, source, line)


def _flat(rows: list[Node], source: Source) -> Iterator[Submission]:
    names = dict.fromkeys(
        name for row in rows for name in row if name_key(name) not in _BOOKKEEPING
    )
    sure = {name for row in rows for name, value in row.items() if _results(value)}
    done = [row for row in rows if row.text("annotation_id")]
    asked = answer_columns(((row.text("id"), row) for row in done), list(names), sure, source)
    if done and not asked:
        message = f"Nothing shows which of {', '.join(map(repr, list(names)[:12]))} is the answer."
        notices.warn(f"{message} Name it with --label-column.", source.path)
    for row in rows:
        inputs = {name: spell(v) for name, v in row.items() if name in names and name not in asked}
        finished = row.text("annotation_id") and _is_finished(row)
        worker = _worker(row, "annotator") if finished else None
        submission = Submission(row.text("id"), worker, row.line, inputs)
        submission.trusted = is_true(row.text("ground_truth"))
        for name in (name for name in asked if finished and spell(row.get(name))):
            values = _results(row[name])
            for kind, value in values:
                _read_result(kind, name, value, submission)
            if not values:
                cell = spell(row[name])
                submission.answers[name] = [cell] if (chosen := listed(cell)) is None else chosen
                submission.widgets[name] = "buttons or boxes"
        yield submission


def _results(value: Any) -> list[tuple[str, Node]]:
    """A flat export drops each result's type, but keeps the field that is named after it."""
    nodes = [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Node)
    ]
    kinds = [next((k for k in (*_KINDS, *sorted(_SHAPES)) if k in node), None) for node in nodes]
    return [(kind, node) for kind, node in zip(kinds, nodes, strict=True) if kind]


def _add_blanks(work: list[Submission]) -> None:
    """Label Studio writes nothing for a question in which nothing was chosen."""
    every = {name: widget for s in work for name, widget in s.widgets.items()}
    by_task: dict[str, dict[str, Widget]] = defaultdict(dict)
    for s in work:
        by_task[s.item] |= s.widgets
    for s in work:
        asked = every if len(every) <= _ONE_FORM else by_task[s.item]
        s.answers = {name: [] for name in asked} | s.answers
        s.widgets = asked


FORMAT = Tool(_recognise, _parse, "id", lists=True, passes_drawings=True).format()
