"""Shapes of table that ratings come in, beyond those that labels do."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import Table, distinct
from crowdtally.ratings.scale import MOST_STEPS

_RESPONDENT = ("respondent", "respondentid", "responseid", "timestamp")


def refuse_survey(table: Table) -> None:
    """A row for each person looks just like a row for each item, but would be read sideways."""
    if table.options.layout != "auto" or table.has("item") or table.has("label"):
        return
    people = [name for name in table.frame.columns if name_key(name) in _RESPONDENT]
    person = table.find("worker") or next(iter(people), None)
    if person and table.frame.width > 2 and 2 * table.frame[person].n_unique() > len(table.frame):
        raise table.error(
            f"This has {person!r} and no item column, so it seems to have a row for each person.",
            "Transpose it, so that each item has a row and each worker a column. If a column "
            "does name the items, give it with --item-column.",
        )


def stack_questions(table: Table, questions: Collection[str]) -> Table:
    """Turn a column for each of these questions into a row for each rating."""
    keys = set(map(name_key, questions)) - {""}
    names = [name for name in table.frame.columns if name_key(name) in keys]
    if not names or not table.has("worker") or table.has("question") or table.options.label:
        return table
    ids = [pl.Series("line", table.line_numbers()), table.ids("item"), table.ids("worker")]
    frame = pl.concat(
        pl.DataFrame(ids).with_columns(
            question=pl.lit(name), label=table.plain_numbers(table.values(name)).cast(pl.String)
        )
        for name in names
    ).sort("line", maintain_order=True)
    options = replace(table.options, item=None, worker=None)
    return replace(table, frame=frame.drop("line"), lines=frame["line"], options=options)


def is_wide_slider(table: Table) -> bool:
    """Columns of a slider's numbers share too few values to be recognised as workers' by that."""
    if table.options.layout != "auto" or table.has("worker") or table.has("label"):
        return False
    known = {table.find(role) for role in ("item", "question", "text", "title", "image")}
    names = [name for name in table.frame.columns[1:] if name not in known]
    cells = [distinct(table.plain_numbers(table.values(name))) for name in names]
    if len(cells) < 2 or any(each.cast(pl.Float64, strict=False).has_nulls() for each in cells):
        return False
    return 2 * sum(
        len(each) > MOST_STEPS or 2 * len(each) > table.frame.height for each in cells
    ) > len(cells)
