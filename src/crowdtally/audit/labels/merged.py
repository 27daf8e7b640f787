"""A merged result of labels, as an audit needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import polars as pl

from crowdtally.audit.results import items_file, read_summary
from crowdtally.audit.sampling import lots
from crowdtally.data.classes import class_key, class_order, obvious_positive
from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.data.items import Conclusion, Known
from crowdtally.data.ticks import NONE_OF_THESE, TICKED, tick_questions
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.candidates import checked_candidates, has_candidates
from crowdtally.formats.labels import checked_gold, read_gold
from crowdtally.formats.options import DETECT
from crowdtally.formats.tables.opening import frame_table
from crowdtally.formats.tables.table import Table
from crowdtally.labels.classes import Positive
from crowdtally.labels.result import LabelResult
from crowdtally.labels.task import LabelTask
from crowdtally.notices import warn

Labels = StrPath | LabelResult | Frame


@dataclass(frozen=True)
class MergedLabels:
    """Each item's merged label.

    Attributes:
        rows: `item`, `question`, `label`, `probability`, `gold`, and `chance` of being positive,
            in order of question and item. `given` is the item's id in the type that it came in.
        classes: By question.
        positive: For the questions that have a positive class.
        blank: Stands for the type of frame that the caller gave.
        ticks: The questions that are choices to tick.
        candidates: Each item's own choices, if it has them, as `read_candidates` gives them. The
            only class that items then share is none of them.
    """

    rows: pl.DataFrame
    classes: dict[str, list[str]]
    positive: dict[str, str]
    blank: Frame
    ticks: Sequence[str] = ()
    candidates: pl.DataFrame | None = None

    def given_back(self, rows: pl.DataFrame) -> Frame:
        """Some of `rows` as the caller would name them, with nothing of the crowd's answer."""
        keys = [pl.col("given").alias("item"), *["question"] * any(self.classes)]
        return like(rows.select(keys), self.blank)

    def lots(self, purpose: str, seed: int) -> pl.Series:
        """A random number for each row.

        Gold may come from an earlier draw, so new gold brings new numbers: with the old ones,
        the items that were passed over then would be passed over again.
        """
        return lots(self.rows.height, seed, [purpose, self.rows["gold"].arg_true().to_list()])


def read_merged(results: Labels, positive: Positive | None) -> MergedLabels:
    """Read a result, its folder, its items.csv or its `items`."""
    summary: Mapping[str, Any] = {}
    if isinstance(results, LabelResult):
        results, summary = results.items, results.summary
    elif is_path(results):
        results = items_file(results)
        summary = read_summary(results.parent) if results.name == "items.csv" else {}
    source = source_of(results, "results")
    table = (
        read_gold(results)
        if is_path(results)
        else checked_gold(frame_table(results, "results", DETECT))
    )
    table = table.with_columns(
        given="item",
        question=pl.col("question").cast(pl.String) if "question" in table else pl.lit(""),
    )
    table = table.cast({"item": pl.String, "label": pl.String}).sort("question", "item")
    _check_rows(table, source)
    parts = {part["question"][0]: part for part in table.partition_by("question")}
    candidates = checked_candidates(Table(table, source)) if has_candidates(table.columns) else None
    classes = {
        name: _classes(part) if candidates is None else [NONE_OF_THESE]
        for name, part in parts.items()
    }
    stated = {each["question"]: each["positive"] for each in summary.get("questions", ())}
    positives = _positives(table, classes, positive, stated)
    rows = [_rows(part, classes[name], positives.get(name), source) for name, part in parts.items()]
    named = summary.get("ticks", ()) if summary else tick_questions(classes)
    ticks = [name for name in named if name in classes]
    return MergedLabels(pl.concat(rows), classes, positives, blank_like(results), ticks, candidates)


def read_stored(task: LabelTask, merged: Mapping[str, Conclusion], known: Known) -> MergedLabels:
    """Read a campaign's answers. Its settings name the classes."""
    rows = [
        (item, question, label, probability, False)
        for item, (answer, chances, _) in merged.items()
        for (question, label), probability in zip(
            answer.items(), chances or repeat(1.0), strict=False
        )
    ]
    rows += [(item, q, label, 1.0, True) for item in known for q, label in known[item].items()]
    schema = {"item": str, "question": str, "label": str, "probability": float, "gold": bool}
    table = pl.DataFrame(rows, schema, orient="row")
    answered = set(table["question"])
    parts = [(q, *part) for q in task.questions for part in q.parts.items() if part[0] in answered]
    classes = {name: list(choices) for _, name, choices in parts}
    ticks = [name for question, name, _ in parts if question.multiple]
    positive = {name: q.positive for q, name, _ in parts if q.positive} | dict.fromkeys(
        ticks, TICKED
    )
    table = table.filter(pl.col("question").is_in(list(classes)))
    return replace(of_table(table, classes, positive), ticks=ticks)


