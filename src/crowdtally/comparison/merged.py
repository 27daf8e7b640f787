"""What a merge's summary and workers' table say where some workers are models.

A merge rates a worker by agreement with the others, and models tend to make the same
mistakes. So its rates for a model are no measure of skill, and are neither ranked nor shown.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from crowdtally.comparison.alt_test import EPSILON
from crowdtally.comparison.readings import Crowd
from crowdtally.comparison.roles import Roles
from crowdtally.comparison.summary import Comparison
from crowdtally.data.frames import as_text
from crowdtally.data.groups import model_names


def compare_models(
    crowd: Callable[[], Crowd], groups: pl.DataFrame | None, seed: int
) -> dict[str, Any]:
    """The entry `comparison` for a merge's summary, or nothing if no model has answered."""
    if groups is None or not model_names(groups):
        return {}
    roles = Roles.of((readings := crowd()).workers, groups)
    if not roles.table["challenger"].any():
        return {}
    return {"comparison": Comparison(readings, roles, EPSILON, seed).summary()}


def with_model_names(workers: pl.DataFrame, groups: pl.DataFrame | None) -> pl.DataFrame:
    """Add a column `model` to a workers' table that has any, so that only people are ranked."""
    names = {} if groups is None else model_names(groups)
    model = as_text(workers["worker"]).replace_strict(names, default=None, return_dtype=pl.String)
    return workers.with_columns(model=model) if model.count() else workers


def without_models_rates(workers: pl.DataFrame) -> pl.DataFrame:
    """Empty the merge's estimates for each model, for a report."""
    if "model" not in workers.columns:
        return workers
    return workers.with_columns(pl.when(pl.col("model").is_null()).then(pl.selectors.float()))
