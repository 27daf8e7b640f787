"""Simulated workers of several sorts, each of which makes its mistakes together."""

import numpy as np
import polars as pl

TRUTH = pl.DataFrame({"item": range(600), "label": np.random.default_rng(0).integers(2, size=600)})


def sharing_mistakes(name, count, together, faithful):
    """Workers who each repeat, with chance `faithful`, a view that is right with `together`."""
    random = np.random.default_rng(list(name.encode()))
    view = TRUTH["label"].to_numpy() ^ (random.random(len(TRUTH)) >= together)
    return pl.concat(
        TRUTH.select(
            "item",
            worker=pl.lit(f"{name}{n}"),
            label=view ^ (random.random(len(TRUTH)) >= faithful),
        )
        for n in range(count)
    )


def groups_of(labels):
    """Each worker's group is the first word of their name, such as `model`."""
    return labels.select("worker", group=pl.col("worker").str.extract("^([a-z]+)")).unique()
