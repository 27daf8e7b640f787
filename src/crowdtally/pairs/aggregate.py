"""Aggregating comparisons, from files or frames to a ranking that can be saved."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from crowdtally import __version__
from crowdtally.agreement.summary import agreement_summary
from crowdtally.comparison.merged import compare_models
from crowdtally.data.frames import Frame
from crowdtally.files import StrPath
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_groups
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_pairs, read_trusted
from crowdtally.formats.tables.item_rows import shown_columns
from crowdtally.maths.comparisons import LEFT, TIE
from crowdtally.notices import collecting, progress
from crowdtally.pairs.comparison import pair_crowd
from crowdtally.pairs.intervals import intervals
from crowdtally.pairs.model import fit_ranking
from crowdtally.pairs.table import PairTable, agreement_rows, build_table
from crowdtally.pairs.tables import item_table, warn_of_doubts, worker_table
from crowdtally.reports.notebook import Preview, previewed
from crowdtally.result import MergedResult

RESTS_ON = (
    "The 90% intervals are the model's own view, and cannot see a taste or a mistake that workers "
    "share. `crowdtally audit draw` checks the ranking on a sample."
)


def aggregate_pairs(
    pairs: StrPath | Frame,
    *,
    gold: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    items: StrPath | Frame | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> "PairResult":
    """Rank items from comparisons, as `crowdtally aggregate pairs` does. Nothing is written.

    Args:
        pairs: A file or frame with `worker`, `left`, `right` and `label`, which is the winner and
            is empty for a tie; or Chatbot Arena's `model_a`, `model_b` and `winner`.
        gold: Trusted comparisons: `left`, `right` and `label`. Or trusted scores: `item`, `label`.
        groups: `worker` and `group`, and perhaps `model` and `price`.
        items: `item`, with a title or text to show in the report and in audits.
        seed: Seeds the intervals of the ranks and of the agreement.
        options: How to read the files.
    """
    with collecting() as warnings:
        with progress("Reading"):
            table = build_table(
                read_pairs(pairs, options),
                None if gold is None else read_trusted(gold, "gold", options),
                None if groups is None else read_groups(groups, options),
            )
            shown = None if items is None else read_items(items, options, companion=True)
        texts = None if shown is None else shown_columns(shown)
        return PairResult(table, seed, warnings, (pairs, gold, groups, items), texts)


@previewed
class PairResult(MergedResult):
    """What `aggregate_pairs` found. Tables are the type of frame that it was given.

    Attributes:
        items: Each item's score and rank with 90% intervals, from the best down.
        workers: Each worker's reliability and leaning with 90% intervals, any flag, and their rank.
        summary: Counts, convergence, agreement and warnings, as plain data.
    """

    def __init__(
        self,
        table: PairTable,
        seed: int,
        warnings: list[str],
        given: Iterable[Any],
        texts: pl.DataFrame | None,
    ) -> None:
        with progress("Fitting"):
            ranking = fit_ranking(table.comparisons, len(table.items), table.group)
            bounds = intervals(ranking, seed)
        self.table, self.ranking, self.variances = table, ranking, bounds.variances
        items, workers = item_table(table, ranking, bounds), worker_table(table, ranking)
        warn_of_doubts(table, ranking, items)
        outcomes = table.crowd["outcome"]
        wins = outcomes.filter(outcomes != TIE)
        summary = {
            "crowdtally": __version__,
            "model": "bradley-terry",
            "settings": {"seed": seed},
            "counts": {
                "comparisons": len(outcomes),
                "ties": len(outcomes) - len(wins),
                "items": items.height,
                "workers": workers.height,
                "groups": int(table.groups.ne("").sum()),
                "gold": table.gold.height,
                "pieces": items["piece"].n_unique(),
            },
            "left_share": wins.eq(LEFT).mean() if table.has_sides else None,
            "convergence": {
                "converged": ranking.convergence.converged,
                "iterations": ranking.convergence.iterations,
            },
            "agreement": agreement_summary(
                agreement_rows(table), "ordinal", groups=workers["worker", "group"], seed=seed
            ),
            **compare_models(lambda: pair_crowd(table), table.members, seed),
            "rests_on": RESTS_ON,
            "warnings": warnings,
        }
        super().__init__(items, workers, summary, given, texts)

    def report(self) -> str:
        """Return the report as one page of HTML."""
        from crowdtally.pairs.report.page import render_pair_report  # Matplotlib is slow to load.

        return render_pair_report(self.item_table, self.worker_table, self.summary, self.texts)

    def _preview(self) -> Preview:
        counts, columns = self.summary["counts"], ("item", "score", "low", "high", "rank")
        title = f"PairResult: {counts['items']:,} items from {counts['comparisons']:,} comparisons"
        return Preview(title, self.item_table[columns].rows(), columns, rest=".items")
