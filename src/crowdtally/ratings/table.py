"""The validated table of who gave which rating to which item."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.codes import Codes, compact, encode, locate
from crowdtally.data.model_limits import check_question_count
from crowdtally.errors import InputError
from crowdtally.formats.tables.table import Table, first
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.notices import warn
from crowdtally.ratings.reading import by_question, numbers, worded_scale
from crowdtally.ratings.scale import Scale, spelled
from crowdtally.ratings.strays import check_strays

EVERY_QUESTION = ""
"""The name under which a scale holds for the questions that have none of their own."""


class QuestionRatings(NamedTuple):
    """The ratings for one question, in order of item, worker and value.

    Attributes:
        items: The ids of those that were rated.
        raters: Where each worker who answered it is in the table's `workers`.
        item, rater, value: (ratings,), with places in `items` and in `raters`.
        gold: (items,), NaN where there is none.
    """

    name: str
    scale: Scale
    items: pl.Series
    raters: Ints
    item: Codes
    rater: Codes
    value: Floats
    gold: Floats

    @property
    def where(self) -> str:
        """The words that place a message on this question, if it has a name."""
        return f" on {self.name!r}" if self.name else ""


@dataclass(frozen=True)
class RatingTable:
    """Ratings with their ids turned into codes.

    Attributes:
        groups: Their names. Workers who were given none are in one whose name is empty.
        worker_groups: (workers,), each one's place in `groups`.
        empty: How many rows had no rating.
        whole_ids: The columns of ids that came as integers, to give back as such.
        members: The table of groups as it was read, which may name models and give prices.
    """

    workers: pl.Series
    groups: list[str]
    worker_groups: Codes
    questions: list[QuestionRatings]
    empty: int
    whole_ids: Mapping[str, pl.DataType]
    members: pl.DataFrame | None = None


def build_table(
    ratings: Table, scales: Mapping[str, Scale], gold: Table | None, groups: pl.DataFrame | None
) -> RatingTable:
    """Check ratings and gold against their scales, or find the scales from them."""
    empty = ratings.frame["label"].null_count()
    ratings = ratings.filter(ratings.frame["label"].is_not_null())
    if ratings.frame.is_empty():
        raise ratings.error("There are no ratings here.", "Add a row for each rating.")
    if empty:
        warn(f"Rows with no rating were left out: {empty:,}.")
    workers = encode(ratings.frame["worker"])
    coded = ratings.frame.with_columns(worker=workers.codes)
    if "question" in coded.columns:
        check_question_count(coded["question"].unique().cast(pl.String).sort(), ratings.source)
    parts = by_question(Table(coded, ratings.source, ratings.lines))
    scales = {_as_asked(name, parts): scale for name, scale in scales.items()}
    for name in sorted(scales.keys() - {EVERY_QUESTION, *parts}):
        warn(f"There is a scale for {name!r}, but nobody answered a question of that name.")
    trusted = {} if gold is None else for_questions(gold, list(parts))
    questions = [
        _question(name, part, scales.get(name, scales.get(EVERY_QUESTION)), trusted.get(name))
        for name, part in parts.items()
    ]
    whole = {n: kind for n, kind in ratings.frame.drop("label").schema.items() if kind.is_integer()}
    memberships = _memberships(groups, workers.names)
    return RatingTable(workers.names, *memberships, questions, empty, whole, groups)


def for_questions(trusted: Table, names: Sequence[str]) -> dict[str, Table]:
    """Share out trusted ratings among the questions that they are for."""
    if "question" in trusted.frame.columns:
        given = trusted.frame["question"].cast(pl.String)
        asked = given.replace({name: _as_asked(name, names) for name in given.unique()})
        trusted = replace(trusted, frame=trusted.frame.with_columns(asked))
    parts = by_question(trusted) if trusted.frame.height else {}
    if len(parts) == len(names) == 1 and "" in (*parts, *names):
        return {names[0]: next(iter(parts.values()))}
    if "" in parts:
        problem = "The ratings have several questions, and this does not say which it answers."
        raise trusted.error(problem, "Add a question column.")
    if strays := [name for name in parts if name not in names]:
        warn(f"Ratings for other questions were left out, such as {strays[0]!r}.", trusted.source)
    return {name: part for name, part in parts.items() if name in names}


def one_each(trusted: Table, values: Floats) -> pl.DataFrame:
    """The `item` and `value` of one question's trusted ratings, each item once."""
    rows = trusted.frame.select("item", value=values)
    if (
        differs := rows.select(pl.first("value").over("item") != pl.col("value")).to_series()
    ).any():
        problem = f"Item {rows['item'][first(differs)]!r} has two different ratings."
        remedy = "Keep one, or merge them first with `crowdtally aggregate ratings`."
        raise trusted.error(problem, remedy, first(differs))
    return rows.unique(maintain_order=True)


