"""Workers from the worst up: those who are flagged, and then the rest, each by a measure."""

import polars as pl


def with_ranks(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    """Add `worst_rank` to a table with `worker`, `n_labels` and `flag`. The worst has 1.

    A worker with a `model` has no rank, since a merge cannot tell a model's skill.
    """
    ranks = _worst_first(workers, measure).select("worker", worst_rank=pl.int_range(pl.len()) + 1)
    return workers.join(ranks, "worker", how="left", maintain_order="left")


def worst_workers(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    """The three worst, each with their `flag`, `n_labels` and `score` over all questions."""
    return _worst_first(workers, measure).drop_nulls("score").head(3)


def people_among(workers: pl.DataFrame) -> pl.DataFrame:
    """The rows of those who are not models."""
    return workers.filter(pl.col("model").is_null()) if "model" in workers.columns else workers


def _worst_first(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    work = pl.col("n_labels")
    each = (
        people_among(workers)
        .group_by("worker")
        .agg(
            work.sum(),
            pl.col("flag").drop_nulls().first(),
            score=((pl.col(measure) * work).sum() / work.sum()).round(8).fill_nan(None),
        )
    )
    return each.sort(pl.col("flag").is_null(), "score", "worker", nulls_last=True)
