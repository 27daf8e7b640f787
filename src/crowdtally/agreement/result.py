"""Measured agreement, as a caller gets it."""

from typing import Any

import polars as pl

from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.reports.notebook import Preview, previewed

_ALPHA = dict.fromkeys(("alpha", "low", "high"), pl.Float64)
_OF_ANSWERS = {"fleiss_kappa": pl.Float64, "exact_agreement": pl.Float64, "labels": pl.Int64}
_OF_SPANS = dict.fromkeys(("pairwise_f", "f_low", "f_high"), pl.Float64)


@previewed
class AgreementResult:
    """How far workers agree. Its tables are the same kind of frame as the input, or else Polars.

    Attributes:
        alpha, low, high: Krippendorff's alpha and its 95% interval. Each is None if undefined.
        summary: Every figure as plain data, as `--json` prints it.
    """

    def __init__(self, summary: dict[str, Any], pairs: pl.DataFrame, original: object) -> None:
        self.summary, self._pairs, self._blank = summary, pairs, blank_like(original)
        self.alpha: float | None = summary["alpha"]
        self.low: float | None = summary["low"]
        self.high: float | None = summary["high"]

    @property
    def questions(self) -> Frame:
        """A row for each question, or each label of spans, where there are several."""
        if "span_labels" in self.summary:
            return self._table("label", "span_labels")
        return self._table("question", "questions")

    @property
    def groups(self) -> Frame:
        """A row for each group, whose workers are compared with each other."""
        return self._table("group", "groups")

    @property
    def pairs(self) -> Frame:
        """A row for each two workers who share enough items: Cohen's kappa, or F for spans."""
        return like(self._pairs, self._blank)

    def _table(self, name: str, key: str) -> Frame:
        own = _OF_SPANS if "span_labels" in self.summary else _OF_ANSWERS
        schema = {name: pl.String, **_ALPHA, **own, "items": pl.Int64}
        rows = [[row[column] for column in schema] for row in self.summary[key]]
        return like(pl.DataFrame(rows, schema, orient="row"), self._blank)

    def _preview(self) -> Preview:
        summary, figures = self.summary, ("alpha", "low", "high", "items")
        rows = [["overall", *(summary[figure] for figure in figures)]]
        for name, key in ("question", "questions"), ("label", "span_labels"), ("group", "groups"):
            for row in summary.get(key, ()):
                rows.append([f"{name} {row[name]}", *(row[figure] for figure in figures)])
        title = f"Krippendorff's alpha, {summary['level']}"
        if summary["undefined"]:
            title += f", is undefined: {summary['undefined']}"
        return Preview(title, rows, ("", *figures), rest=".summary")
