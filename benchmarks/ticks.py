"""Several ticks: micro F on public and simulated crowds, and the cost of many choices."""

import resource
import time

import polars as pl

import crowdtally
from benchmarks.common import DATA
from benchmarks.tables import show
from crowdtally import notices
from crowdtally.formats.labels import read_labels
from tests.ticks.crowds import crowd

SIMULATED = {
    "30 items": {"items": 30, "workers": 6},
    "400 items": {"items": 400},
    "a third guess": {"items": 400, "guessers": 4},
    "25 choices": {"items": 400, "choices": 25, "workers": 100},
}
SEEDS = 5


def scores(name, labels, truth):
    """`auto` is the default for other questions, with the choices as unrelated questions."""
    by_choice = read_labels(labels, crowdtally.TableOptions(multiple=True))
    row = {"set": name}
    for model in "majority", "dawid-skene", "auto", "ticks":
        result = crowdtally.aggregate_labels(by_choice, model=model, multiple=model == "ticks")
        row[model] = crowdtally.score_labels(result.items, truth).overall.f
    return row


def cost(items, choices):
    labels = crowd(items, choices, workers=200).labels
    start = time.process_time()
    result = crowdtally.aggregate_labels(labels, multiple=True)
    return {
        "choices": choices,
        "readings times choices": result.summary["counts"]["labels"],
        "CPU seconds": round(time.process_time() - start, 1),
        "peak MB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main():
    with notices.collecting(quiet=True):
        if folders := sorted(DATA.glob("ticks/*/")):
            public = pl.DataFrame(
                scores(f.name, f / "labels.csv", f / "truth.csv") for f in folders
            )
            show("Micro F", public.vstack(public.mean().fill_null("mean")))
        simulated = pl.DataFrame(
            scores(name, *crowd(**settings, seed=seed)[:2])
            for name, settings in SIMULATED.items()
            for seed in range(SEEDS)
        )
        show("Micro F, simulated", simulated.group_by("set", maintain_order=True).mean())
        show("Cost", pl.DataFrame(cost(5000, choices) for choices in (10, 50, 200)))


if __name__ == "__main__":
    main()
