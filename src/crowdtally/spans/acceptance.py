"""How far workers just accept suggestions: readings with them, against those drawn to have none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from crowdtally.agreement.bootstrap import CONFIDENCE
from crowdtally.maths.arrays import Bools, Floats
from crowdtally.spans.agreement import agreement
from crowdtally.spans.inputs import SpansByDoc
from crowdtally.spans.reliance import Changes, Reliance, is_among
from crowdtally.spans.table import EXACT, SNAPPED, SpanTable

RESTS_ON = (
    "Each reading was drawn at random to have its suggestions or not, so a difference is their "
    "effect. Intervals allow for readings of one document being alike, and hold for these workers."
)

_Z = float(ndtri((1 + CONFIDENCE) / 2))
_MEANS = ("added", "seconds")
"""The measures that are means for a reading. The others are shares."""

_Measure = tuple[str, Floats, Floats]
"""A name, and what each reading adds to its numerator and its denominator."""


def acceptance_summary(
    table: SpanTable, consensus: pl.DataFrame, trusted: SpansByDoc
) -> dict[str, Any]:
    """Each measure `with` suggestions and `without`, and the `difference`, where they are known."""
    shown, withheld = table.suggested.shown, table.suggested.withheld
    measures = {}
    for name, count, total in _measures(table, consensus, trusted):
        aided, unaided = (
            next(iter(_ratios(table, count, total, arm, name not in _MEANS).to_dicts()), None)
            for arm in (shown, withheld)
        )
        if aided or unaided:
            difference = _difference(aided, unaided) if aided and unaided else None
            measures[name] = {"with": aided, "without": unaided, "difference": difference}
    reliance = Reliance.of_readings(table)
    return {
        "shown": int(shown.sum()),
        "withheld": int(withheld.sum()),
        "confidence": CONFIDENCE,
        "measures": measures,
        "reliance": {
            name: round(float(chances.sum() / max(shown.sum(), 1)), 6)
            for name, chances in reliance._asdict().items()
        },
        "pairwise_f_with": agreement(table.with_readings(shown)).pairwise_f,
        "rests_on": RESTS_ON,
    }


def acceptance_by_worker(table: SpanTable) -> pl.DataFrame:
    """The columns that suggestions add to the worker table, in its order."""
    shown, (suggested, marked, _) = table.suggested.shown, Changes.of(table)
    aided, unaided = (
        pl.DataFrame({"worker": np.arange(len(table.workers))}).join(
            _ratios(table, marked, suggested, arm, True, by_worker=True),
            "worker",
            how="left",
            maintain_order="left",
        )
        for arm in (shown, table.suggested.withheld)
    )
    n_aided = table.by_worker(shown).astype(np.int64)
    reliance = np.where(n_aided, Reliance.of_workers(table).overall.round(6), np.nan)
    return aided.select(
        n_aided=n_aided,
        n_suggested=pl.col("n").fill_null(0),
        accepted="value",
        accepted_low="low",
        accepted_high="high",
        marked_unaided=unaided["value"],
        reliance=pl.Series(reliance).fill_nan(None),
    )


def _measures(table: SpanTable, consensus: pl.DataFrame, trusted: SpansByDoc) -> Iterator[_Measure]:
    suggested, marked, added = Changes.of(table)
    each = np.ones(len(suggested))
    yield "marked", marked, suggested
    judged = np.array([doc in trusted for doc in table.docs])
    yield from _judged("trusted", table, _coded(table, trusted), EXACT, judged)
    chosen = consensus.filter("chosen")
    yield from _judged("merged", table, chosen, ["doc", *SNAPPED], np.ones_like(judged))
    made = np.bincount(table.marks.owner, minlength=len(each))
    yield "unchanged", each * ((marked == suggested) & (made == suggested)), each
    yield "added", added, each
    seconds = table.suggested.seconds
    yield "seconds", np.nan_to_num(seconds), each * ~np.isnan(seconds)


def _judged(
    name: str, table: SpanTable, right: pl.DataFrame, key: list[str], docs: Bools
) -> Iterator[_Measure]:
    """The wrong suggestions that were marked, and the right spans that were found without one."""
    spans, n, right = table.suggested.spans, len(table.reading_doc), right.unique(key)
    suggested = table.mark_frame(spans).with_columns(marked=is_among(spans, table.marks))
    marks = table.mark_frame().filter(~is_among(table.marks, spans))

    def count(rows: pl.DataFrame) -> Floats:
        return np.bincount(rows["owner"].to_numpy(), minlength=n) * 1.0 * docs[table.reading_doc]

    wrong = suggested.join(right, key, how="anti")
    yield f"wrong_marked_{name}", count(wrong.filter("marked")), count(wrong)
    to_find = np.bincount(right["doc"].to_numpy(), minlength=len(docs))[table.reading_doc]
    lacking = to_find - count(suggested) + count(wrong)
    yield f"missing_found_{name}", count(marks.join(right, key, how="semi")), lacking


def _coded(table: SpanTable, trusted: SpansByDoc) -> pl.DataFrame:
    codes = {label: code for code, label in enumerate(table.labels)}
    rows = [
        (number, span.start, span.end, codes.get(span.label, -1))
        for number, doc in enumerate(table.docs)
        for span in trusted.get(doc, ())
    ]
    return pl.DataFrame(rows, dict.fromkeys(EXACT, pl.Int64), orient="row")


def _ratios(
    table: SpanTable,
    count: Floats,
    total: Floats,
    readings: Bools,
    is_share: bool,
    *,
    by_worker: bool = False,
) -> pl.DataFrame:
    """A ratio's `value`, `low`, `high` and denominator `n`, with documents as clusters.

    A share has Wilson's interval, on as many independent cases as its variance is worth.
    """
    worker = table.reading_worker * by_worker
    columns = {"worker": worker, "doc": table.reading_doc, "count": count, "n": total}
    rows = pl.DataFrame(columns).filter(readings & (total > 0))
    by_doc = rows.group_by("worker", "doc", maintain_order=True).sum()
    ratio, docs = pl.sum("count") / pl.sum("n"), pl.len()
    spread = (pl.col("count") - ratio * pl.col("n")).pow(2).sum() * docs / (docs - 1)
    sums = by_doc.group_by("worker").agg(
        pl.sum("n"), value=ratio, variance=spread / pl.sum("n").pow(2), docs=docs
    )
    value, variance, n = pl.col("value"), pl.col("variance"), pl.col("n")
    centre, reach = value, _Z * variance.sqrt()
    if is_share:
        worth = (value * (1 - value) / variance).fill_nan(pl.col("docs"))
        pull = _Z**2 / pl.min_horizontal(worth, n)
        centre = (value + pull / 2) / (1 + pull)
        reach = (pull * value * (1 - value) + pull**2 / 4).sqrt() / (1 + pull)
    return sums.select(
        *["worker"] * by_worker,
        value.round(6),
        n.cast(pl.Int64),
        low=(centre - reach).clip(0).round(6).fill_nan(None),
        high=(centre + reach).round(6).fill_nan(None),
    )


def _difference(first: dict[str, Any], second: dict[str, Any]) -> dict[str, float | None]:
    """Newcombe's interval, which adds the two's distances to their ends in squares."""
    value = round(first["value"] - second["value"], 6)
    if first["low"] is None or second["low"] is None:
        return {"value": value, "low": None, "high": None}
    fall, rise = (
        float(np.hypot(first[ours] - first["value"], second[theirs] - second["value"]))
        for ours, theirs in (("low", "high"), ("high", "low"))
    )
    return {"value": value, "low": round(value - fall, 6), "high": round(value + rise, 6)}
