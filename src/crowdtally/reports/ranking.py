"""Workers from the worst up: those who are flagged, and then the rest, each by a measure."""

import polars as pl


def with_ranks(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    """Add `worst_rank` to a table with `worker`, `n_labels` and `flag`. The worst has 1."""
    ranks = _worst_first(workers, measure).select("worker", worst_rank=pl.int_range(pl.len()) + 1)
    return workers.join(ranks, "worker", how="left", maintain_order="left")


def worst_workers(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    """The three worst, each with their `flag`, `n_labels` and `score` over all questions."""
    return _worst_first(workers, measure).drop_nulls("score").head(3)


def _worst_first(workers: pl.DataFrame, measure: str) -> pl.DataFrame:
    work = pl.col("n_labels")
    each = workers.group_by("worker").agg(
        work.sum(),
        pl.col("flag").drop_nulls().first(),
        score=((pl.col(measure) * work).sum() / work.sum()).round(8).fill_nan(None),
    )
    return each.sort(pl.col("flag").is_null(), "score", "worker", nulls_last=True)