def _as_asked(name: str, asked: Collection[str]) -> str:
    """A question's name as the ratings spell it, whatever its letter case."""
    alike = (other for other in asked if class_key(other) == class_key(name))
    return name if name in asked else next(alike, name)


def _question(name: str, part: Table, stated: Scale | None, gold: Table | None) -> QuestionRatings:
    stated = stated or worded_scale(part)
    values = numbers(part, stated, on_steps=True)
    if not stated:
        check_strays(part, values)
    items, workers = encode(part.frame["item"]), part.frame["worker"].to_numpy()
    raters, rater = compact(workers, int(workers.max()) + 1)
    known = np.full(len(items.names), np.nan)
    if gold is not None:
        rows = one_each(gold, numbers(gold, stated))
        places = locate(rows["item"], items.names)
        known[places[places >= 0]] = rows["value"].to_numpy()[places >= 0]
        if len(strays := rows["item"].filter(places < 0).sort()):
            warn(
                f"Gold for items that nobody rated was left out: {len(strays):,}, "
                f"such as {strays[0]!r}."
            )
    scale = stated if stated and stated.steps else _scale_of(np.unique(values), stated, known, gold)
    ordered = pl.DataFrame({"item": items.codes, "rater": rater, "value": values}).sort(pl.all())
    item, rater, value = (column.to_numpy(writable=True) for column in ordered)
    return QuestionRatings(name, scale, items.names, raters, item, rater, value, known)


def _scale_of(used: Floats, ends: Scale | None, known: Floats, gold: Table | None) -> Scale:
    """Without stated ends, the scale reaches as far as the ratings and the gold do."""
    if ends:
        return Scale.spanning(used, ends.low, ends.high)
    low, high = float(used[0]), float(used[-1])
    reach = np.append(known[~np.isnan(known)], [low, high])
    if gold is not None and len(used) > 2 and np.ptp(reach) > 2 * (high - low):
        raise InputError(
            f"The ratings run from {spelled(low)} to {spelled(high)}, but with the gold from "
            f"{spelled(reach.min())} to {spelled(reach.max())}.",
            "Put the gold on the workers' scale, or give that scale's ends with --scale.",
            source=gold.source,
        )
    if Scale.spanning(used, low, high).steps and not (used % 1).any():
        reach = np.append(np.floor(reach), np.ceil(reach))
    return Scale.spanning(used, float(reach.min()), float(reach.max()))


def _memberships(groups: pl.DataFrame | None, workers: pl.Series) -> tuple[list[str], Codes]:
    if groups is None:
        return [""], np.zeros(len(workers), np.int32)
    member = workers.replace_strict(
        groups["worker"], groups["group"], default="", return_dtype=pl.String
    )
    if len(lost := workers.filter(~workers.is_in(groups["worker"].implode()))):
        warn(
            f"Workers with no group form a group of their own: {len(lost):,}, such as {lost[0]!r}."
        )
    coded = encode(member)
    return coded.names.to_list(), coded.codes
