"""Drawing pairs for an expert to compare, and how often the ranking orders them likewise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy.special import ndtr

from crowdtally.audit import sampling
from crowdtally.audit.base import Audit, Measure
from crowdtally.audit.labels.audit import LEAST_ERROR
from crowdtally.audit.results import has_columns, items_file
from crowdtally.audit.sheets import LONGEST_CELL, Answers, each_of, open_sheet
from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.data.items import Conclusion, Known
from crowdtally.errors import InputError
from crowdtally.files import is_path
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import VERSUS, table_of
from crowdtally.formats.tables.pair_rows import is_answered, outcomes_of, sides_of, with_winners
from crowdtally.maths.metrics import wilson_interval
from crowdtally.maths.stratified import Stratum
from crowdtally.pairs.aggregate import PairResult
from crowdtally.pairs.intervals import Z
from crowdtally.pairs.table import PAIR_NAMES
from crowdtally.pairs.task import PairTask
from crowdtally.pairs.task.entries import OUTCOMES

MOST_PAIRS = 200_000
"""A ranking with more pairs than this is stood for by so many, drawn at random."""

_WRONG, _RIGHT, _TIED = (0.0, 1.0), (1.0, 1.0), (0.0, 0.0)


class MergedPairs(NamedTuple):
    """Each pair's `item`, `left`, `right`, the outcome that is `said`, and its `probability`."""

    rows: pl.DataFrame
    blank: Frame = None


