"""The peers' scores on the public label sets, which `label_accuracy` shows beside ours.

Majority vote and Dawid-Skene are crowd-kit's. Li, Rubinstein and Cohn's BWA and EBCC (both 2019)
are not packaged, so they are written here from their update equations, with their usual settings.
"""

import numpy as np
import pandas as pd
import polars as pl
from crowdkit.aggregation import DawidSkene, MajorityVote
from scipy import sparse
from scipy.special import digamma, softmax

from benchmarks.common import OUT
from benchmarks.tables import SETS, public_set, show
from crowdtally import notices, score_labels

SCORES = OUT / "peers.csv"


def bwa(said, strength=15, pull=1):
    """A weighted average for each class against the rest. `said` is (items, workers) by class."""
    read = sum(said)
    readers, loads = read.sum(axis=1), read.sum(axis=0)
    shares = np.stack([each.sum(axis=1) / readers for each in said], axis=1)
    error = readers @ (shares * (1 - shares)).mean(axis=1) / readers.sum()
    noise = strength * error * 4 * (1 - 1 / len(said))
    for k, ticks in enumerate(said):
        for _ in range(500):
            z = shares[:, k].copy()
            squares = read.T @ z**2 + ticks.T @ (1 - 2 * z)
            weights = (strength + loads) / (noise + squares)
            shares[:, k] = (pull * z.mean() + ticks @ weights) / (pull + read @ weights)
            if np.allclose(z, shares[:, k], rtol=1e-3):
                break
    return shares / shares.sum(axis=1, keepdims=True)


def ebcc(said, subtypes=10):
    """Variational inference with subtypes of each class, from one random start."""
    votes = np.stack([each.sum(axis=1) for each in said], axis=1)
    classes, votes = len(said), votes / votes.sum(axis=1, keepdims=True)
    states = votes[:, :, None] * np.random.default_rng(0).dirichlet(np.ones(subtypes), votes.shape)
    prior = (1 + 3 * np.eye(classes))[:, None, :, None]

    def expected_log(counts, axis):
        return digamma(counts) - digamma(counts.sum(axis=axis, keepdims=True))

    for _ in range(500):
        totals, last = states.sum(axis=0), states.sum(axis=2)
        counts = np.stack([each.T @ states.reshape(len(votes), -1) for each in said])
        rates = expected_log(prior + counts.reshape(classes, -1, classes, subtypes), 0)
        scores = sum(each @ rates[k].reshape(each.shape[1], -1) for k, each in enumerate(said))
        shares = expected_log(votes.sum(axis=0) + totals.sum(axis=1), 0)[:, None]
        scores += (shares + expected_log(0.1 / subtypes + totals, 1)).ravel()
        states = softmax(scores, axis=1).reshape(states.shape)
        if np.allclose(last, states.sum(axis=2), atol=1e-3):
            break
    return states.sum(axis=2)


def merged_by_peers(labels):
    """Yield each peer's name, and its probabilities for one question's items."""
    frame = pd.DataFrame(labels.select("worker", "label", task="item").to_dict(as_series=False))
    for model in MajorityVote, DawidSkene:
        yield model.__name__, model().fit_predict_proba(frame)
    (item, items), (worker, workers), (label, classes) = (
        pd.factorize(frame[name], sort=True) for name in ("task", "worker", "label")
    )
    shape = len(items), len(workers)
    said = [
        sparse.csr_array(((label == k) * 1.0, (item, worker)), shape) for k in range(len(classes))
    ]
    for name, method in ("EBCC", ebcc), ("BWA", bwa):
        yield name, pd.DataFrame(method(said), items, classes)


def scores(name):
    labels, truth = public_set(name)
    several, tables = "question" in labels.columns, {}
    for part in labels.partition_by("question") if several else [labels]:
        for method, found in merged_by_peers(part):
            columns = {f"p_{label}": found[label].to_numpy().round(8) for label in found}
            untied = found + np.random.default_rng(0).random(found.shape) * 1e-9
            columns |= {"item": list(found.index), "label": list(untied.idxmax(axis=1))}
            columns |= {"question": part["question"][0]} if several else {}
            tables.setdefault(method, []).append(pl.DataFrame(columns))
    for method, parts in tables.items():
        score = score_labels(pl.concat(parts, how="diagonal"), truth).overall
        figures = score.accuracy, score.balanced_accuracy, score.brier
        yield {"set": name, "method": method} | dict(
            zip(("accuracy", "balanced", "brier"), figures, strict=True)
        )


def main():
    with notices.collecting(quiet=True):
        table = pl.DataFrame(row for name in SETS for row in scores(name))
    OUT.mkdir(exist_ok=True)
    table.write_csv(SCORES, float_precision=4)
    show("Means", table.drop("set").group_by("method", maintain_order=True).mean())


if __name__ == "__main__":
    main()
