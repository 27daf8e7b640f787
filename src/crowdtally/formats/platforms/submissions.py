"""What annotation tools' exports share: one worker's answers and marks for one item.

A tool's module only parses its file into submissions. This one makes labels, spans and items.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

import polars as pl

from crowdtally import notices
from crowdtally.files import StrPath
from crowdtally.formats import limits
from crowdtally.formats.base import Content, Format, RawSpan, Record
from crowdtally.formats.citations.identity import name_for
from crowdtally.formats.source import Source, once
from crowdtally.formats.tables.columns import SURE_IDS, name_key, usual_columns
from crowdtally.formats.tables.table import Table

Answers = dict[str, list[str]]
"""What was chosen for each question that was asked: nothing, one option, or several."""

NO_DRAWINGS = "Only choices and spans of text can be merged."

_PREFIX = re.compile(r"^(Input\.|Answer\.|INPUT:|OUTPUT:|data\.|meta\.)")
_REMARKS = re.compile(r"comment|feedback|remark|explanation|justification|^notes?$|^submit")


@dataclass
class Submission:
    """One worker's pass over one item, or an item that nobody has read.

    Attributes:
        item: The tool's id for the item; empty if it has none.
        worker: Who answered; `NOBODY` if the file does not say, and None if nobody did.
        line: Where it is in the file.
        inputs: What the worker was shown, by field.
        answers: The worker's choices.
        marks: The worker's spans.
        gold: The answers that the file gives as right.
        source: The file, if the export is a folder of them.
    """

    item: str
    worker: str | None
    line: int
    inputs: dict[str, str]
    answers: Answers = field(default_factory=dict)
    marks: list[RawSpan] = field(default_factory=list)
    gold: Answers = field(default_factory=dict)
    source: StrPath | None = None


_Replies = list[tuple[Submission, list[str]]]


def tool_format(
    recognise: Callable[[Source], bool],
    parse: Callable[[Source], Iterable[Submission]],
    *,
    utf16: bool,
) -> Format:
    """Make a tool's format from its parser. `utf16` says that it counts offsets in JavaScript."""

    @once
    def read(source: Source) -> list[Submission]:
        submissions = list(parse(source))
        if not submissions:
            source.warnings.report()
            raise source.error("This export has no usable work.", "Check that it is complete.")
        return _with_ids(submissions, source)

    return Format(
        detect=lambda source: _content(read(source)) if recognise(source) else None,
        labels=lambda source: _labels(read(source), source),
        gold=lambda source: _gold(read(source), source),
        records=lambda source: _records(read(source), source, utf16=utf16),
        items=lambda source: _items(read(source), source),
    )


def is_named(name: str, wanted: str) -> bool:
    """Whether the user means this field, with or without the tool's prefix."""
    bare = _PREFIX.sub("", wanted).removesuffix(".label")
    return name_key(name) in (name_key(wanted), name_key(bare))


def _content(submissions: list[Submission]) -> Content:
    if any(s.marks for s in submissions):
        return "spans"
    return "labels" if any(any(s.answers.values()) for s in submissions) else "items"


def _fields(submissions: list[Submission]) -> list[str]:
    return list(dict.fromkeys(name for s in submissions for name in s.inputs))


def _chosen(names: list[str], wanted: str | None, source: Source) -> str | None:
    found = next((name for name in names if wanted and is_named(name, wanted)), None)
    if wanted and found is None and not source.companion:
        listing = ", ".join(map(repr, names[:12])) or "none"
        raise source.error(f"There is no field {wanted!r}.", f"The choices are: {listing}.")
    return found


def _with_ids(submissions: list[Submission], source: Source) -> list[Submission]:
    """Prefer the user's own ids, which their gold will use too, to those that the tool made."""
    names = _fields(submissions)
    own = (name for key in (*SURE_IDS, "pmid") for name in names if name_key(name) == key)
    key = _chosen(names, source.options.item, source) or next(
        (name for name in own if _identifies(name, submissions)), None
    )
    for s in submissions:
        if key is not None:
            s.item = s.inputs.get(key, "").strip()
            if not s.item:
                raise source.error(f"{key!r} is empty here.", "Use another --item-column.", s.line)
        elif not s.item:
            shown = " ".join(s.inputs.values()).strip()
            s.item = shown if re.fullmatch(r"\S{1,300}", shown) else name_for(shown)
    return submissions


def _identifies(name: str, submissions: list[Submission]) -> bool:
    seen: dict[str, dict[str, str]] = {}
    return all(
        (value := s.inputs.get(name, "").strip()) and seen.setdefault(value, s.inputs) == s.inputs
        for s in submissions
    )


def _labels(submissions: list[Submission], source: Source) -> Table:
    if not any(any(s.answers.values()) for s in submissions):
        if any(s.marks for s in submissions):
            remedy = "Merge spans with `crowdtally aggregate spans`."
            raise source.error("This export holds spans, not labels.", remedy)
        raise source.error("This export holds no answers.", "Export it again when work is done.")
    return _answer_table([(s, s.answers) for s in submissions if s.worker is not None], source)


