"""An expert's labels: the sheet that asks for them, and reading them back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from crowdtally.audit.sheets import LONGEST_CELL, Answers, each_of, open_sheet, sheet_ids
from crowdtally.data.classes import class_key
from crowdtally.data.ticks import NONE_OF_THESE, tick_questions
from crowdtally.errors import InputError, located
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.tables.label_rows import label_column, question_column
from crowdtally.formats.tables.table import MISSING, Table
from crowdtally.formats.tables.ticks import gold_ticks, lists_questions
from crowdtally.labels.candidates import picked

KEYS = ["question", "item"]

Offered = dict[str, dict[str, str]]
"""For each item that has candidates of its own, their names by their ids."""

_ANSWERS = dict.fromkeys([*KEYS, "answer", "source"], pl.String) | {"line": pl.Int64}


def label_sheet(
    rows: pl.DataFrame,
    classes: Mapping[str, Sequence[str]],
    texts: pl.DataFrame | None,
    offered: Offered | None = None,
) -> pl.DataFrame:
    """The rows' ids, an empty `label`, the choices, and whatever is known of each item's text."""
    choices = {question: " or ".join(names) for question, names in classes.items()}
    sheet = rows.select(
        "item",
        *["question"] * any(classes),
        label=pl.lit(None, pl.String),
        choices=pl.col("question").replace_strict(choices),
    )
    if offered:
        own = {
            item: "".join(f"{concept} ({name}) or " for concept, name in names.items())
            for item, names in offered.items()
        }
        sheet = sheet.with_columns(choices=pl.col("item").replace_strict(own) + pl.col("choices"))
    if texts is not None:
        sheet = sheet.join(texts, on="item", how="left", maintain_order="left")
    cells = pl.exclude("item", "question")
    cut = cells.str.head(LONGEST_CELL) + "…"
    return sheet.with_columns(
        pl.when(cells.str.len_chars() > LONGEST_CELL).then(cut).otherwise(cells)
    )


def as_gold(answers: pl.DataFrame, classes: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Answers as `aggregate --gold` takes them."""
    return answers.sort(KEYS).select("item", *["question"] * any(classes), label="answer")


def read_answers(
    answers: Answers | None,
    classes: Mapping[str, Sequence[str]],
    options: TableOptions = DETECT,
    offered: Offered | None = None,
) -> pl.DataFrame:
    """Read `question`, `item` and `answer`, with the `source` and `line` of each.

    Rows with no label are left out, and so are answers to other questions than these.
    """
    tables = [open_sheet(given, options) for given in each_of(answers) if given is not None]
    parts = [_answers(table, classes, offered) for table in tables if not table.frame.is_empty()]
    rows = pl.concat([pl.DataFrame(schema=_ANSWERS), *parts])
    rows = rows.unique([*KEYS, "answer"], keep="first", maintain_order=True)
    if len(twice := rows.filter(pl.struct(KEYS).is_duplicated()).sort(KEYS, maintain_order=True)):
        one, other = twice.head(2).to_dicts()
        there = located(repr(one["answer"]), one["source"], one["line"])
        raise InputError(
            f"Item {one['item']!r} has the answer {other['answer']!r} here, and another ({there}).",
            "Keep the right one.",
            source=other["source"],
            line=other["line"],
        )
    return rows


def _answers(
    table: Table, classes: Mapping[str, Sequence[str]], offered: Offered | None
) -> pl.DataFrame:
    table = _by_choice(table, classes)
    labels = table.plain_numbers(table.values(table.require("label"))).cast(pl.String)
    real = {class_key(name) for names in classes.values() for name in names}
    labels = labels.replace([gap for gap in MISSING if class_key(gap) not in real], None)
    table, labels = table.filter(labels.is_not_null()), labels.drop_nulls()
    if labels.is_empty():
        return pl.DataFrame(schema=_ANSWERS)
    asked = question_column(table) if any(classes) else []
    if len(classes) > 1 and not asked:
        problem = "The result has several questions, and this has no question column."
        raise table.error(problem, "Keep the sheet's columns as they were.")
    rows = pl.DataFrame([sheet_ids(table), labels.alias("answer")]).with_columns(
        question=asked[0].cast(pl.String) if asked else pl.lit(next(iter(classes))),
        source=pl.lit(str(table.source)),
        line=pl.Series(table.line_numbers(), dtype=pl.Int64),
    )
    rows = rows.filter(pl.col("question").is_in(list(classes)))
    if offered:
        picks = pl.Series([_picked(row, offered) for row in rows.to_dicts()], dtype=pl.String)
        return rows.with_columns(answer=picks).select(*_ANSWERS)
    given = rows.unique(["question", "answer"], keep="first", maintain_order=True)
    spelled = [_spelled(row, classes[row["question"]]) for row in given.to_dicts()]
    given = given.select("question", "answer", spelled=pl.Series(spelled, dtype=pl.String))
    rows = rows.join(given, on=["question", "answer"], maintain_order="left")
    return rows.with_columns(answer="spelled").select(*_ANSWERS)


def _by_choice(table: Table, classes: Mapping[str, Sequence[str]]) -> Table:
    """Where the questions are choices, answers may list each item's ticks, as gold may."""
    choices = tick_questions(classes, multiple=True)
    if not choices or table.has("question"):
        return table
    listed = replace(table, frame=pl.DataFrame([sheet_ids(table), label_column(table)]))
    if not (table.options.multiple or lists_questions(listed, choices) or tick_questions(classes)):
        return table
    return replace(gold_ticks(listed, choices), options=DETECT)


def _picked(row: Mapping[str, str], offered: Offered) -> str:
    """The candidate that an answer gives by its id, its name, or both as the sheet has them."""
    if (own := offered.get(row["item"])) is None:
        return row["answer"]  # It was not drawn, and will be left out.
    if (found := picked(row["answer"], own)) is None:
        raise InputError(
            f"The answer {row['answer'][:40]!r} is not one candidate of item {row['item']!r}.",
            f"Use {', '.join(own)} or {NONE_OF_THESE!r}.",
            source=row["source"],
            line=int(row["line"]),
        )
    return found


def _spelled(row: Mapping[str, str], classes: Sequence[str]) -> str:
    for name in classes:
        if class_key(name) == class_key(row["answer"]):
            return name
    choices = ", ".join(map(repr, classes[:12])) + ", …" * (len(classes) > 12)
    raise InputError(
        f"The answer {row['answer'][:40]!r} is not one of the result's classes.",
        f"Use one of {choices}. If a class is missing, merge again with `--classes`.",
        source=row["source"],
        line=int(row["line"]),
    )
