"""Runs every compiled kernel, by way of the library. As a script, it prints those that compiled."""

import sys

import numpy as np
import polars as pl
from numba.core.dispatcher import Dispatcher

import crowdtally
from crowdtally import notices
from crowdtally.labels.policy import reading_values as label_values
from crowdtally.spans.policy import reading_values as span_values
from tests.released.files import INPUTS


def kernels():
    """The package's kernels that have been imported, by name."""
    modules = [each for name, each in sys.modules.items() if name.startswith("crowdtally.")]
    found = [k for module in modules for k in vars(module).values() if isinstance(k, Dispatcher)]
    return {f"{kernel.__module__}.{kernel.__name__}": kernel for kernel in found}


def use_kernels(odd=False):
    """With `odd`, the data have other sizes and types, and there is gold."""
    size, ids = (2, pl.String) if odd else (30, pl.UInt8)
    with notices.collecting(quiet=True):
        crowd = crowdtally.simulate_crowd(size, 4, 3, classes=26 if odd else 2)
        model = crowdtally.aggregate_labels(
            crowd.labels.cast(ids), gold=crowd.truth if odd else None
        )
        first = np.zeros(size, np.int64)
        label_values(model.model).gains(first, first, first + 3, 1)

        ratings = crowdtally.simulate_ratings(size, 4, 3, steps=None if odd else 5).labels
        crowdtally.aggregate_ratings(ratings.cast({"label": pl.Float32 if odd else pl.Int8}))
        pairs = crowdtally.simulate_pairs(size, 1 if odd else 4, 60, ties=0.2 * odd)
        crowdtally.aggregate_pairs(pairs[0])

        marks = pl.read_csv(INPUTS / "annotations.csv")
        marks = marks.filter(label="Disease").cast({"start": pl.UInt16}) if odd else marks
        gold = INPUTS / "span_gold.csv" if odd else None
        merged = crowdtally.aggregate_spans(marks, INPUTS / "documents.jsonl", gold=gold)
        span_values(merged.table, merged.model.consensus_).gains(first, first, first + 3, 1)
        tagger = crowdtally.Tagger(epochs=1).fit(merged.corpus)
        list(tagger.tag({"note": "gout" if odd else "Few had type 2 diabetes at birth."}))
        crowdtally.ask_concepts(
            INPUTS / "linked.txt",
            label="Disease",
            vocabulary=INPUTS / "vocabulary.csv",
            candidates=2 if odd else 5,
        )


if __name__ == "__main__":
    use_kernels()
    print(*(name for name, kernel in kernels().items() if kernel.stats.cache_misses))
