"""Workers who tick all that apply, simulated apart from the product."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit


class Crowd(NamedTuple):
    labels: pl.DataFrame
    truth: pl.DataFrame
    sensitivity: np.ndarray


def listed(is_ticked, **ids):
    """A row for each tick, and an empty one where there is none."""
    ticks = [[f"c{c}" for c in np.flatnonzero(row)] or [None] for row in is_ticked]
    return pl.DataFrame(ids | {"label": pl.Series(ticks, dtype=pl.List(str))}).explode("label")


def crowd(items=150, choices=5, workers=12, readers=3, guessers=0, seed=0):
    """Workers overlook more than they invent. The first `guessers` tick at random."""
    random = np.random.default_rng(seed)
    truth = random.random((items, choices)) < expit(random.normal(-1.5, 0.6, choices))
    item = np.repeat(np.arange(items), readers)
    worker = random.random((items, workers)).argsort(axis=1)[:, :readers].ravel()
    finds, invents = (random.normal(mean, 0.8, workers) for mean in (0.8, -3))
    chance = expit(np.where(truth[item], finds[worker, None], invents[worker, None]))
    chance[worker < guessers] = 0.4
    labels = listed(random.random(chance.shape) < chance, item=item, worker=worker)
    return Crowd(labels, listed(truth, item=np.arange(items)), expit(finds))


def ticked(rows):
    """The choices with the label 1, by item and any worker."""
    found = {}
    for row in rows.cast(pl.String).iter_rows(named=True):
        ticks = found.setdefault(
            (row["item"], row["worker"]) if "worker" in row else row["item"], set()
        )
        ticks.update([row["question"]] * (row["label"] == "1"))
    return found
