"""Simulated merged results, right and wrong, and an expert who knows the truth."""

import numpy as np
import polars as pl


def merged(chance, truth):
    """A two-class result with these probabilities, and its truth."""
    ids = pl.Series("item", np.arange(len(chance))).cast(pl.String).str.zfill(4)
    items = pl.DataFrame(
        {"label": (chance > 0.5) * 1, "probability": np.maximum(chance, 1 - chance), "p_1": chance}
    )
    return (
        items.insert_column(0, ids).cast({"label": pl.String}),
        pl.DataFrame([ids, pl.Series("label", truth * 1).cast(pl.String)]),
    )


def world(kind, items=1500):
    """A model that is `sound`, `blind` to some positives, `inverted`, or `useless`."""
    random = np.random.default_rng(1)
    chance = 1 / (1 + np.exp(-random.normal(-4, 4, items)))
    truth = random.random(items) < chance
    if kind == "blind":
        truth[random.choice(np.argsort(chance)[: items // 4], truth.sum() // 8, False)] = True
    return merged(
        {"inverted": 1 - chance, "useless": random.permutation(chance)}.get(kind, chance), truth
    )


def answered(truth, wanted):
    keys = [name for name in ("item", "question", "doc") if name in wanted.columns]
    return truth.join(wanted, on=keys, how="semi")


def by_measure(estimates):
    return {row["measure"]: row for row in estimates.to_dicts()}


def fill(path, truth, rows=None):
    """Type the true labels into a sheet, or into its first rows."""
    sheet = pl.read_csv(path, infer_schema=False)
    labels = sheet["item"].replace_strict(
        truth["item"].cast(pl.String), truth["label"].cast(pl.String)
    )
    sheet = sheet.with_columns(
        label=pl.when(pl.int_range(pl.len()) < (rows or len(sheet))).then(labels)
    )
    sheet.write_csv(path)
    return sheet
