"""Reading back the ratings that a merge wrote."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import TableOptions
from crowdtally.ratings.reading import by_question, numbers, read_trusted
from crowdtally.ratings.scale import Scale
from crowdtally.ratings.table import one_each


def read_merged(
    given: StrPath | Frame, name: str, options: TableOptions
) -> dict[str, pl.DataFrame]:
    """Each question's `item` and `rating`, with `low`, `high` and `gold` where they are given."""
    parts = {}
    for question, part in by_question(read_trusted(given, name, options)).items():
        rows = one_each(part, numbers(part, None)).rename({"value": "rating"})
        extra = part.frame.unique("item", keep="first", maintain_order=True).select(
            *(
                pl.col(end).cast(pl.Float64, strict=False)
                for end in ("low", "high")
                if end in part.frame
            ),
            *[pl.col("gold").str.to_lowercase().eq_missing("true")] * ("gold" in part.frame),
        )
        parts[question] = rows.with_columns(extra)
    return parts


def scales_beside(items: StrPath | Frame) -> dict[str, Scale]:
    """The scales in the summary that was saved with an items.csv, if there is one."""
    if is_path(items) and Path(items).name == "items.csv":
        with suppress(OSError, ValueError, KeyError, TypeError):
            return scales_in(json.loads(Path(items).with_name("summary.json").read_bytes()))
    return {}


def scales_in(summary: dict[str, Any]) -> dict[str, Scale]:
    """The scale of each question in a result's summary."""
    return {each["question"]: Scale.of_record(each["scale"]) for each in summary["questions"]}
