"""A comparison's figures as the rows of tables, for the terminal and for reports."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

PER = 1000
"""Costs are shown for this many items, since one reading by a model costs so little."""

_OUTCOMES = {True: "passes", False: "fails", None: "no verdict"}

Rows = list[dict[str, Any]]


def worker_rows(summary: Mapping[str, Any]) -> Rows:
    """Each worker's figures, from the one that agrees most with people, or with the truth."""
    rows = [{"worker": name} | figures for name, figures in summary["workers"].items()]
    return sorted(rows, key=lambda row: (-(row["agreement"] or 0), -(row["accuracy"] or 0)))


def shown_rows(summary: Mapping[str, Any]) -> tuple[Rows, Rows, Rows]:
    """The workers, baselines and questions, with outcomes, intervals and costs in words."""
    costs = [row["cost"] for row in (*summary["workers"].values(), *summary["baselines"])]
    places = 2 if PER * min(filter(None, costs), default=1) >= 0.1 else 4
    return (
        [_tested(_scored(row, places)) | {"name": row["worker"]} for row in worker_rows(summary)],
        [_scored(row, places) for row in summary["baselines"]],
        [_tested(row) for row in summary["questions"]],
    )


def _tested(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"test": _OUTCOMES[row["passes"]]}


def _scored(row: dict[str, Any], places: int) -> dict[str, Any]:
    return row | {
        "interval": _interval(row["low"], row["high"]),
        "accuracy_interval": _interval(row["accuracy_low"], row["accuracy_high"]),
        "true_items": row["true_items"] or None,
        "items": row["items"] or None,
        "batch_cost": None if row["cost"] is None else Decimal(f"{PER * row['cost']:.{places}f}"),
    }


def _interval(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{low:z.3f} to {high:z.3f}"
