"""A merged result of ratings, as an audit needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from crowdtally.audit.results import has_columns, items_file
from crowdtally.data.frames import Frame, blank_like, to_polars
from crowdtally.data.items import Conclusion, Known
from crowdtally.errors import InputError
from crowdtally.files import is_path, source_of
from crowdtally.formats.options import DETECT
from crowdtally.labels.classes import Positive
from crowdtally.ratings.merged import read_merged, scales_beside, scales_in
from crowdtally.ratings.result import RatingResult
from crowdtally.ratings.scale import Scale
from crowdtally.ratings.task import RatingTask

_ROWS = {"item": str, "question": str, "rating": float, "low": float, "high": float, "gold": bool}


@dataclass(frozen=True)
class MergedRatings:
    """Each item's merged rating.

    Attributes:
        rows: `item`, `question`, `rating`, `low`, `high` and `gold`, by question and item.
        scales: By question. Where the result does not say, they reach as far as its intervals.
        blank: Stands for the type of frame that the caller gave.
        ids: The type that the items' ids came in.
    """

    rows: pl.DataFrame
    scales: dict[str, Scale]
    blank: Frame
    ids: pl.DataType | type[pl.DataType] = pl.String


def recognises(results: Any) -> bool:
    """Whether this is a result of ratings, its folder, its items.csv or its `items`."""
    return has_columns(results, RatingTask.merged_columns)


def read_result(results: Any, positive: Positive | None) -> MergedRatings:
    """Read whatever `recognises` does."""
    if positive is not None:
        raise InputError("Ratings have no positive class.", "Leave out `--positive`.")
    if isinstance(results, RatingResult):
        results, scales = results.items, scales_in(results.summary)
    else:
        results = items_file(results) if is_path(results) else results
        scales = scales_beside(results)
    parts = [
        part.with_columns(
            pl.selectors.float().round(8),
            question=pl.lit(name),
            gold=pl.col("gold") if "gold" in part else False,
        )
        for name, part in read_merged(results, "results", DETECT).items()
    ]
    rows = pl.concat(parts)
    if rows.is_empty() or not {*_ROWS} <= {*rows.columns} or any(each.has_nulls() for each in rows):
        problem, remedy = (
            "Not every item here has a rating and an interval.",
            "Give the results of `crowdtally aggregate ratings`.",
        )
        raise InputError(problem, remedy, source=source_of(results, "results"))
    reach = rows.group_by("question").agg(pl.min("low"), pl.max("high")).sort("question").rows()
    ids = pl.String if is_path(results) else to_polars(results, keep={"item"})["item"].dtype
    return MergedRatings(
        rows.select(*_ROWS).sort("question", "item"),
        {name: scales.get(name, Scale(low, high)) for name, low, high in reach},
        blank_like(results),
        ids if ids.is_integer() else pl.String,
    )


def read_stored(task: RatingTask, merged: Mapping[str, Conclusion], known: Known) -> MergedRatings:
    """Read a campaign's answers, of which only the model's have an interval."""
    questions = {question.name: question for question in task.scales}
    rows = []
    trusted = {item: Conclusion(answer, [], 0) for item, answer in known.items()}
    for item, (answer, shares, _) in {**merged, **trusted}.items():
        for place, (name, rating) in enumerate(answer.items()):
            figures = [questions[name].at(share) for share in shares[3 * place : 3 * place + 3]]
            rows.append(
                (item, name, *(figures or [questions[name].number(rating)] * 3), item in known)
            )
    table = pl.DataFrame(rows, _ROWS, orient="row").sort("question", "item")
    scales = {name: each.scale for name, each in questions.items() if name in table["question"]}
    return MergedRatings(table, scales, blank_like(table))
