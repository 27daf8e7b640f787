"""Simulated examples that run from a crowd's answers to a report."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.files import new_files
from crowdtally.formats.corpus import write_corpus
from crowdtally.formats.output import write_csv
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.scoring import score_labels
from crowdtally.labels.simulate import simulate_crowd
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.samples import sample_corpus
from crowdtally.spans.scoring import score_corpus
from crowdtally.spans.simulate import simulate_spans

_CITATIONS, _READERS, _GOLD_EVERY, _MISS_COST = 2000, 5, 10, 2
_CLASSES = {"0": "exclude", "1": "include"}


class Demo(NamedTuple):
    """What was simulated, and each method's scores against the truth."""

    story: str
    header: tuple[str, ...]
    rows: Sequence[Sequence[object]]


def screening_demo(folder: Path, seed: int = 0) -> Demo:
    """Simulate citation screening. The inputs go in `folder`/input, and the results beside it."""
    inputs = _screening_tables(seed)
    labels, gold, truth = inputs["labels"], inputs["gold"], inputs["truth"]
    result = aggregate_labels(labels, gold=gold, groups=inputs["groups"], miss_cost=_MISS_COST)
    vote = aggregate_labels(labels, model="majority")
    with new_files(folder) as scratch:
        result.save(scratch)
        (scratch / "input").mkdir()
        for name, table in inputs.items():
            write_csv(table, scratch / "input" / f"{name}.csv")
    rows = []
    for method, fit in {"Majority vote": vote, "crowdtally": result}.items():
        score = score_labels(fit.items, truth).overall
        rows.append((method, score.accuracy, score.precision, score.recall))
    story = (
        f"Simulated {labels['worker'].n_unique()} workers screening {_CITATIONS:,} citations, "
        f"{_READERS} readers each. Two workers guess, and one has swapped the answers. "
        f"A miss costs as much as {_MISS_COST} false alarms. "
        f"{gold.height} citations are gold, and these are the scores on the rest."
    )
    return Demo(story, ("Method", "Accuracy", "Precision", "Recall"), rows)


def span_demo(folder: Path, seed: int = 0) -> Demo:
    """Simulate marking diseases in abstracts, and write as `screening_demo` does."""
    truth = sample_corpus(seed=seed)
    crowd = simulate_spans(truth, readers=7, guessers=2, seed=seed)
    result = aggregate_spans(crowd, truth=truth, seed=seed)
    vote = aggregate_spans(crowd, model="vote", k=4)
    with new_files(folder) as scratch:
        result.save(scratch)
        write_corpus(crowd, scratch / "input" / "annotations.csv")
        write_corpus(truth, scratch / "input" / "truth.csv")
    rows = [
        (method, *score_corpus(fit.corpus, truth).overall.counts.rates.values())
        for method, fit in {"Majority vote": vote, "crowdtally": result}.items()
    ]
    story = (
        f"Simulated workers marking diseases in {len(truth.documents)} invented abstracts, "
        "7 readers each. Two workers guess."
    )
    return Demo(story, ("Method", "Precision", "Recall", "F"), rows)


def _screening_tables(seed: int) -> dict[str, pl.DataFrame]:
    crowd = simulate_crowd(
        _CITATIONS,
        labels_per_item=_READERS,
        class_shares=[0.85, 0.15],
        groups={"expert": 8, "novice": 52},
        mean={"expert": np.array([3.6, 3.2]), "novice": np.array([2.3, 1.5])},
        covariance=np.array([[0.45, -0.2], [-0.2, 0.45]]),
        difficulty=1.0,
        activity=0.6,
        seed=seed,
    )
    novices = crowd.labels.join(crowd.groups.filter(group="novice"), on="worker")
    busy = novices.group_by("worker").len().sort("len", "worker", descending=True)["worker"]
    said = pl.col("label").cast(pl.Int64)
    coin = pl.Series(np.random.default_rng(seed).integers(2, size=crowd.labels.height))
    spoiled = (
        pl.when(pl.col("worker").is_in(busy[2:4].implode()))
        .then(coin)
        .when(pl.col("worker") == busy[4])
        .then(1 - said)
        .otherwise(said)
    )
    named = pl.col("label").cast(pl.String).replace_strict(_CLASSES)
    item, worker = (pl.format(f"{name[0]}{{}}", name).alias(name) for name in ("item", "worker"))
    truth = crowd.truth.select(item, named)
    gold = truth.gather_every(_GOLD_EVERY)
    return {
        "labels": crowd.labels.with_columns(label=spoiled).select(item, worker, named),
        "groups": crowd.groups.select(worker, "group"),
        "gold": gold,
        "truth": truth.join(gold, on="item", how="anti", maintain_order="left"),
    }