def of_table(
    table: pl.DataFrame, classes: dict[str, list[str]], positive: dict[str, str]
) -> MergedLabels:
    """Take a table that is like items.csv, and is sound, where the classes are not in doubt."""
    parts = table.with_columns(given="item").sort("question", "item").partition_by("question")
    named = {part["question"][0]: part for part in parts}
    rows = [_rows(part, classes[q], positive.get(q), "results") for q, part in named.items()]
    return MergedLabels(pl.concat(rows), classes, positive, blank_like(table))


def _check_rows(table: pl.DataFrame, source: StrPath) -> None:
    remedy = "Give the results of `crowdtally aggregate`."
    if table.is_empty() or table["label"].has_nulls():
        raise InputError("Not every item here has a merged label.", remedy, source=source)
    if len(repeats := table.filter(pl.struct("question", "item").is_duplicated())):
        problem = f"Item {repeats['item'][0]!r} has several labels, so these are not merged."
        raise InputError(problem, remedy, source=source)


def _classes(part: pl.DataFrame) -> list[str]:
    named = [c.name[2:] for c in part if c.name.startswith("p_") and c.null_count() < len(c)]
    spellings = {class_key(name): name for name in (*part["label"].unique().sort(), *named)}
    return sorted(spellings.values(), key=class_order)


def _positives(
    table: pl.DataFrame,
    classes: Mapping[str, Sequence[str]],
    asked: Positive | None,
    stated: Mapping[str, str | None],
) -> dict[str, str]:
    """The class that was asked for, or else the one that the merge took, or else a likely one."""
    named: dict[str, str] = {}
    for question, names in classes.items():
        wanted = asked.get(question) if isinstance(asked, Mapping) else asked
        spelled = {class_key(name): name for name in names}
        if wanted is not None and (name := spelled.get(class_key(str(wanted)))):
            named[question] = name
    if asked is not None and not named:
        known = sorted({name for names in classes.values() for name in names})
        choices = ", ".join(map(repr, known[:12]))
        raise InputError(f"There is no class {asked!r}.", f"Choose from {choices}.")
    for question, names in classes.items():
        if len(names) == 2 and question not in named:
            usual = stated.get(question) if stated.get(question) in names else None
            named[question] = usual or obvious_positive(names) or _rarer(table, question, names)
    return named


def _rarer(table: pl.DataFrame, question: str, names: Sequence[str]) -> str:
    name = min(names, key=lambda name: table.filter(question=question, label=name).height)
    warn(f"The rarer label, {name!r}, was taken as the positive class. `--positive` names another.")
    return name


def _rows(
    part: pl.DataFrame, classes: Sequence[str], positive: str | None, source: StrPath
) -> pl.DataFrame:
    """One question's rows. Labels that come without probabilities are all taken as sure."""
    spelled = {class_key(name): name for name in classes}
    labels = part["label"].replace(
        {n: spelled.get(class_key(n), n) for n in part["label"].unique()}
    )
    probability = _probabilities(part, "probability", pl.lit(1.0), source)
    implied = pl.when(labels == (positive or "")).then(probability).otherwise(1 - probability)
    gold = pl.col("gold").cast(pl.String).str.to_lowercase() if "gold" in part else pl.lit("")
    return part.select(
        "item",
        "question",
        "given",
        label=labels,
        probability=probability,
        chance=_probabilities(part, f"p_{positive}", implied, source),
        gold=gold.eq_missing("true"),
    )


def _probabilities(part: pl.DataFrame, column: str, default: pl.Expr, source: StrPath) -> pl.Series:
    if column not in part:
        return part.with_columns(default.alias(column))[column]
    values = part[column].cast(pl.Float64, strict=False).round(8)  # As items.csv has them.
    if len(faults := part.filter(~values.is_between(0, 1).fill_null(False))):
        problem = f"The {column} of item {faults['item'][0]!r} is not a number from 0 to 1."
        raise InputError(problem, "Give the results as they were written.", source=source)
    return values
