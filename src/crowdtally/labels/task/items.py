"""Reading a campaign's items, and the choices already known for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key, obvious_positive
from crowdtally.data.items import Item, Known
from crowdtally.data.ticks import JOINER, TICKED, UNTICKED, means_none, parent_of
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.images import image_path
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold
from crowdtally.formats.options import TableOptions
from crowdtally.formats.syntax.choice_cells import split_cells
from crowdtally.formats.tables.table import Table
from crowdtally.formats.tables.tick_columns import with_label_column
from crowdtally.labels.task.candidates import known_picks, with_candidates
from crowdtally.labels.task.questions import Question, along_branches


def items_in(
    source: Path | pl.DataFrame, asked: Sequence[Question], options: TableOptions
) -> list[Item]:
    """Read items, with any answers that their columns hold."""
    table = read_items(source, replace(_for(asked, options), multiple=False))
    path = source_of(source, "items")
    found = [_item(row, path) for row in table.iter_rows(named=True)]
    if asked[0].candidates:
        found = with_candidates(found, table, path)
        columns = [name for name in table.columns if class_key(name) in ("label", asked[0].name)]
        gold = table.select("item", label=pl.coalesce(*columns, pl.lit(None)))
        known = known_picks(asked[0], gold, {item.name: item for item in found})
    else:
        known = _in_columns(asked, table, path, options.choice_separator)
    return [item._replace(gold=known.get(item.name)) for item in found]


def answers_in(
    path: Path, asked: Sequence[Question], items: Mapping[str, Item], options: TableOptions
) -> Known:
    """Read a table of trusted answers for these items."""
    gold = read_gold(path, _for(asked, options), [question.name for question in _parts(asked)])
    if asked[0].candidates:
        return known_picks(asked[0], gold, items)
    return _known_choices(asked, _gold_rows(asked, gold, path), path)


def _for(asked: Sequence[Question], options: TableOptions) -> TableOptions:
    """The questions say whether answers are ticks."""
    if any(question.multiple for question in asked):
        return replace(options, multiple=True)
    options.refuse_multiple("a campaign in which no question has `multiple = true`")
    return options


def _parts(asked: Sequence[Question]) -> list[Question]:
    """The questions as they are stored, with one for each choice that can be ticked."""
    return [
        question.model_copy(update={"name": name, "choices": classes, "multiple": False})
        if question.multiple
        else question
        for question in asked
        for name, classes in question.parts.items()
    ]


def _item(row: Mapping[str, str | None], path: StrPath) -> Item:
    image = row.get("image") or ""
    return Item(
        str(row["item"]),
        row.get("title") or "",
        row.get("text") or row.get("abstract") or "",
        image=image and str(image_path(image, str(row["item"]), path)),
    )


def _in_columns(
    asked: Sequence[Question], table: pl.DataFrame, path: StrPath, separator: str | None
) -> Known:
    """A column holds answers if it is named after a question, or is `label` for the only one."""
    questions = {class_key(question.name): question for question in (*asked, *_parts(asked))}
    if len(asked) == 1:
        questions.setdefault("label", asked[0])
    rows: list[tuple[str, Question, str]] = []
    if len(ticked := [question for question in asked if question.multiple]) == 1:
        rows += _in_choice_columns(ticked[0], table, path)
    for column in table.columns[1:]:
        if question := questions.get(class_key(column)):
            cells = table.select("item", column).filter(pl.col(column) != "").rows()
            if question.multiple and (ticks := _tick_rows(question, cells, separator, path)):
                rows += ticks
            elif not question.multiple and any(
                spelled_choice(question, value) for _, value in cells
            ):
                rows += [(item, question, value) for item, value in cells]
            elif cells:
                notices.warn(f"The column {column!r} holds none of the choices: left out.", path)
    return _known_choices(asked, rows, path)


def _in_choice_columns(
    question: Question, table: pl.DataFrame, path: StrPath
) -> list[tuple[str, Question, str]]:
    """The ticks in columns that are named after choices. A row with no mark is not known."""
    keys = set(map(class_key, question.answers))
    marks = table.select("item", *(name for name in table.columns[1:] if class_key(name) in keys))
    listed = with_label_column(Table(marks, path)).frame
    if "label" not in listed.columns:
        return []
    return _tick_rows(question, listed.select("item", "label").drop_nulls().rows(), None, path)


def _tick_rows(
    question: Question, cells: Sequence[tuple[str, str]], separator: str | None, path: StrPath
) -> list[tuple[str, Question, str]]:
    """A 1 or a 0 for each choice, from cells that list the ticks; or nothing, if none does."""
    listed = split_cells(
        dict.fromkeys(cell for _, cell in cells), separator, question.answers
    ).choices
    keys = {
        cell: {class_key(name): name for name in names if not means_none(name)}
        for cell, names in listed.items()
    }
    parts = dict(zip(map(class_key, question.boxes), _parts([question]), strict=True))
    if all(named and named.keys().isdisjoint(parts) for named in keys.values()):
        return []
    for item, cell in cells:
        if strays := [name for key, name in keys[cell].items() if key not in parts]:
            raise _no_choice(item, strays[0], question, path)
    return [
        (item, part, TICKED if key in keys[cell] else UNTICKED)
        for item, cell in cells
        for key, part in parts.items()
    ]


def _no_choice(item: str, value: str, question: Question, path: StrPath) -> InputError:
    choices = question.answers if question.multiple else question.choices
    return InputError(
        f"Item {item} has the answer {value[:80]!r}, which is no choice of {question.name!r}.",
        f"Use {', '.join(choices)}, or leave it empty.",
        source=path,
    )


def _gold_rows(
    asked: Sequence[Question], gold: pl.DataFrame, path: StrPath
) -> Iterable[tuple[str, Question, str]]:
    questions = {class_key(question.name): question for question in _parts(asked)}
    ticked = {question.name: question for question in asked if question.multiple}
    if len(questions) == 1:
        questions[""] = asked[0]
    for row in gold.drop_nulls("label").cast(pl.String).iter_rows(named=True):
        name = row.get("question") or ""
        if class_key(name) not in questions and parent_of(name) in ticked:
            if row["label"] == UNTICKED:
                continue
            raise _no_choice(row["item"], name.partition(JOINER)[2], ticked[parent_of(name)], path)
        if class_key(name) not in questions:
            raise InputError(
                f"The campaign has no question {name!r}." if name else "A row names no question.",
                "The `question` column takes " + ", ".join(q.name for q in asked) + ".",
                source=path,
            )
        yield row["item"], questions[class_key(name)], row["label"]


def _known_choices(
    asked: Sequence[Question], rows: Iterable[tuple[str, Question, str]], path: StrPath
) -> Known:
    given: dict[str, dict[str, str]] = {}
    for item, question, value in rows:
        choice = spelled_choice(question, value)
        if choice is None:
            raise _no_choice(item, value, question, path)
        if given.setdefault(item, {}).setdefault(question.name, choice) != choice:
            raise InputError(
                f"Item {item} has two different answers to {question.name!r}.",
                "Keep one, or merge them first with `crowdtally aggregate labels`.",
                source=path,
            )
    reached = {item: along_branches(asked, choices) for item, choices in given.items()}
    if unreached := sum(len(given[item]) - len(reached[item]) for item in given):
        notices.warn(f"Answers left out because no earlier one leads to them: {unreached:,}.", path)
    return {item: choices for item, choices in reached.items() if choices}


def spelled_choice(question: Question, value: str) -> str | None:
    """The class that a value spells. With a positive choice, 1 and 0 or yes and no also serve."""
    key = class_key(value)
    if choice := next((c for c in question.choices if class_key(c) == key), None):
        return question.counts_as(choice)
    positive = question.positive or obvious_positive(question.classes)
    if positive and obvious_positive([value, "0"]) == value:
        return positive
    if positive and obvious_positive(["1", value]) == "1":
        return next(choice for choice in question.classes if choice != positive)
    return None
