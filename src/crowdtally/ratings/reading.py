"""Reading ratings from any table or tool's export, and turning each cell into a number."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.frames import Frame, index_columns
from crowdtally.data.wordings import usual_wording
from crowdtally.files import StrPath, is_path
from crowdtally.formats.labels import answer_table, gold_in
from crowdtally.formats.options import TableOptions
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.choice_cells import NO_SEPARATOR
from crowdtally.formats.tables.choices import one_label_each
from crowdtally.formats.tables.label_rows import (
    label_column,
    long_labels,
    question_column,
    with_index,
)
from crowdtally.formats.tables.opening import frame_table
from crowdtally.formats.tables.span_rows import has_spans
from crowdtally.formats.tables.table import MISSING, Table, distinct, first, respell
from crowdtally.maths.arrays import Floats
from crowdtally.notices import warn
from crowdtally.ratings.layouts import is_wide_slider, refuse_survey, stack_questions
from crowdtally.ratings.scale import LARGEST, MOST_STEPS, Scale, listed, number_in, spelled

_NO_ANSWER = [*map(str.lower, MISSING), "n/a", "n.a.", "-", "\u2013", "?", "."]
_MOST_WORDS = 200


def read_ratings(
    given: StrPath | Frame,
    options: TableOptions,
    scales: Mapping[str, Scale],
    *,
    with_gold: bool = False,
) -> tuple[Table, Table | None]:
    """Read `item`, `worker`, `label` and perhaps `question`, and any gold that an export marks.

    Each question that `scales` names may have a column of its own.
    """
    options, gold = _whole_cells(options), None
    if is_path(given):
        table = answer_table(source := Source(given, options))
        if with_gold and (marked := gold_in(source)) is not None:
            gold = Table(marked.drop_nulls("label").cast({"item": pl.String}), given)
    else:
        table = with_index(frame_table(given, "ratings", options), index_columns(given))
    if has_spans(table):
        raise table.error("This holds spans, not ratings.", "Use `crowdtally aggregate spans`.")
    refuse_survey(table)
    table = without_gaps(stack_questions(table, scales), words_of(scales))
    if is_wide_slider(table):
        table = replace(table, options=replace(table.options, layout="wide"))
    return long_labels(table), gold


def read_trusted(
    given: StrPath | Frame, name: str, options: TableOptions, words: Collection[str] = ()
) -> Table:
    """Read one rating for each item: `item`, `label`, and perhaps `question`."""
    options = _whole_cells(options)
    if not is_path(given):
        table = frame_table(given, name, options, companion=True)
    elif (marked := gold_in(source := Source(given, options, companion=True))) is not None:
        table = Table(marked, given)
    else:
        table = answer_table(source)
    table = without_gaps(table, words)
    columns = [table.ids("item").cast(pl.String), label_column(table), *question_column(table)]
    if "rating" in table.frame and table.find("label") == "rating":  # As a merge writes it.
        columns += [
            table.plain_numbers(table.text(n)) for n in ("low", "high", "gold") if n in table.frame
        ]
    trusted = one_label_each(replace(table, frame=pl.DataFrame(columns)), "label")
    return trusted.filter(trusted.frame["label"].is_not_null())


def words_of(scales: Mapping[str, Scale]) -> list[str]:
    """The scales' steps, which are ratings even if one of them is `N/A`."""
    return [word for scale in scales.values() for word in scale.words]


def without_gaps(table: Table, words: Collection[str] = ()) -> Table:
    """Empty the cells that say there is no rating, such as `N/A`."""
    gaps = [gap for gap in _NO_ANSWER if gap not in set(map(class_key, words))]
    ids = {table.find(role) for role in ("item", "worker", "question")}
    label = table.find("label") if table.has("label") or table.has("worker") else None
    frame = table.frame
    for name in [label] if label else [name for name in frame.columns if name not in ids]:
        if frame[name].dtype in (pl.String, pl.Categorical):
            emptied = respell(frame[name], lambda text: text.set(_is_among(text, gaps), None))
            frame = frame.with_columns(emptied)
    return replace(table, frame=frame)


def by_question(table: Table) -> dict[str, Table]:
    """Each question's rows, in the order of their names. Without questions, the name is empty."""
    if "question" not in table.frame.columns:
        return {"": table}
    lines = pl.Series("line", table.line_numbers()) if table.lines is None else table.lines
    parts = table.frame.with_columns(line=lines).partition_by("question")
    tables = {str(p["question"][0]): replace(table, frame=p, lines=p["line"]) for p in parts}
    return dict(sorted(tables.items()))


