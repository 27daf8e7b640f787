"""The label report's view of choices to tick: each choice, and each worker over all of them."""

import numpy as np
import polars as pl

from crowdtally.data.ticks import ALL_CHOICES, TICKED
from crowdtally.labels.models.base import LabelModel


def choice_table(model: LabelModel, items: pl.DataFrame) -> pl.DataFrame:
    """How often each choice applies, and how well a single reading finds it. Commonest first."""
    applies = dict(items.filter(label=TICKED)["question"].value_counts().rows())
    rows = []
    for q in model.table_.ticks:
        question, probabilities = model.table_.questions[q], model.probabilities_[q]
        given = probabilities.T @ question.votes
        right = np.diag(given) / np.maximum(given.sum(axis=1), 1e-9)
        ticks = round(question.votes[:, 1].sum())
        rows.append((question.name, applies.get(question.name, 0), ticks, right[1], right[0]))
    columns = ["question", "items", "ticks", "sensitivity", "specificity"]
    table = pl.DataFrame(rows, columns, orient="row")
    return table.sort("items", "ticks", "question", descending=[True, True, False])


def over_all_choices(model: LabelModel, workers: pl.DataFrame) -> pl.DataFrame:
    """A row for each worker, in which a choice weighs as much as it has items for that rate.

    Their rates on the choices rise and fall together, so the intervals' ends are averaged too.
    """
    questions, shares = model.table_.questions, model.class_shares_
    applies = {questions[q].name: float(shares[q][1]) for q in model.table_.ticks}
    share = pl.col("question").replace_strict(applies)
    rows = workers.filter(pl.col("question").is_in(list(applies))).with_columns(
        _accuracy=pl.lit(1.0), _sensitivity=share + 1e-9, _specificity=1 + 1e-9 - share
    )
    rates = [
        (pl.col(rate + end) * pl.col(f"_{rate}")).sum() / pl.sum(f"_{rate}")
        for rate in ("accuracy", "sensitivity", "specificity")
        for end in ("", "_low", "_high")
    ]
    same = pl.col("^(group|model|flag|copies|worst_rank)$").first()
    pooled = rows.group_by("worker", maintain_order=True).agg(pl.sum("n_labels"), same, *rates)
    return pooled.with_columns(question=pl.lit(ALL_CHOICES)).select(workers.columns)