@dataclass(kw_only=True, eq=False, repr=False)
class PairAudit(Audit):
    """An audit of a ranking, or of a campaign's answers to the pairs that it asked about."""

    kind = "pairs"
    table_name = "items.csv"
    unit = "pair"
    keys = ("item",)
    instructions = "In each row, type left, right or tie under `label`, for the better item."
    what_is_right = "A pair that the expert calls a tie counts neither way."

    expected: float

    @staticmethod
    def recognises(results: Any) -> bool:
        return has_columns(results, PairTask.merged_columns)

    @staticmethod
    def read(results: Any, positive: Any) -> MergedPairs:
        if positive is not None:
            raise InputError("A ranking has no positive class.", "Leave out --positive.")
        given = results.items if isinstance(results, PairResult) else results
        table = table_of(items_file(given) if is_path(given) else given, "results", DETECT)
        numbers = (table.plain_numbers(table.text(c)) for c in ("score", "low", "high"))
        items = pl.DataFrame([table.ids("item").cast(pl.String), *numbers]).sort("item")
        items = items.with_columns(pl.exclude("item").cast(pl.Float64, strict=False))
        if items.height < 2 or any(column.has_nulls() for column in items):
            problem = "This is not a ranking of two items or more, each with its score."
            raise table.error(problem, "Give what `crowdtally aggregate pairs` wrote.")
        left, right = (items[ends] for ends in _pairs_among(items.height))
        gaps = (left["score"] - right["score"]).to_numpy()
        spreads = np.hypot(*((side["high"] - side["low"]).to_numpy() for side in (left, right)))
        rows = pl.DataFrame({"left": left["item"], "right": right["item"]}).with_columns(
            item=PAIR_NAMES,
            said=np.where(gaps < 0, -1, 1),
            probability=ndtr(2 * Z * abs(gaps) / np.maximum(spreads, 1e-9)),
        )
        return MergedPairs(rows, blank_like(given))

    @staticmethod
    def read_stored(task: Any, merged: Mapping[str, Conclusion], known: Known) -> MergedPairs:
        rows = [
            (name, OUTCOMES[found.answer["better"]], min(found.probabilities, default=1.0))
            for name, found in sorted(merged.items())
        ]
        table = pl.DataFrame(rows, ["item", "said", "probability"], orient="row")
        return MergedPairs(table.with_columns(left=pl.lit("first"), right=pl.lit("second")))

    def checked_stored(self, answers: Known) -> pl.DataFrame:
        checked = self.drawn.filter(pl.col("item").is_in(list(answers)))
        given = [OUTCOMES[answers[item]["better"]] for item in checked["item"]]
        return checked.with_columns(answer=pl.Series(given, dtype=pl.Int8))

    @classmethod
    def _draw(cls, merged: MergedPairs, size: int, seed: int, first_size: int) -> Self:
        error = (1 - pl.col("probability")).clip(LEAST_ERROR)
        rows = merged.rows.with_columns(
            sampling.lots(merged.rows.height, seed, "pairs"),
            doubt=1 - pl.col("probability"),
            spread=(error * (1 - error)).sqrt(),
            group=0,
        )
        rows = sampling.with_strata(rows, size, first_size)
        drawn = sampling.shuffled(rows.filter("drawn"))
        return cls(
            sample=like(drawn["item", "left", "right"], merged.blank),
            drawn=drawn["item", "left", "right", "stratum", "said", "probability"],
            strata=rows.group_by("stratum").len("size").sort("stratum"),
            expected=float(rows["probability"].to_numpy().mean()),
        )

    def shown(self, rows: pl.DataFrame) -> pl.Series:
        return pl.concat(rows["left", "right"]).unique(maintain_order=True)

    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        sheet = rows.select("item", "left", "right", label=pl.lit(None, pl.String))
        if texts is None:
            return sheet
        for side in "left", "right":
            cells = pl.exclude("item").str.head(LONGEST_CELL).name.prefix(f"{side}_")
            theirs = texts.select(pl.col("item").alias(side), cells)
            sheet = sheet.join(theirs, side, "left", maintain_order="left")
        return sheet

    def _match(self, answers: Answers, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
        given = pl.concat(self._read(each, options) for each in each_of(answers)).unique(
            maintain_order=True
        )
        if len(twice := given.filter(pl.col("item").is_duplicated())):
            problem = f"The pair {twice['item'][0]!r} has two different answers."
            raise InputError(problem, "Keep the right one.")
        strays = given.join(self.drawn, "item", "anti", maintain_order="left")["item"].to_list()
        return self.drawn.join(given, "item", maintain_order="left"), strays

    def _read(self, answers: Any, options: TableOptions) -> pl.DataFrame:
        """In a sheet, an empty label is no answer. In a table like gold, it is a tie."""
        table = open_sheet(answers, options)
        if "ref" in table.frame.columns:
            # A spreadsheet may have turned ids into numbers or dates, but not the name of the pair.
            names = table.text("ref").str.strip_prefix("id ")
            sides = names.to_frame("item").join(self.drawn, "item", "left", maintain_order="left")
            whole = (sides[side].fill_null(table.text(side)) for side in ("left", "right"))
            table = replace(table, frame=table.frame.with_columns(whole))
        if {"ref", "row", "item"} & {*table.frame.columns}:
            table = table.filter(is_answered(table))
        if table.frame.is_empty():
            return pl.DataFrame(schema={"item": pl.String, "answer": pl.Int8})
        rows = pl.DataFrame([*sides_of(table), outcomes_of(table)])
        turned = pl.concat_str("right", "left", separator=VERSUS)
        is_turned = pl.when(turned.is_in(self.drawn["item"].implode()))
        return rows.select(
            item=is_turned.then(turned).otherwise(PAIR_NAMES),
            answer=is_turned.then(-pl.col("outcome")).otherwise("outcome"),
        )

    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        return with_winners(checked.sort("item").select("left", "right", outcome="answer"))

    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        decided = checked.filter(pl.col("answer") != 0).sort("stratum")
        groups = decided.group_by("stratum", maintain_order=True).agg(
            stated=pl.mean("probability"),
            right=pl.col("said").eq(pl.col("answer")).mean(),
            n=pl.len(),
        )
        low, high = wilson_interval(groups["right"].to_numpy(), groups["n"].to_numpy(), 1.96)
        return groups.select("stated", "right", low=low, high=high)

    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]:
        outcomes = np.array([_WRONG, _RIGHT, _TIED])
        strata = []
        for stratum, size in self.strata.rows():
            said, true = checked.filter(stratum=stratum)["said", "answer"].to_numpy().T
            right, tied = ((said == true) & (true != 0)).sum(), (true == 0).sum()
            found = np.array([len(true) - right - tied, right, tied], float)
            seen = found > 0
            strata.append(Stratum(size, outcomes[seen], found[seen], outcomes[:2], outcomes[1]))
        yield Measure("", "accuracy", strata, expected=self.expected)


def _pairs_among(count: int) -> np.ndarray:
    """(2, pairs), each pair in a random order, so that a side tells the expert nothing."""
    random, total = np.random.default_rng(count), count * (count - 1) // 2
    numbers = np.sort(random.choice(total, min(total, MOST_PAIRS), replace=False))
    later = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
    return random.permuted(np.array([numbers - later * (later - 1) // 2, later]), axis=0)
