"""The label report's view of the workers."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from crowdtally.comparison.merged import without_models_rates
from crowdtally.data.ticks import ALL_CHOICES
from crowdtally.labels.flags import GUESSER, INVERTED
from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.report import figures
from crowdtally.labels.report.ticks import over_all_choices
from crowdtally.maths.arrays import Floats
from crowdtally.maths.mixture import difficulty_levels
from crowdtally.reports.page import MOST_ROWS
from crowdtally.reports.ranking import people_among, worst_workers

MOST_PICTURES = 16
"""Questions past this many appear in tables only."""

_LEAST_SHARED = 5
"""Two questions are compared over at least this many workers, each with this many labels."""


def describe_workers(model: LabelModel, workers: pl.DataFrame) -> dict[str, Any]:
    """Gather the workers' pictures, tables and counts for the template."""
    ticks, questions = model.table_.ticks, model.table_.questions
    whole = [q for q in range(len(questions)) if q not in ticks]
    if ticks:
        others = workers.filter(pl.col("question").is_in([questions[q].name for q in whole]))
        workers = pl.concat([over_all_choices(model, workers), others])
    copying = pl.format("copy, in the set of {}", "copies")
    rows = workers.with_columns(
        note=pl.concat_str("flag", copying, separator="; ", ignore_nulls=True)
    )
    runs = rows["question"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
    by_question = {name: rows[end - size : end] for size, name, end in runs.rows()}
    parts = [by_question[questions[q].name] for q in whole]
    people = people_among(rows)
    sizes = people.select("worker", "group").unique("worker").group_by("group").len()
    groups = sizes.sort("len", "group", descending=[True, False])["group"].to_list()
    pictured = [*zip(whole, parts, strict=True)][:MOST_PICTURES]
    if ticks:
        pictured.insert(0, (ticks[0], by_question[ALL_CHOICES]))
    pictured = [(q, people_among(part)) for q, part in pictured]
    return {
        "pictures": [
            _picture(model, q, part, groups) for q, part in pictured if part["n_labels"].sum()
        ],
        "most_intervals": figures.MOST_INTERVALS,
        "most_ellipses": figures.MOST_GROUPS,
        "has_ellipses": bool(whole) and model.population_ is not None,
        "worst": worst_workers(rows, "accuracy"),
        "table": _worker_table(without_models_rates(rows)),
        "rows": rows.height,
        "groups": _group_table(people) if len(groups) > 1 else None,
        "guessers": rows.filter(flag=GUESSER)["worker"].n_unique(),
        "inverted": rows.filter(flag=INVERTED)["worker"].n_unique(),
        "copies": sum(map(len, model.table_.copies)),
        "correlations": _correlations(model, parts) if len(parts) > 1 and not ticks else {},
    }


def _picture(model: LabelModel, q: int, workers: pl.DataFrame, groups: list[str]) -> dict[str, Any]:
    question = model.table_.questions[q]
    active = workers.filter(pl.col("n_labels") > 0).sort(
        "n_labels", descending=True, maintain_order=True
    )
    if question.positive is None:
        html = figures.worker_accuracy(active, groups, len(question.classes))
    else:
        outlines = {} if question.is_tick else _outlines(model, q, question.positive)
        outlines = {name: outlines[name] for name in active["group"].unique() if name in outlines}
        html = figures.worker_rates(active, groups, outlines)
    return {
        "question": workers["question"][0],
        "html": html,
        "binary": question.positive is not None,
    }


def _outlines(model: LabelModel, index: int, positive: int) -> dict[str, Floats]:
    """Each group's 90% ellipse in logits, as (2, points) of specificity and sensitivity."""
    if (population := model.population_) is None:
        return {}
    pair = population.offsets[index] + np.array([1 - positive, positive])
    angles = np.linspace(0, 2 * np.pi, 90)
    circle = np.sqrt(-2 * np.log(0.1)) * np.stack([np.cos(angles), np.sin(angles)])
    covariance = population.covariance[:, pair[:, None], pair].astype(float)
    variances, directions = np.linalg.eigh(covariance)
    stretch = directions * np.sqrt(variances.clip(0))[:, None]
    logits = population.mean[:, pair, None] + stretch @ circle
    # Like the workers' own rates, these are averages over easy and hard items.
    levels, weights = difficulty_levels(9)
    scale = model.difficulty_scales_[index] if isinstance(model, AutoLabels) else 0.0
    rates = expit(logits[..., None] - scale * levels) @ weights
    return dict(zip(model.table_.groups, rates, strict=True))


def _worker_table(workers: pl.DataFrame) -> pl.DataFrame:
    """The worst workers first, with each interval as a `…_range` in words."""
    keys = "worst_rank", pl.col("flag").is_null(), "accuracy", "question"
    rows = workers.lazy().sort(keys, nulls_last=True).head(MOST_ROWS).collect()
    ends = rows.with_columns(
        pl.selectors.ends_with("_low", "_high").round(2).cast(pl.String).str.pad_end(4, "0")
    )
    rates = [name.removesuffix("_low") for name in rows.columns if name.endswith("_low")]
    return ends.with_columns(
        pl.format("{}–{}", f"{rate}_low", f"{rate}_high").alias(f"{rate}_range") for rate in rates
    )


def _group_table(workers: pl.DataFrame) -> pl.DataFrame:
    return (
        workers.filter(pl.col("n_labels") > 0)
        .group_by(pl.col("group").replace("", "No group"))
        .agg(pl.sum("n_labels"), pl.selectors.float().mean(), workers=pl.n_unique("worker"))
        .sort("n_labels", "group", descending=[True, False])
    )


def _correlations(model: LabelModel, parts: list[pl.DataFrame]) -> dict[str, Any]:
    """How skill at one question goes with skill at another: (Q, Q) matrices by title."""
    questions, population = model.table_.questions[:MOST_PICTURES], model.population_
    names = [question.name for question in questions]
    if population is not None:
        sizes = np.bincount(model.table_.worker_groups, minlength=len(population.covariance))
        covariance = np.average(population.covariance, axis=0, weights=sizes)
        unit = np.eye(len(covariance))
        blocks = [unit[population.offsets[q] :][: len(x.classes)] for q, x in enumerate(questions)]
        views = {"Skill": np.array([block.mean(axis=0) for block in blocks])}
        sides = [question.positive for question in questions if question.positive is not None]
        if len(sides) == len(questions):
            views = {
                "Sensitivity": np.array([b[k] for b, k in zip(blocks, sides, strict=True)]),
                "Specificity": np.array([b[1 - k] for b, k in zip(blocks, sides, strict=True)]),
            }
        learned = {title: _scaled(view @ covariance @ view.T) for title, view in views.items()}
        if any(np.triu(matrix, 1).any() for matrix in learned.values()):
            return {"names": names, "learned": True, "matrices": learned}
    observed = _observed_correlations(parts[:MOST_PICTURES])
    return {"names": names, "learned": False, "matrices": {"Accuracy": observed}}


def _scaled(covariance: Floats) -> Floats:
    spread = np.sqrt(np.maximum(np.diag(covariance), 1e-12))
    return np.asarray(covariance / np.outer(spread, spread))


def _observed_correlations(parts: list[pl.DataFrame]) -> Floats:
    """The correlation of estimated accuracy, or NaN where too few workers did both questions."""
    accuracy = np.array([part["accuracy"].to_numpy() for part in parts])
    active = np.array([part["n_labels"].to_numpy() >= _LEAST_SHARED for part in parts])
    matrix = np.eye(len(parts))
    for a, b in zip(*np.triu_indices(len(parts), 1), strict=True):
        both = accuracy[[a, b]][:, active[a] & active[b]]
        enough = both.shape[1] >= _LEAST_SHARED
        matrix[a, b] = matrix[b, a] = _scaled(np.cov(both))[0, 1] if enough else np.nan
    return matrix
