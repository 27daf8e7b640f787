"""What `next`, `replay` and `score` do with ratings."""

from pathlib import Path

import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import advise
from crowdtally.errors import InputError
from crowdtally.formats.items import read_items
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.notices import warn
from crowdtally.ratings.aggregate import read_table
from crowdtally.ratings.estimates import item_table
from crowdtally.ratings.merged import read_merged, scales_beside
from crowdtally.ratings.model.fitting import fit
from crowdtally.ratings.policy import reading_values
from crowdtally.ratings.reading import read_trusted, worded_scale, words_of
from crowdtally.ratings.replay import RatingRecording
from crowdtally.ratings.scoring import mean_score, score_rows, true_ratings
from crowdtally.ratings.table import for_questions
from crowdtally.task import Scorecard

record = RatingRecording


def next_readings(
    ratings: Path,
    policy: Policy,
    *,
    items: Path | None = None,
    groups: Path | None = None,
    gold: Path | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Fit the ratings so far, and put each item that is not gold to the policy."""
    fitted = fit(read_table(ratings, None, gold, groups, options))
    policy.check_groups(fitted.table.groups)
    rated = item_table(fitted)
    undecided = set(rated.filter(~pl.col("gold"))["item"])
    if items is not None:
        undecided |= set(read_items(items, options, companion=True)["item"]) - set(rated["item"])
    return advise(reading_values(fitted), policy, sorted(undecided))


def score(found: Path, truth: Path, seed: int, *, options: TableOptions) -> Scorecard:
    """Score ratings, over everything and by question. Nothing here is drawn by `seed`."""
    merged, scales = read_merged(found, "ratings", options), scales_beside(found)
    trusted = read_trusted(truth, "truth", options, words_of(scales))
    scores, missing, gold = {}, 0, 0
    for name, part in for_questions(trusted, list(merged)).items():
        true = true_ratings(part, scales.get(name) or worded_scale(part))
        rows = merged[name].join(true, "item")
        missing += true.height - rows.height
        gold += int(rows["gold"].sum()) if "gold" in rows else 0
        if rows.height:
            scores[name] = score_rows(rows)
    if not scores:
        raise InputError("None of these items has a rating.", "Check their ids.", source=truth)
    if missing:
        warn(f"Items that have no rating were left out: {missing:,}.", truth)
    if gold:
        warn(f"Items that the merge was given as gold flatter the scores: {gold:,}.", truth)
    overall, several = mean_score(list(scores.values())), len(scores) > 1
    lines = [
        (name, f"{s.items:,}", s.spearman, s.pearson, s.mean_absolute_error, s.bias, s.coverage)
        for name, s in (*(scores.items() if several else ()), ("All", overall))
    ]
    header = (
        "Question" if several else "",
        "Items",
        "Spearman",
        "Pearson",
        "Error",
        "Bias",
        "Covered",
    )
    named = {name: each._asdict() for name, each in scores.items() if name}
    note = "Error is the mean distance from the truth, and Covered the share inside the intervals."
    return Scorecard(
        overall._asdict() | {"missing": missing, "questions": named}, {header: lines}, note
    )
