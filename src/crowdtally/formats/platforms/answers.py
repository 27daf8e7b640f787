"""From a tool's submissions to tables of labels and of gold."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import UNTICKED, choice_question
from crowdtally.formats import limits
from crowdtally.formats.options import TableOptions
from crowdtally.formats.platforms.submissions import Submission, named, refuse_drawings
from crowdtally.formats.recoding import recoded
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.choice_cells import (
    NO_SEPARATOR,
    as_list,
    split_cells,
)
from crowdtally.formats.tables.choices import gold_for, one_label_each
from crowdtally.formats.tables.item_rows import is_prose
from crowdtally.formats.tables.table import Table
from crowdtally.formats.tables.ticks import label_ticks

_REMARKS = re.compile(r"comment|feedback|remark|explanation|justification|^notes?$|^submit")
_ANY_FIELD = "answer"  # The one question of fields that stand for items.
_FEW_FIELDS = 20
_SLIPS = 0.1  # Up to this share of blank answers may be oversights.

_Replies = list[tuple[Submission, list[str]]]
_Row = tuple[int, str, str, str | None, str]


def labels(submissions: list[Submission], source: Source, *, lists: bool) -> Table:
    """The workers' labels; or the gold, with no worker column, if there is nothing else."""
    done = [s for s in submissions if s.worker is not None]
    if not (questions := _wanted(done, source)):
        _refuse_as_empty(submissions, source)
    trusted = {s.item for replies in questions.values() for s, c in replies if s.trusted and c}
    only_gold = all(s.trusted for replies in questions.values() for s, c in replies if c)
    if not only_gold:
        what = "Items whose answer the export marks as right, which is gold"
        source.warnings.add(what, count=len(trusted))
    for s in done:
        source.warnings.add("Spans left out", s.line, sum(map(len, s.marks.values())))
        source.warnings.add("Relations left out", s.line, len(s.relations))
    rows: list[_Row] = []
    for question, replies in questions.items():
        own = [(s, choices) for s, choices in replies if s.trusted == only_gold]
        rows += _rows(question, own, source, lists=lists)
    table = _table(_fields_as_items(rows, source), source)
    if source.options.multiple:
        return _ticks(table, done, source, only_gold=only_gold)
    table = one_label_each(table, _ANY_FIELD)
    table = _only_offered(table, done, source)
    blank = table.frame["label"].is_null()
    if blank.any():
        what = "Blank answers left out (if they mean none of the choices, use --empty answer)"
        source.warnings.add(what, table.line(blank.arg_max()), int(blank.sum()))
    asked = set(table.frame["question"])
    lone = asked == {_ANY_FIELD} or (len(questions) == 1 and asked == questions.keys())
    return _finished(table.filter(~blank), ["worker"] * only_gold + ["question"] * lone)


def gold(
    submissions: list[Submission],
    source: Source,
    read_labels: Callable[[Source], Table],
    *,
    lists: bool,
) -> Table | None:
    """The answers that the export marks as right, to the questions that its labels became."""
    if not any(s.trusted and s.answers for s in submissions):
        return None
    theirs = read_labels(source)
    if "worker" not in theirs.frame:
        return theirs
    with notices.collecting(quiet=True):
        questions = _wanted([s for s in submissions if s.worker is not None], source)
    latest = {
        (s.item, question): (s.line, s.item, "", _cell(choices, lists=lists), question)
        for question, replies in questions.items()
        for s, choices in replies
        if s.trusted and (choices or question in s.widgets)
    }
    for question, replies in questions.items():
        given = {(s.item, frozenset(choices)) for s, choices in replies if s.trusted and choices}
        what = f"Gold for {question!r} left out because a later one differs"
        source.warnings.add(what, count=len(given) - len({item for item, _ in given}))
    if source.options.multiple:
        table = replace(_table(list(latest.values()), source), companion=True)
        return _ticks(table, submissions, source, only_gold=True) if latest else None
    asked = sorted(set(theirs.frame["question"])) if "question" in theirs.frame else []
    table = gold_for(replace(_table(list(latest.values()), source), companion=True), asked)
    table = _only_offered(table.filter(table.frame["label"].is_not_null()), submissions, source)
    lone = ["question"] * (not asked)
    return None if table.frame.is_empty() else _finished(table, ["worker", *lone])


def _ticks(table: Table, work: list[Submission], source: Source, *, only_gold: bool) -> Table:
    """Spread the workers' ticks over the choices. Gold waits until it is known which those are."""
    if only_gold or table.companion:
        options = replace(table.options, item=None, worker=None, label=None, question=None)
        return replace(table, frame=table.frame.drop(["worker"] * only_gold), options=options)
    asked = table.frame["question"].unique()
    table = _only_offered(label_ticks(table, row_each=True), work, source)
    names = pl.col("question").cast(pl.String)
    if len(asked) == 1:
        names = names.str.strip_prefix(choice_question(asked[0], ""))
    table = replace(table, frame=table.frame.with_columns(names))
    return _finished(table.filter(table.frame["label"].is_not_null()), [])


def _refuse_as_empty(submissions: list[Submission], source: Source) -> None:
    """Say what an export holds in place of choices."""
    if any(s.has_marks for s in submissions):
        remedy = "Merge spans with `crowdtally aggregate spans`."
        raise source.error("This export holds spans, not labels.", remedy)
    refuse_drawings(submissions, source)
    source.warnings.report()
    raise source.error(
        "This export holds no answers.",
        "If a field has them, name it with --label-column. Otherwise export it when work is done.",
    )