def _gold(submissions: list[Submission], source: Source) -> Table:
    trusted = {s.item: (s, s.gold) for s in submissions if s.gold}
    if not trusted:
        return _labels(submissions, source)
    asked = {question for s in submissions for question in s.answers}
    table = _answer_table(list(trusted.values()), source, name_questions=len(asked) > 1)
    return Table(table.frame.drop("worker"), table.source, table.lines)


def _answer_table(
    given: list[tuple[Submission, Answers]], source: Source, *, name_questions: bool = False
) -> Table:
    questions: dict[str, _Replies] = {}
    for submission, answers in given:
        for question, choices in answers.items():
            choices = [text for choice in choices if (text := choice.strip())]
            questions.setdefault(question, []).append((submission, choices))
    rows = [
        (s.line, s.item, s.worker or source.path.stem, label, asked)
        for question in _wanted_questions(questions, source)
        for s, label, asked in _as_labels(question, questions[question], source)
    ]
    texts = dict.fromkeys(("item", "worker", "label", "question"), pl.String())
    frame = pl.DataFrame(rows, {"line": pl.Int64()} | texts, orient="row")
    lone = frame["question"].n_unique() == 1 and not name_questions
    return Table(frame.drop("line", *["question"] * lone), source.path, frame["line"])


def _as_labels(
    question: str, replies: _Replies, source: Source
) -> Iterable[tuple[Submission, str | None, str]]:
    """Where several options can be chosen, each becomes a question with `yes` and `no`."""
    if all(len(choices) < 2 for _, choices in replies):
        return ((s, choices[0] if choices else None, question) for s, choices in replies)
    options = sorted({choice for _, choices in replies for choice in choices})
    if len(options) > limits.CHOICES:
        problem = f"Question {question!r} has more than {limits.CHOICES} options, the limit."
        raise source.error(problem, "Choose another question with --label-column.")
    message = f"{question!r} takes several choices, so each is read as a yes-or-no question."
    notices.warn(message, source.path)
    pairs = product(replies, options)
    return ((s, "yes" if o in choices else "no", f"{question}: {o}") for (s, choices), o in pairs)


def _wanted_questions(questions: dict[str, _Replies], source: Source) -> list[str]:
    if chosen := _chosen(list(questions), source.options.label, source):
        return [chosen]
    values = {
        question: found
        for question, answered in questions.items()
        if (found := [choice for _, choices in answered for choice in choices])
    }
    kept = [question for question, found in values.items() if not _is_free_text(question, found)]
    if kept and (dropped := [repr(question) for question in values if question not in kept]):
        message = f"Left out as free text: {', '.join(dropped[:8])}."
        notices.warn(f"{message} Use --label-column to read one.", source.path)
    return kept or list(values)


def _is_free_text(question: str, values: list[str]) -> bool:
    varied = len(set(values)) > max(0.8 * len(values), 10)
    return varied or len(set(values)) > limits.CLASSES or bool(_REMARKS.search(question.lower()))


def _text_field(submissions: list[Submission], source: Source) -> str:
    names = _fields(submissions)
    if chosen := _chosen(names, source.options.text, source):
        return chosen
    if not names:
        raise source.error("This export lacks the documents' text.", "Export it with its inputs.")
    if len(usual := usual_columns("text", names)) == 1:
        return usual[0]
    longest = max(names, key=lambda n: sum(len(s.inputs.get(n, "")) for s in submissions[:1000]))
    if len(names) > 1:
        notices.warn(f"Took {longest!r} as the text. Name another with --text-column.", source.path)
    return longest


def _records(submissions: list[Submission], source: Source, *, utf16: bool) -> Iterator[Record]:
    name = _text_field(submissions, source)
    has_spans = _content(submissions) == "spans"
    seen = set()
    for s in submissions:
        marks = {s.worker: s.marks} if has_spans and s.worker is not None else {}
        if has_spans and s.answers:
            source.warnings.add("Choices about whole documents left out", s.line, len(s.answers))
        if marks or s.item not in seen:
            yield Record(s.item, s.inputs.get(name, ""), s.line, (), marks, utf16, source=s.source)
        seen.add(s.item)


def _items(submissions: list[Submission], source: Source) -> Table:
    items = {s.item: s for s in reversed(submissions)}
    firsts = sorted(items.values(), key=lambda s: s.line)
    names = _fields(firsts)
    if len(names) * len(firsts) > limits.SHEET_CELLS or len(names) > limits.COLUMNS:
        raise source.error("These items have too many different fields.", "Keep only a few.")
    text = _chosen(names, source.options.text, source)
    columns = {
        "text" if name == text else name: [s.inputs.get(name) or None for s in firsts]
        for name in names
        if name_key(name) != "item" and not (text and name != text and name_key(name) == "text")
    }
    cells = {"item": [s.item for s in firsts]} | columns
    frame = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
    return Table(frame, source.path, pl.Series([s.line for s in firsts]))
