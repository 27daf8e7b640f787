"""Pointing out the workers who mark far worse than the rest."""

import polars as pl


def warning_sign() -> pl.Expr:
    """A few words on each worker in the worker table, or null if there is nothing to say."""
    precise, thorough = (
        pl.col(f"{rate}_high") > pl.col(rate).median() / 2.5 for rate in ("precision", "recall")
    )
    return (
        pl.when(~precise & ~thorough)
        .then(pl.lit("likely guesser"))
        .when(~thorough)
        .then(pl.lit("misses most"))
        .when(~precise)
        .then(pl.lit("marks too much"))
    )


def accepting_sign() -> pl.Expr:
    """A few words on each worker who has had many suggestions, and changed next to none."""
    is_idle = (pl.col("reliance") >= 0.9) & (pl.col("n_suggested") >= 20)
    return pl.when(is_idle).then(pl.lit("just accepts suggestions"))
