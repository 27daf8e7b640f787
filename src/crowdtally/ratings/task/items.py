"""Reading a campaign's items, and the ratings already known for them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.items import Item, Known
from crowdtally.files import source_of
from crowdtally.formats.images import image_path
from crowdtally.formats.items import read_items
from crowdtally.formats.options import TableOptions
from crowdtally.formats.tables.table import Table
from crowdtally.notices import warn
from crowdtally.ratings.reading import by_question, numbers, read_trusted, without_gaps
from crowdtally.ratings.table import one_each
from crowdtally.ratings.task.questions import RatingQuestion


class _Unnumbered(Table):
    """Rows whose lines are no longer known, so that an error names none rather than a wrong one."""

    def line(self, row: int | None) -> None:
        return None


def items_in(
    source: Path | pl.DataFrame, asked: Sequence[RatingQuestion], options: TableOptions
) -> list[Item]:
    """Read items, with gold from a column named for a question, or `label` for the only one."""
    frame, path = read_items(source, options), source_of(source, "items")
    questions = {class_key(question.name): question for question in asked}
    if len(asked) == 1:
        questions.setdefault("label", asked[0])
    parts = {}
    for column in frame.columns[1:]:
        if question := questions.get(class_key(column)):
            table = without_gaps(Table(frame.select("item", label=column), path), question.steps)
            labels = table.plain_numbers(table.values("label")).alias("label")
            rows = table.frame.with_columns(labels, question=pl.lit(question.name)).drop_nulls(
                "label"
            )
            parts[question] = _Unnumbered(rows, path)
    known = _known(parts)
    return [
        Item(
            row["item"],
            row.get("title") or "",
            row.get("text") or row.get("abstract") or "",
            image=str(image_path(row["image"], row["item"], path)) if row.get("image") else "",
            gold=known.get(row["item"]),
        )
        for row in frame.iter_rows(named=True)
    ]


def known_in(path: Path, asked: Sequence[RatingQuestion], options: TableOptions) -> Known:
    """Read a table of trusted ratings."""
    trusted = read_trusted(path, "gold", options, [step for q in asked for step in q.steps])
    questions = {class_key(question.name): question for question in asked}
    if len(asked) == 1:
        questions[""] = asked[0]
    parts = {}
    for name, part in by_question(trusted).items() if trusted.frame.height else ():
        if class_key(name) not in questions:
            problem = (
                f"The campaign has no question {name!r}." if name else "A row names no question."
            )
            raise part.error(
                problem, f"The `question` column takes {', '.join(q.name for q in asked)}.", 0
            )
        parts[questions[class_key(name)]] = part
    return _known({question: parts[question] for question in asked if question in parts})


def _known(parts: Mapping[RatingQuestion, Table]) -> Known:
    known: Known = {}
    for question, part in parts.items():
        rounded = 0
        for item, number in one_each(part, numbers(part, question.scale)).rows():
            rating = known.setdefault(item, {})[question.name] = question.nearest(number)
            rounded += abs(question.number(rating) - number) > 1e-9
        if rounded:
            message = (
                f"Ratings of {question.name!r} that were rounded to one that a worker can give"
            )
            warn(f"{message}: {rounded:,}.", part.source)
    return known
