"""Aggregating ratings, from files or frames to a result that can be saved."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_groups
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.tables.item_rows import shown_columns
from crowdtally.notices import collecting, progress
from crowdtally.ratings.diagnosis import warn_of_doubts
from crowdtally.ratings.estimates import item_table, worker_table
from crowdtally.ratings.model.fitting import Fit, fit
from crowdtally.ratings.reading import read_ratings, read_trusted, words_of
from crowdtally.ratings.result import RatingResult, describe_questions, summarise
from crowdtally.ratings.scale import Scale, parse_scale
from crowdtally.ratings.table import EVERY_QUESTION, RatingTable, build_table

Steps = str | Sequence[str | float]


def aggregate_ratings(
    ratings: StrPath | Frame,
    *,
    scale: Steps | Mapping[str, Steps] | None = None,
    gold: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    items: StrPath | Frame | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> RatingResult:
    """Merge a crowd's ratings, as `crowdtally aggregate ratings` does. Nothing is written.

    Args:
        ratings: A file or frame with `item` (or `task`), `worker`, `label` and perhaps `question`.
        scale: The steps from the lowest up, as words or numbers, or just the two ends; for all
            questions, or by question. Without it, the ratings must be numbers.
        gold: Trusted ratings: `item`, `label` and perhaps `question`.
        groups: `worker` and `group`, and perhaps `model` and `price`.
        items: `item` with a `title`, `text` or `image`, to show in the report and in audits.
        seed: Seeds the interval of the agreement. The model draws no random numbers.
        options: How to read the files.
    """
    with collecting() as warnings:
        with progress("Reading"):
            table = read_table(ratings, scale, gold, groups, options)
            described = None if items is None else read_items(items, options, companion=True)
        texts = None if described is None else shown_columns(described)
        result = result_of(fit(table), seed, (ratings, gold, groups, items), texts)
    result.summary["warnings"] = warnings
    return result


def read_table(
    ratings: StrPath | Frame,
    scale: Steps | Mapping[str, Steps] | None,
    gold: StrPath | Frame | None,
    groups: StrPath | Frame | None,
    options: TableOptions,
) -> RatingTable:
    """Read and check all that the model is given."""
    scales = parse_scales(scale)
    given, marked = read_ratings(ratings, options, scales, with_gold=gold is None)
    trusted = marked if gold is None else read_trusted(gold, "gold", options, words_of(scales))
    members = None if groups is None else read_groups(groups, options)
    return build_table(given, scales, trusted, members)


def parse_scales(scale: Steps | Mapping[str, Steps] | None) -> dict[str, Scale]:
    """The scales that were given, by question."""
    named = (
        scale if isinstance(scale, Mapping) else {} if scale is None else {EVERY_QUESTION: scale}
    )
    return {str(name): parse_scale(steps) for name, steps in named.items()}


def result_of(
    fitted: Fit, seed: int, given: Sequence[Any], texts: pl.DataFrame | None
) -> RatingResult:
    """Tabulate a fit. `given` is as `MergedResult` takes it."""
    items, workers = item_table(fitted), worker_table(fitted)
    questions = describe_questions(items, workers, fitted)
    with collecting() as warnings:
        warn_of_doubts(fitted, [question["reliability"] for question in questions])
    summary = summarise(fitted, questions, items, workers, seed) | {"warnings": warnings}
    if not is_path(given[0]):
        whole = fitted.table.whole_ids
        items, workers = (
            t.cast({k: v for k, v in whole.items() if k in t}) for t in (items, workers)
        )
    return RatingResult(items, workers, summary, given, texts)
