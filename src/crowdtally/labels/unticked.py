"""Choices that nobody ticked, of which a file of ticks can show nothing."""

from collections.abc import Iterable

import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.ticks import UNTICKED, means_none, parent_of, tick_questions
from crowdtally.formats.labels import classes_of


def with_unticked(labels: pl.DataFrame, choices: Iterable[str]) -> pl.DataFrame:
    """Give each of these questions that has no rows a 0 wherever its fellow choices were asked."""
    present = tick_questions(classes_of(labels), multiple=True)
    keys = set(map(class_key, present))
    ids = [name for name in ("item", "worker") if name in labels.columns]
    parts = []
    for name in choices:
        if class_key(name) in keys or means_none(name):
            continue
        fellows = [each for each in present if parent_of(each) == parent_of(name)]
        fellows = fellows or [each for each in present if not parent_of(each)]
        asked = labels.filter(pl.col("question").is_in(fellows)).select(ids).unique()
        parts.append(asked.with_columns(question=pl.lit(name), label=pl.lit(UNTICKED)))
    if not parts:
        return labels
    added = pl.concat(parts).cast({name: labels.schema[name] for name in ("question", "label")})
    return pl.concat([labels, added], how="diagonal")
