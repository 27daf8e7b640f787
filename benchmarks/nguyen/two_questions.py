"""Figures 4 to 6: what a worker's answers to one question tell about another."""

from itertools import product

import numpy as np
import polars as pl

from benchmarks.nguyen import measures
from benchmarks.nguyen.measures import RATES
from benchmarks.tables import public_set, show
from crowdtally.labels.inputs import build_table
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.simulate import simulate_crowd

METHODS = {"Single": "separate", "Multi": "joint", "Accum": "pooled"}
PAIRS = {
    "babe": ("opinion", "bias"),
    "snow_affect": ("sadness", "fear"),
    "simulated_branching": ("q1", "q2"),
}
"""Each set's source and target question."""
SHARES = (0.1, 0.3, 0.6, 1.0)
SHARE = "share of the target's items"


def papers_crowd(x, seed):
    """The paper's mean and covariance, as logit specificity and sensitivity on two questions."""
    covariance = np.diag([1.30, 1.80, 1.89, 1.06]) + x * (np.eye(4, k=2) + np.eye(4, k=-2))
    mean = np.array([1.45, 1.49, 2.59, 2.18])
    return simulate_crowd(5000, 200, 5, questions=2, mean=mean, covariance=covariance, seed=seed)


def branching_crowd():
    """The same crowd at x = 1, where only a worker who says 1 is asked the second question."""
    crowd = papers_crowd(1.0, seed=0)
    first = crowd.labels.filter(question="q1")
    asked = (
        first.filter(label=1)
        .select("item", "worker")
        .join(crowd.truth.filter(question="q2"), on="item")
        .join(crowd.workers, on=["worker", "question"])
        .sort("item", "worker")
    )
    says_1 = np.where(asked["label"] == 1, asked["sensitivity"], 1 - asked["specificity"])
    second = asked.with_columns(label=np.random.default_rng(0).binomial(1, says_1))
    parts = [part.select(first.columns).cast(pl.String) for part in (first, second)]
    return pl.concat(parts), crowd.truth.cast(pl.String)


def target_fits(labels, target, methods, run):
    """Fit all of the source question's labels with a growing share of the target's."""
    others = labels.filter(pl.col("question") != target)
    for share in SHARES:
        sample = measures.some_items(labels.filter(question=target), share, run)
        table = build_table(pl.concat([others, sample]), classes=["0", "1"])
        for method in methods:
            workers = CorrelatedWorkers(questions=METHODS[method]).fit_table(table).worker_table()
            yield {"method": method, SHARE: share}, workers.filter(question=str(target))


def figures_4_and_5(runs):
    sets = {name: public_set(name) for name in ("babe", "snow_affect")}
    sets["simulated_branching"] = branching_crowd()
    (errors, error_grid), (scatter, scatter_grid) = (measures.panels(2, 3) for _ in range(2))
    for column, (name, (labels, truth)) in enumerate(sets.items()):
        source, target = PAIRS[name]
        pair = labels.filter(pl.col("question").is_in(PAIRS[name]))
        true = {
            q: measures.observed_rates(labels.filter(question=q), truth.filter(question=q))
            for q in PAIRS[name]
        }
        results = pl.DataFrame(
            where | measures.rmse(fitted, true[target])
            for run in range(runs)
            for where, fitted in target_fits(pair, target, METHODS, run)
        )
        both = true[source].join(true[target], on="worker")
        for row, rate in enumerate(RATES):
            measures.draw_errors(error_grid[row, column], results, SHARE, rate, name)
            r = np.corrcoef(both[rate], both[f"{rate}_right"])[0, 1]
            axes = scatter_grid[row, column]
            axes.scatter(both[rate], both[f"{rate}_right"], s=10, alpha=0.6)
            axes.set(title=f"{name}: {rate}, r = {r:.2f}", xlabel=source, ylabel=target)
        means = results.group_by(SHARE, "method", maintain_order=True).agg(pl.mean(*RATES))
        table = means.pivot("method", index=SHARE, separator=" ")
        show(f"Figure 4, {name}: RMSE on {target}, {true[target].height} workers", table)
    measures.save(errors, "4")
    measures.save(scatter, "5")


def coverage(fitted, true):
    """The share of 90% intervals that hold the worker's true rate."""
    both = fitted.join(true, on="worker", suffix="_true")
    inside = [both[f"{r}_true"].is_between(both[f"{r}_low"], both[f"{r}_high"]) for r in RATES]
    return {"coverage": pl.concat(inside).mean()}


def figure_6(runs):
    rows = []
    for x, run in product((0.5, 0.75, 1.0, 1.25), range(runs)):
        crowd = papers_crowd(x, seed=run)
        target = crowd.labels["question"].max()
        true = crowd.workers.filter(question=target).with_columns(pl.col("worker").cast(pl.String))
        for where, fitted in target_fits(crowd.labels, target, ("Single", "Multi"), run):
            rows.append({"x": x} | where | measures.rmse(fitted, true) | coverage(fitted, true))
    results = pl.DataFrame(rows)
    figure, grid = measures.panels(2, 2)
    for axes, part in zip(grid.flat, results.partition_by("x"), strict=True):
        measures.draw_errors(axes, part, SHARE, "sensitivity", f"x = {part['x'][0]}")
    measures.save(figure, "6")
    means = results.group_by("x", SHARE, "method", maintain_order=True).mean()
    tenth = means.filter(pl.col(SHARE) == 0.1).pivot("method", index="x", values=RATES)
    ratios = {f"{r} ratio": pl.col(f"{r}_Multi") / pl.col(f"{r}_Single") for r in RATES}
    show("Figure 6, simulated: a tenth of the target's items", tenth.with_columns(**ratios))
    print(
        f"90% intervals cover {means['coverage'].mean():.1%} of true rates: from "
        f"{means['coverage'].min():.1%} to {means['coverage'].max():.1%} over x, share and method"
    )
