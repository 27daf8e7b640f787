"""What a table of groups says about its workers: which are models, and what a reading costs."""

import polars as pl

_MODELS = ["model", "models"]


def model_names(groups: pl.DataFrame) -> dict[str, str]:
    """The name of the model behind each worker that is one.

    The `model` column says so. Without that column, the workers of a group that is called `model`
    or `models` are models, under their own names.
    """
    if "model" not in groups.columns:
        in_models = pl.col("group").str.to_lowercase().is_in(_MODELS)
        groups = groups.with_columns(model=pl.when(in_models).then("worker"))
    return dict(groups.filter(pl.col("model") != "").select("worker", "model").rows())


def model_groups(groups: pl.DataFrame) -> set[str]:
    """The groups that are marked as models: those with no person in them."""
    people = groups.filter(~pl.col("worker").is_in(list(model_names(groups))))
    return set(groups["group"]) - set(people["group"])


def worker_prices(groups: pl.DataFrame) -> dict[str, float]:
    """What one reading costs, for each worker who has a price."""
    if "price" not in groups.columns:
        return {}
    price = pl.col("price").cast(pl.Float64, strict=False)
    return dict(groups.select("worker", price).drop_nulls().rows())
