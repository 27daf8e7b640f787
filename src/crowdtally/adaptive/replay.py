"""What a replay gives, for labels and for spans."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from crowdtally.errors import InputError
from crowdtally.files import StrPath, new_files
from crowdtally.formats.output import write_csv, write_json


@dataclass(frozen=True)
class Replay:
    """A finished table, collected again for a share of its cost.

    Attributes:
        tables: By name: `used`, the rows drawn in order, and `items` or `spans`, their consensus.
        curves: The method, cost and quality of each point. Cost is a share of the whole table's.
        summary: What was spent, why, and how good the result is.
        inputs: The files that were read, which `save` will not replace.
    """

    tables: Mapping[str, pl.DataFrame]
    curves: pl.DataFrame
    summary: dict[str, Any]
    inputs: tuple[StrPath, ...] = ()

    def save(self, folder: StrPath) -> None:
        """Write the tables, curves.csv, summary.json and report.html."""
        from crowdtally.adaptive.report import render_replay_report  # Matplotlib is slow to load.

        report = render_replay_report(self.curves, self.summary)
        with new_files(folder, inputs=self.inputs) as scratch:
            for name, table in {**self.tables, "curves": self.curves}.items():
                write_csv(table, scratch / f"{name}.csv")
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(report, encoding="utf-8")


def check_budget(budget: float) -> None:
    """Refuse a budget that is not a share of the whole table."""
    if not 0 < budget <= 1:
        raise InputError(
            f"A --budget of {budget:g} is not a share of the table's cost.",
            "Give a number above 0 and up to 1, such as 0.5 for half.",
        )
