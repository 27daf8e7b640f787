"""What `next`, `replay` and `score` do with comparisons."""

from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import REASONS, Reason, worth_of
from crowdtally.errors import InputError
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_trusted, scores_in, table_of
from crowdtally.formats.tables.columns import name_key
from crowdtally.pairs.aggregate import aggregate_pairs
from crowdtally.pairs.policy import LARGEST_BATCH, Doubts
from crowdtally.pairs.replay import PairRecording
from crowdtally.pairs.scoring import score_ranking
from crowdtally.pairs.table import PAIR_NAMES, in_order
from crowdtally.task import Scorecard

record = PairRecording


def next_readings(
    pairs: Path,
    policy: Policy,
    *,
    groups: Path | None = None,
    gold: Path | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Fit the comparisons so far, and advise on the next batch: a pair for each item, at most."""
    result = aggregate_pairs(pairs, gold=gold, groups=groups, seed=policy.seed, options=options)
    table = result.table
    policy.check_groups(table.groups)
    asked = {(a, b): n for a, b, n in in_order(table.crowd).group_by("left", "right").len().rows()}
    full = {pair for pair, count in asked.items() if count >= policy.max_readings}
    best = Doubts.of(result).best_pairs(full | {*table.gold["left", "right"].rows()}, policy.seed)
    batch = dict(islice(best, min(len(table.items), LARGEST_BATCH)))
    ends, values = np.array(list(batch), int).reshape(-1, 2), np.array(list(batch.values()))
    worth = worth_of(policy, values, policy.price)
    turned = np.random.default_rng(policy.seed).permuted(ends, axis=1)
    sides = {side: table.items.gather(turned[:, n]) for n, side in enumerate(("left", "right"))}
    return pl.DataFrame(sides).select(
        PAIR_NAMES.alias("item"),
        readings=pl.Series([asked.get(pair, 0) for pair in batch], dtype=pl.Int64),
        wanted=worth > 1,
        priority=worth,
        group=pl.lit(""),
        value=values,
        price=policy.price,
        reason=REASONS[np.where(worth > 1, Reason.DOUBT, Reason.SETTLED)],
        left="left",
        right="right",
    )


def score(found: Path, truth: Path, seed: int, *, options: TableOptions) -> Scorecard:
    """Score a ranking against true scores or comparisons. Nothing here is drawn by `seed`."""
    table = table_of(found, "found", options, companion=True)
    column = next((name for name in table.frame.columns if name_key(name) == "score"), None)
    if column is None:
        remedy = "Give the items.csv that `crowdtally aggregate pairs` wrote."
        raise InputError("There is no `score` column here.", remedy, source=found)
    scores = score_ranking(scores_in(table, column), read_trusted(truth, "truth", options), truth)
    header = ("", "Scored", "Pairs in order", "Kendall's tau", "Spearman's rho")
    row = ("All", f"{scores.scored:,}", scores.accuracy, scores.tau, scores.rho)
    note = f"Rows of the truth whose items were not ranked: {scores.missing:,}."
    return Scorecard(scores._asdict(), {header: [row]}, note if scores.missing else "")