def worded_scale(table: Table) -> Scale | None:
    """The well-known scale whose words a question's ratings are, if there is one."""
    labels = table.frame["label"]
    found = [] if labels.dtype.is_integer() else distinct(labels).head(MOST_STEPS).to_list()
    words = usual_wording(found)
    if scale := Scale.of_steps(words) if words else None:
        warn(f"The ratings were read as steps from 1 up: {scale}. `--scale` gives another order.")
    return scale


def numbers(
    table: Table, scale: Scale | None, *, on_steps: bool = False, slack: float = 0
) -> Floats:
    """One question's ratings as numbers, of which a step in words may also be given by its own.

    Args:
        table: Its rows, none of which has an empty `label`.
        scale: Without one, any number will do.
        on_steps: Refuse what lies between the scale's steps.
        slack: How far beyond its ends a rating may be.
    """
    labels = table.frame["label"]
    if not labels.dtype.is_integer():
        labels = labels.cast(pl.String)
    values = labels.cast(pl.Float64, strict=False)
    if values.has_nulls() or (scale and scale.words):
        worded = labels if scale and scale.words else labels.filter(values.is_null())
        meanings = _meanings(distinct(worded).sort().head(_MOST_WORDS), scale, table)
        meant = labels.cast(pl.String).replace_strict(
            meanings, default=None, return_dtype=pl.Float64
        )
        values = meant.fill_null(values)
    found = values.to_numpy()
    fits = np.abs(found) < LARGEST
    if scale:
        fits &= (found >= scale.low - slack) & (found <= scale.high + slack)
        fits &= np.isin(found, scale.steps) if on_steps and scale.steps else True
    if not fits.all():
        raise _misfit(table, first(pl.Series(~fits)), scale, has_numbers=bool(fits.any()))
    return np.asarray(found + 0.0)


def _meanings(words: pl.Series, scale: Scale | None, table: Table) -> dict[str, float]:
    steps = dict(zip(map(class_key, scale.names), scale.steps, strict=True)) if scale else {}
    meanings = {word: steps[class_key(word)] for word in words if class_key(word) in steps}
    if scale and scale.words:
        return meanings
    numbered = {word: number for word in words if (number := number_in(word)) is not None}
    _refuse_namesakes(numbered, table)
    for word, number in list(numbered.items())[:1]:
        warn(
            f"Ratings such as {word[:40]!r} were read by their number, {spelled(number)}.",
            table.source,
        )
    return numbered


def _refuse_namesakes(numbered: dict[str, float], table: Table) -> None:
    """In `1 day` and `1 week`, the number is not the step's."""
    firsts: dict[float, str] = {}
    for word, number in numbered.items():
        other = firsts.setdefault(number, word)
        if len({re.sub(r"[\W\d]|s\b", "", each.lower()) for each in (word, other)}) > 1:
            problem = f"{other[:60]!r} and {word[:60]!r} would both be read as {spelled(number)}."
            raise table.error(problem, _how_to_order(table))


def _how_to_order(table: Table) -> str:
    prefix = f"{table.frame['question'][0]}=" if "question" in table.frame.columns else ""
    found = distinct(table.frame["label"]).sort().head(2 * MOST_STEPS).to_list()
    remedy = "Give each word a number with --recode, or put them in order, from the lowest up, in"
    return f"{remedy} --scale {shlex.quote(prefix + listed(found))}"


def _misfit(table: Table, row: int, scale: Scale | None, *, has_numbers: bool) -> Exception:
    label = str(table.frame["label"][row])[:60]
    asked = f" on {table.frame['question'][row]!r}" if "question" in table.frame.columns else ""
    whose = f"The rating {label!r} of item {str(table.frame['item'][row])[:60]!r}{asked}"
    leave_out = f"leave it out with --recode {shlex.quote(label + '=')}."
    if scale:
        problem = f"{whose} is not on the scale {scale}."
        return table.error(problem, f"Correct it or the scale, or {leave_out}", row)
    problem = f"{whose} is not a number."
    found = distinct(table.frame["label"]).sort()
    if has_numbers:
        return table.error(problem, f"Correct it, name the steps with --scale, or {leave_out}", row)
    if len(found) > 2 * MOST_STEPS:
        return table.error(problem, "Name the column of ratings with --label-column.", row)
    return table.error(problem, _how_to_order(table), row)


def _whole_cells(options: TableOptions) -> TableOptions:
    options.refuse_multiple("ratings")
    return replace(options, choice_separator=NO_SEPARATOR, empty="unread")


def _is_among(text: pl.Series, gaps: list[str]) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in(gaps).fill_null(False)
