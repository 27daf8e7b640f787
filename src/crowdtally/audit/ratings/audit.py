"""Drawing ratings to check, and the measures that the expert's own ratings give."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from crowdtally.audit import sampling
from crowdtally.audit.base import Audit, Measure
from crowdtally.audit.labels.sheets import KEYS, label_sheet
from crowdtally.audit.ratings.merged import MergedRatings, read_result, read_stored, recognises
from crowdtally.audit.sheets import Answers, each_of, open_sheet, sheet_ids
from crowdtally.data.frames import like
from crowdtally.data.items import Known
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions
from crowdtally.formats.tables.label_rows import label_column, question_column
from crowdtally.formats.tables.table import Table
from crowdtally.maths.arrays import Floats
from crowdtally.maths.stratified import Stratum
from crowdtally.ratings.reading import numbers, without_gaps
from crowdtally.ratings.scale import Scale, spelled
from crowdtally.ratings.table import for_questions, one_each

_LEAST_DOUBT = 0.2
"""The draw adds this share of the scale to every interval, for what the model cannot see."""
_ANSWERS = {"question": pl.String, "item": pl.String, "answer": pl.Float64}


@dataclass(kw_only=True, eq=False, repr=False)
class RatingAudit(Audit):
    """An audit of ratings. `strata` has the `size`, `mean`, `least` and `most` of each."""

    kind = "ratings"
    table_name = "items.csv"
    unit = "item"
    keys = tuple(KEYS)
    instructions = "In each row, type your own rating under `label`."
    what_is_right = (
        "A merged rating counts as accurate if it is within a fifth of the scale of the checked "
        "one, or half a step if that is more. Bias is by how much the merged ratings are higher."
    )

    scales: dict[str, dict[str, Any]]

    recognises = staticmethod(recognises)
    read = staticmethod(read_result)
    read_stored = staticmethod(read_stored)

    @classmethod
    def _draw(cls, merged: MergedRatings, size: int, seed: int, first_size: int) -> Self:
        """Share `size` checks among the questions, and draw each one's."""
        widths = pl.col("question").replace_strict(
            {q: s.width or 1.0 for q, s in merged.scales.items()}
        )
        doubt = ((pl.col("high") - pl.col("low")) / widths).round(6)
        rows = merged.rows.with_columns(
            sampling.lots(
                merged.rows.height, seed, ["audit", merged.rows["gold"].arg_true().to_list()]
            ),
            doubt=doubt,
            spread=doubt + _LEAST_DOUBT,
            group=0,
        )
        rows = sampling.with_strata_by("question", rows, size, first_size)
        drawn = sampling.shuffled(rows.filter("drawn"))
        strata = rows.group_by("question", "stratum").agg(
            size=pl.len(),
            mean=pl.mean("rating").round(8),
            least=pl.min("rating"),
            most=pl.max("rating"),
        )
        sample = drawn.select(pl.col("item").cast(merged.ids), *["question"] * any(merged.scales))
        return cls(
            sample=like(sample, merged.blank),
            drawn=drawn.select("item", "question", "stratum", "rating"),
            strata=strata.sort("question", "stratum"),
            scales={name: asdict(scale) for name, scale in merged.scales.items()},
        )

    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        scales = {name: self._scale(name) for name in self.scales}
        return label_sheet(
            rows,
            {
                q: s.words or [f"A number from {spelled(s.low)} to {spelled(s.high)}"]
                for q, s in scales.items()
            },
            texts,
        )

    def _match(self, answers: Answers, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
        tables = [open_sheet(given, options) for given in each_of(answers)]
        parts = [part for table in tables if table.frame.height for part in self._answers(table)]
        given = pl.concat([pl.DataFrame(schema=_ANSWERS), *parts]).unique(maintain_order=True)
        if len(twice := given.filter(pl.struct(KEYS).is_duplicated())):
            problem = f"Item {twice['item'][0]!r} has different ratings in two of the sheets."
            raise InputError(problem, "Keep the right one.")
        strays = given.join(self.drawn, on=KEYS, how="anti", maintain_order="left")["item"]
        return self.drawn.join(given, on=KEYS, maintain_order="left"), strays.to_list()

    def _answers(self, table: Table) -> Iterator[pl.DataFrame]:
        table = without_gaps(
            table, [word for each in self.scales.values() for word in each["words"]]
        )
        table = table.filter(label_column(table).is_not_null())
        if table.frame.is_empty():
            return
        rows = pl.DataFrame([sheet_ids(table), label_column(table), *question_column(table)])
        for name, part in for_questions(replace(table, frame=rows), list(self.scales)).items():
            # Ends that were only found from the ratings may fall a little short of the real ones.
            scale = self._scale(name)
            slack = 0 if scale.steps else scale.width / 2
            values = numbers(part, scale, slack=slack)
            yield one_each(part, values).select(question=pl.lit(name), item="item", answer="value")

    def checked_stored(self, answers: Known) -> pl.DataFrame:
        checked = self.drawn.filter(pl.col("item").is_in(list(answers)))
        given = [answers[item].get(question) for question, item in checked[KEYS].rows()]
        values = [
            self._scale(question).number_of(each) if isinstance(each, str) else each
            for question, each in zip(checked["question"], given, strict=True)
        ]
        return checked.with_columns(answer=pl.Series(values, dtype=pl.Float64)).drop_nulls("answer")

    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        rows, scales = checked.sort(KEYS), {name: self._scale(name) for name in self.scales}
        labels = [
            scales[question].written(each) for question, each in rows["question", "answer"].rows()
        ]
        return rows.select("item", *["question"] * any(self.scales), label=pl.Series(labels))

    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        """A rating has no probability of being right, so there is nothing to plot."""
        return pl.DataFrame(schema={"stated": pl.Float64, "right": pl.Float64})

    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]:
        """Each is a mean of something that follows from a rating's error."""
        for question in self.scales:
            scale, strata = self._scale(question), self.strata.filter(question=question).to_dicts()
            seen = checked.filter(question=question).with_columns(
                error=pl.col("rating") - pl.col("answer")
            )
            found: dict[str, list[Stratum]] = {}
            for row in strata:
                errors = seen.filter(stratum=row["stratum"])["error"].to_numpy()
                # At worst, all the unchecked items belong at one end of the scale.
                worst = np.append(errors, [row["mean"] - scale.high, row["mean"] - scale.low])
                furthest = max(scale.high - row["least"], row["most"] - scale.low, *np.abs(errors))
                under, over = worst.min(), worst.max()
                outcomes = {
                    "mean_rating": (
                        row["mean"] - errors,
                        row["mean"] - over,
                        row["mean"] - under,
                        row["mean"],
                    ),
                    "bias": (errors, under, over, 0),
                    "mean_error": (np.abs(errors), 0, furthest, 0),
                    "accuracy": (np.abs(errors) <= scale.tolerance + 1e-9, 0, 1, 1),
                }
                for name, each in outcomes.items():
                    found.setdefault(name, []).append(_stratum(row, *each))
            mean = float(
                np.average([r["mean"] for r in strata], weights=[r["size"] for r in strata])
            )
            for name, parts in found.items():
                yield Measure(
                    question, name, parts, expected=mean if name == "mean_rating" else None
                )

    def _scale(self, question: str) -> Scale:
        return Scale.of_record(self.scales[question])


def _stratum(
    row: dict[str, Any], values: Floats, least: float, most: float, claimed: float
) -> Stratum:
    """Gold is right as it stands, so all of its stratum has the `claimed` outcome."""
    values, counts = np.unique(np.round(values.astype(float), 8), return_counts=True)
    if row["stratum"] == sampling.KNOWN:
        values, counts = np.array([claimed]), np.array([row["size"]])
    outcomes = np.column_stack([values, np.ones(len(values))])
    extremes = np.array([[least, 1], [most, 1]], float)
    return Stratum(row["size"], outcomes, counts.astype(float), extremes, np.array([claimed, 1.0]))
