"""Prodigy's `db-out`: marked spans, choices, and accepted or rejected suggestions."""

from collections.abc import Iterator
from contextlib import suppress

from crowdtally.data.documents import NOBODY
from crowdtally.errors import InputError
from crowdtally.formats.base import RawRelation, RawSpan, noting
from crowdtally.formats.corpora.sides import NOT_BINARY
from crowdtally.formats.platforms.submissions import Submission, Widget
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell

_JUDGING = ("ner", "choice", "classification")  # Views whose spans are shown, and not marked.
_STYLES: dict[str, Widget] = {"multiple": "boxes", "single": "buttons"}
_OWN = {
    "text",
    "image",
    "answer",
    "label",
    "html",
    "id",
    "path",
    "user_input",
    "flagged",
    "view_id",
}
_LEFT_OUT = {"audio_spans": "Spans of sound", "user_input": "Typed texts"}


def _recognise(source: Source) -> bool:
    keys = first_node(source).keys()
    return "_input_hash" in keys or (
        "doc" not in keys and "text" in keys and bool(keys & {"spans", "accept", "_session_id"})
    )


def _parse(source: Source) -> Iterator[Submission]:
    tasks = [each for task in read_nodes(source) for each in _versions(task)]
    hashes: dict[tuple[str, str], str] = {}
    for task in tasks:
        hashes.setdefault((_input(task), _suggestion(task)), task.text("_task_hash"))
    # Where one text was shown with several suggestions, each is an item.
    several = len(hashes) > len({shown for shown, _ in hashes})
    for task in tasks:
        submission = _submission(task)
        if (suggestion := _suggestion(task)) and (several or _view(task) == "ner"):
            submission.item = hashes[_input(task), suggestion]
            submission.inputs["suggestion"] = suggestion
        yield submission


def _versions(task: Node) -> Iterator[Node]:
    """A review holds what each session answered. Its own answer settles the matter."""
    for version in task.children("versions") if task.get("_view_id") == "review" else ():
        shown = {key: task[key] for key in ("text", "meta", "_input_hash") if key in task}
        for session in version.array("sessions"):
            own = {"_annotator_id": session, "_view_id": _view(task)}
            yield Node(shown | version | own, task.source, version.line)
    yield task


def _view(task: Node) -> str:
    return task.text("view_id" if task.get("_view_id") == "review" else "_view_id")


def _input(task: Node) -> str:
    return task.text("_input_hash", "id", "text", "image")


def _suggestion(task: Node) -> str:
    """What a worker was asked to judge, besides the text: spans, or else a list of options."""
    if _view(task) not in _JUDGING:
        return ""
    spans = [
        [span.get(key) for key in ("start", "end", "label")] for span in task.children("spans")
    ]
    return " ".join(map(spell, spans or _options(task)))


def _options(task: Node) -> list[str]:
    return sorted(spell(option.get("id")) for option in task.children("options"))


def _submission(task: Node) -> Submission:
    verdict, view, warnings = task.text("answer") or "accept", _view(task), task.source.warnings
    inputs = {key: spell(value) for key, value in task.child("meta").items()}
    inputs |= {key: task.text(key) for key in ("text", "image") if key in task}
    item, worker = task.text("_input_hash", "id"), task.text("_annotator_id", "_session_id")
    submission = Submission(item, worker or NOBODY, task.line, inputs)
    submission.trusted = task.get("_view_id") == "review"
    for key, what in _LEFT_OUT.items():
        warnings.add(f"{what} left out", task.line, bool(task.get(key)))
    if view == "blocks":  # A recipe's own fields land beside Prodigy's.
        own = (key for key in task if key not in _OWN and not key.startswith("_"))
        submission.follow_ups = {
            k: [spell(task[k])] for k in own if not isinstance(task[k], list | dict)
        }
    if verdict == "ignore":
        warnings.add("Ignored tasks left out", task.line)
        submission.worker, submission.trusted = None, False
    elif view == "ner":
        submission.answers = {"answer": [verdict]}
    elif view == "classification" or not (
        task.keys() & {"accept", "spans", "tokens"} or view == "choice"
    ):
        submission.answers = {task.text("label") or "answer": [verdict]}
    elif verdict == "reject":
        warnings.add("Rejected tasks left out", task.line)
        submission.worker, submission.trusted = None, False
    else:
        if view != "choice":
            _read_marks(task, submission)
        if "accept" in task or "options" in task:
            submission.answers = {"accept": [spell(choice) for choice in task.array("accept")]}
            style = task.child("config").text("choice_style")
            submission.widgets["accept"] = _STYLES.get(style, "buttons or boxes")
            with suppress(InputError):  # A recipe's own `options` can have any shape.
                submission.offered["accept"] = _options(task)
    if task.get("relations"):
        _read_relations(task, submission)
    return submission


def _read_marks(task: Node, submission: Submission) -> None:
    submission.marks["spans"] = []
    for span in task.children("spans"):
        if "points" in span:
            submission.drawings.append("spans")
        elif span.get("answer") == "reject":
            task.source.warnings.add("Rejected spans left out", span.line)
        else:
            with noting(submission.faults):
                start, end = span.integer("start"), span.integer("end")
                mark = RawSpan(start, end, span.text("label"), span.line, span.text("text"))
                submission.add("spans", mark)


def _read_relations(task: Node, submission: Submission) -> None:
    """Prodigy also relates bare tokens, which are not mentions."""
    marks = {spell(list(mark[:3])): mark for mark in submission.marks.get("spans", ())}
    given = task["relations"] if isinstance(task["relations"], list) else [None]
    for relation in (each for each in given if isinstance(each, Node)):
        sides = relation.child("head_span"), relation.child("child_span")
        places = ([side.get(key) for key in ("start", "end", "label")] for side in sides)
        first, second = (marks.get(spell(place)) for place in places)
        if first and second:
            submission.relations.append(
                RawRelation(relation.text("label"), first, second, relation.line)
            )
    task.source.warnings.add(NOT_BINARY, task.line, len(given) - len(submission.relations))


FORMAT = Tool(_recognise, _parse, "_input_hash", lists=True).format()
