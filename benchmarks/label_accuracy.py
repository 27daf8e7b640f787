"""The default label model on the public sets, without gold: its labels, then its workers' rates."""

from statistics import fmean

import polars as pl

import crowdtally
from benchmarks import label_peers
from benchmarks.nguyen import measures
from benchmarks.tables import SETS, public_set, show
from crowdtally import notices
from crowdtally.labels.inputs import build_table
from crowdtally.labels.scoring import score_labels


def consensus(name, model):
    labels, truth, groups = public_set(name, ("labels", "truth", "workers"))
    result = crowdtally.aggregate_labels(labels, groups=groups, model=model)
    score = score_labels(result.items, truth).overall
    return {
        "set": name,
        "method": model,
        "accuracy": score.accuracy,
        "balanced": score.balanced_accuracy,
        "brier": score.brier,
    }


def worker_errors(name, samples=3):
    """From a tenth of the items, the RMSE in the rates that workers show on all of them."""
    labels, truth, groups = public_set(name, ("labels", "truth", "workers"))
    if "question" in labels.columns or set(labels["label"]) != {"0", "1"}:
        return
    true = measures.observed_rates(labels, truth)
    for seed in range(samples):
        table = build_table(measures.some_items(labels, 0.1, seed), groups=groups)
        models = {
            "auto": crowdtally.AutoLabels(),
            "vote, Beta(1, 1)": crowdtally.MajorityVote(prior=(1, 1)),
            "vote, Beta(4, 1)": crowdtally.MajorityVote(prior=(4, 1)),
        }
        yield {"set": name} | {
            method: fmean(measures.rmse(model.fit_table(table).worker_table(), true).values())
            for method, model in models.items()
        }


def main():
    with notices.collecting(quiet=True):
        ours = pl.DataFrame(consensus(s, model) for model in ("auto", "correlated") for s in SETS)
        workers = pl.DataFrame(row for name in SETS for row in worker_errors(name))
    if not label_peers.SCORES.exists():
        label_peers.main()
    scores = pl.concat([ours, pl.read_csv(label_peers.SCORES)])
    for measure in "accuracy", "brier":
        show(measure, scores.pivot("method", index="set", values=measure))
    show("Means", scores.drop("set").group_by("method", maintain_order=True).mean())
    workers = workers.group_by("set", maintain_order=True).mean()
    show("RMSE in workers' rates", workers.vstack(workers.mean().fill_null("mean")))


if __name__ == "__main__":
    main()