def _replies(submissions: Sequence[Submission], *, follow_ups: bool) -> dict[str, _Replies]:
    questions: dict[str, _Replies] = {}
    for s in submissions:
        for question, choices in ((s.follow_ups | s.answers) if follow_ups else s.answers).items():
            choices = [text for choice in choices if (text := choice.strip())]
            questions.setdefault(question, []).append((s, choices))
    return {name: replies for name, replies in questions.items() if any(c for _, c in replies)}


def _wanted(work: list[Submission], source: Source) -> dict[str, _Replies]:
    """The questions that the user named, or else all that are not free text or follow-ups."""
    every, wanted = _replies(work, follow_ups=True), source.options.label
    drawn = list({name for s in work for name in s.drawings})
    if wanted and (every or drawn) and (chosen := named([*every, *drawn], wanted, source)):
        if not every.keys() & set(chosen):
            refuse_drawings(work, source)
        return {name: every[name] for name in chosen if name in every}
    questions = _replies(work, follow_ups=False)
    kept = {name: r for name, r in questions.items() if not _is_free_text(name, r)} or questions
    left_out = {
        "free text": [name for name in questions if name not in kept],
        "follow-up questions": [name for name in every if name not in questions],
    }
    for why, names in left_out.items():
        if names:
            more = f" and {len(names) - 8:,} more" if names[8:] else ""
            message = f"Left out as {why}: {', '.join(map(repr, names[:8]))}{more}."
            notices.warn(f"{message} Use --label-column to read one.", source.path)
    return kept


def _is_free_text(question: str, replies: _Replies) -> bool:
    cells = [choice for _, choices in replies for choice in choices]
    parts = split_cells(dict.fromkeys(cells)).choices
    values = [part for cell in cells for part in parts[cell]]
    varied = len(set(values)) > max(0.8 * len(values), 10)
    return varied or len(set(values)) > limits.CLASSES or bool(_REMARKS.search(question.lower()))


def _cell(choices: list[str], *, lists: bool) -> str:
    return choices[0] if len(choices) == 1 and not lists else as_list(choices)


def _rows(question: str, replies: _Replies, source: Source, *, lists: bool) -> Iterator[_Row]:
    blank = as_list([]) if _blanks_answer(question, replies) else None
    for s, choices in replies:
        cell = _cell(choices, lists=lists) if choices else blank
        yield s.line, s.item, s.worker or source.path.stem, cell, question


def _blanks_answer(question: str, replies: _Replies) -> bool:
    """Whether those who chose nothing meant it, though nobody need have chosen two things."""
    blanks = [s for s, choices in replies if not choices]
    widgets = {s.widgets.get(question) for s in blanks}
    options = list({choice for _, choices in replies for choice in choices})
    one_box = len(options) == 1 and (widgets != {None} or not is_prose(options))
    # Beside other answers, a blank may be a question that those did not lead to.
    unsure = sum(
        s.widgets.get(question) == "buttons or boxes" and not s.has_answers for s in blanks
    )
    meant = "boxes" in widgets or one_box or unsure > max(1, _SLIPS * len(replies))
    return meant and "buttons" not in widgets


def _only_offered(table: Table, submissions: list[Submission], source: Source) -> Table:
    """Where items have options of their own, nobody said no to another item's."""
    lists = [(s.item, *each) for s in submissions for each in s.offered.items() if each[1]]
    if len({(question, *options) for _, question, options in lists}) < 2:
        return table
    every = {option for _, _, options in lists for option in options}
    names = recoded(every, source.options.recode, source.path, companion=True)
    offered: dict[tuple[str, str], set[str]] = {}
    for item, question, options in lists:
        offered.setdefault((item, question), set()).update(class_key(names[o]) for o in options)

    def was_asked(item: str, name: str, label: str | None) -> bool:
        question, _, option = name.partition(": ")
        own = offered.get((item, question))
        return not (own and option and label in ("no", UNTICKED)) or class_key(option) in own

    rows = table.frame.select("item", "question", "label").iter_rows()
    return table.filter(pl.Series([was_asked(*row) for row in rows], dtype=pl.Boolean))


def _fields_as_items(rows: list[_Row], source: Source) -> list[_Row]:
    """Where pages have many fields of their own, as a box for each sentence, those are items."""
    pages: dict[str, set[str]] = {}
    for _, item, _, cell, question in rows:
        if cell is not None:
            pages.setdefault(question, set()).add(item)
    own = {question: items for question, items in pages.items() if len(items) == 1}
    if len(own) <= _FEW_FIELDS or len(set().union(*own.values())) == 1:
        return rows
    message = f"Fields that belong to one page each, and are read as items: {len(own):,}"
    notices.warn(f"{message}, such as {next(iter(own))!r}.", source.path)
    return [
        (line, asked, worker, cell, _ANY_FIELD)
        if asked in own
        else (line, item, worker, cell, asked)
        for line, item, worker, cell, asked in rows
        if item in own.get(asked, (item,))
    ]


def _table(rows: list[_Row], source: Source) -> Table:
    texts = dict.fromkeys(("item", "worker", "label", "question"), pl.String())
    frame = pl.DataFrame(rows, {"line": pl.Int64()} | texts, orient="row")
    return Table(frame.drop("line"), source.path, frame["line"], source.options, source.companion)


def _finished(table: Table, unneeded: list[str]) -> Table:
    """A table whose labels nobody will split or recode again."""
    options = TableOptions(decimal=table.options.decimal, choice_separator=NO_SEPARATOR)
    return replace(table, frame=table.frame.drop(unneeded), options=options)
