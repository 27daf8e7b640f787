"""Labels against truth: reading the two, and pairing their items and questions."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.dois import with_known_dois
from crowdtally.data.frames import Frame
from crowdtally.data.ticks import TICKED, UNTICKED, tick_questions
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.labels import AS_TICKS, classes_of, read_gold, read_gold_for
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import text_table
from crowdtally.labels.measures import LabelScore, combined, over_all_choices, score_question
from crowdtally.labels.unticked import with_unticked
from crowdtally.reports.notebook import Preview, previewed

_KEYS = ["question", "item"]


@previewed
class LabelScores(NamedTuple):
    """Scores over everything and by question. `missing` counts the truth that has no answer."""

    overall: LabelScore
    by_question: dict[str, LabelScore]
    missing: int

    def _preview(self) -> Preview:
        questions = self.by_question.items() if len(self.by_question) > 1 else ()
        rows = [
            (name, s.items, s.accuracy, s.balanced_accuracy, s.precision, s.recall, s.brier, s.auc)
            for name, s in (("overall", self.overall), *questions)
        ]
        header = ("", "items", "accuracy", "balanced", "precision", "recall", "Brier", "AUC")
        left_out = f", without {self.missing:,} that have no answer" if self.missing else ""
        return Preview(f"LabelScores{left_out}", rows, header, rest=".by_question")


def score_labels(
    found: StrPath | Frame,
    truth: StrPath | Frame,
    *,
    positive: str | None = None,
    options: TableOptions = DETECT,
) -> LabelScores:
    """Score one label for each item, such as `aggregate_labels` gives, against the truth.

    Only items that are in both tables count. Spellings such as `Yes` and `yes` are one class.

    Args:
        found: A path or frame with item, label, perhaps question, and perhaps `p_<class>`.
        truth: A path or frame with item, label and perhaps question.
        positive: The class whose precision and recall lead, where the names do not say.
        options: How to read both tables.
    """
    source, truth_source = source_of(found, "found"), source_of(truth, "truth")
    ours = _answers(read_gold(found, options), source)
    theirs = _answers(read_gold_for(ours, truth, options), truth_source)
    ticks = tick_questions(classes_of(theirs), multiple=True) if AS_TICKS in theirs.columns else []
    ours = _with_missed_choices(ours, ticks) if ticks else ours
    theirs = _with_matching_questions(theirs, ours, truth_source).select(*_KEYS, truth="label")
    theirs = theirs.with_columns(with_known_dois(theirs["item"], ours["item"]))
    extras = pl.selectors.starts_with("p_") | pl.selectors.by_name("gold", require_all=False)
    pairs = theirs.join(ours.select(*_KEYS, "label", extras), on=_KEYS).sort(_KEYS)
    if pairs.is_empty():
        raise InputError(
            f"No item here has an answer to score. The truth has ids such as "
            f"{theirs['item'][0]!r}, and the answers such as {ours['item'][0]!r}.",
            "Use the same ids and questions in both files.",
            source=truth_source,
        )
    if missing := theirs.height - pairs.height:
        left_out = f"Left out {missing:,} of {theirs.height:,} true labels, which have no answer."
        notices.warn(left_out + _after_errors(theirs, pairs), truth_source)
    if "gold" in pairs.columns and (given := pairs["gold"].cast(pl.String).eq("true").sum()):
        notices.warn(
            f"The fit was given {given:,} of these as gold: scores are optimistic.", source
        )
    by_question = {
        str(question): score_question(rows, positive, source)
        for (question,), rows in pairs.group_by("question", maintain_order=True)
    }
    if positive is not None and not any(
        class_key(score.positive or "") == class_key(positive) for score in by_question.values()
    ):
        raise InputError(f"No label is {positive!r}.", "Give --positive one of the classes.")
    overall = combined(list(by_question.values()))
    if by_question.keys() <= set(ticks):
        overall = over_all_choices(overall, pairs)
    return LabelScores(overall, by_question, missing)


def _with_missed_choices(found: pl.DataFrame, ticks: Collection[str]) -> pl.DataFrame:
    """A choice that nobody ticked is missed wherever it applies."""
    whole = with_unticked(found, ticks)
    is_added = pl.int_range(pl.len()) >= found.height
    sure = {f"p_{UNTICKED}": "1", f"p_{TICKED}": "0"}
    return whole.with_columns(
        pl.when(is_added).then(pl.lit(cell)).otherwise(name).alias(name)
        for name, cell in sure.items()
        if name in found.columns
    )


def _after_errors(truth: pl.DataFrame, pairs: pl.DataFrame) -> str:
    """Say how much of the truth with no answer may be on a branch that a wrong answer closed."""
    spellings = pairs.select("label", "truth").unique().rows()
    errors = [pair for pair in spellings if class_key(pair[0]) != class_key(pair[1])]
    wrong = pairs.join(text_table(("label", "truth"), errors), on=["label", "truth"])
    lost = truth.join(pairs, on=_KEYS, how="anti").join(wrong, on="item", how="semi").height
    if not lost:
        return ""
    return (
        f" Those on items with a wrong answer to another question: {lost:,}. Where questions "
        "branch, such an error is counted once, and not again for its follow-ups."
    )


def _answers(frame: pl.DataFrame, source: StrPath) -> pl.DataFrame:
    """One row for each item and question that has a label."""
    if "question" not in frame.columns:
        frame = frame.with_columns(question=pl.lit(""))
    frame = frame.with_columns(pl.col(*_KEYS, "label").cast(pl.String)).drop_nulls("label")
    if frame.is_empty():
        raise InputError("There are no labels here.", "Add a row for each item.", source=source)
    keys = {label: class_key(label) for label in frame["label"].unique()}
    clashes = frame.filter(pl.col("label").replace_strict(keys).n_unique().over(_KEYS) > 1)
    if clashes.height:
        raise InputError(
            f"Item {clashes['item'][0]!r} has different labels.",
            "Keep one for each item. `crowdtally aggregate labels` merges a crowd's.",
            source=source,
        )
    return frame.unique(_KEYS, keep="first", maintain_order=True)


def _with_matching_questions(
    truth: pl.DataFrame, found: pl.DataFrame, source: StrPath
) -> pl.DataFrame:
    """Where only one table names its question, and it has just one, the other means the same."""
    ours, theirs = (frame["question"].unique().to_list() for frame in (found, truth))
    if (ours == [""]) == (theirs == [""]):
        return truth
    if len(ours) == len(theirs):
        return truth.with_columns(question=pl.lit(ours[0]))
    raise InputError(
        "One table has several questions, and the other names none.",
        "Give both a question column.",
        source=source,
    )
