"""Labels against truth: accuracy, precision and recall by class, Brier score and AUC."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key, class_order, obvious_positive
from crowdtally.data.dois import with_known_dois
from crowdtally.data.frames import Frame
from crowdtally.data.ticks import TICKED, UNTICKED, tick_questions
from crowdtally.errors import InputError
from crowdtally.files import StrPath, source_of
from crowdtally.formats.labels import AS_TICKS, classes_of, read_gold, read_gold_for
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import text_table
from crowdtally.labels.unticked import with_unticked
from crowdtally.maths import metrics
from crowdtally.maths.arrays import Bools, Floats
from crowdtally.reports.notebook import Preview, previewed

_KEYS = ["question", "item"]


@dataclass(frozen=True)
class ClassScore:
    """One class against the rest. `items` counts its true members; a share of nothing is 0."""

    items: int
    precision: float
    recall: float
    f: float
    auc: float | None


@dataclass(frozen=True)
class LabelScore:
    """The scores of one question, or of several together.

    Attributes:
        items: How many answers were compared.
        accuracy: The share that are right.
        balanced_accuracy: The mean recall of the classes that occur in the truth.
        precision: For the positive class if there is one, or else the mean over classes.
            Over choices to tick it is the micro average, in which every tick counts alike.
        recall: Likewise.
        f: Likewise.
        brier: The squared error of the probabilities, summed over classes. None without them.
        auc: The mean area under each class's ROC curve. None without probabilities.
        positive: The positive class.
        classes: The scores of each class.
    """

    items: int
    accuracy: float
    balanced_accuracy: float
    precision: float
    recall: float
    f: float
    brier: float | None
    auc: float | None
    positive: str | None
    classes: Mapping[str, ClassScore]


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
    ticks = tick_questions(classes_of(theirs), multiple=AS_TICKS in theirs.columns)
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
        str(question): _score(rows, positive, source)
        for (question,), rows in pairs.group_by("question", maintain_order=True)
    }
    if positive is not None and not any(
        class_key(score.positive or "") == class_key(positive) for score in by_question.values()
    ):
        raise InputError(f"No label is {positive!r}.", "Give --positive one of the classes.")
    overall = _combined(list(by_question.values()))
    if by_question.keys() <= set(ticks):
        overall = _over_all_choices(overall, pairs)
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


def _over_all_choices(means: LabelScore, pairs: pl.DataFrame) -> LabelScore:
    """Micro precision, recall and F, in which every tick counts alike."""
    said, real = ((pairs[name] == TICKED).to_numpy() for name in ("label", "truth"))
    micro = _class_score(said, real, None, 1)
    return replace(
        means,
        precision=micro.precision,
        recall=micro.recall,
        f=micro.f,
        positive=TICKED,
        classes={TICKED: micro},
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


def _score(rows: pl.DataFrame, positive: str | None, source: StrPath) -> LabelScore:
    columns = [s for s in rows if s.name.startswith("p_") and s.null_count() < rows.height]
    said, real = (rows[name].unique().sort().to_list() for name in ("label", "truth"))
    if not set(map(class_key, said)) <= {class_key(series.name[2:]) for series in columns}:
        columns = []  # They are something else, such as p_value.
    offered = [*said, *(series.name[2:] for series in columns)]
    if set(map(class_key, offered)).isdisjoint(map(class_key, real)):
        notices.warn(f"No class is shared: {said[0]!r} here, {real[0]!r} in the truth.", source)
    spellings = {class_key(label): label for label in (*offered, *real)}
    classes = sorted(spellings.values(), key=class_order)
    place = {class_key(label): k for k, label in enumerate(classes)}
    found, truth = (
        rows[name].replace_strict({label: place[class_key(label)] for label in labels}).to_numpy()
        for name, labels in (("label", said), ("truth", real))
    )
    named = None if positive is None else spellings.get(class_key(positive))
    positive = named or obvious_positive(classes)
    probabilities = _probabilities(rows["item"], columns, place, source) if columns else None
    scores = {
        name: _class_score(found == k, truth == k, probabilities, k)
        for k, name in enumerate(classes)
        if k in found or k in truth or name == positive
    }
    return LabelScore(
        items=len(truth),
        accuracy=float(np.mean(found == truth)),
        balanced_accuracy=fmean(score.recall for score in scores.values() if score.items),
        brier=None if probabilities is None else metrics.brier(probabilities, truth),
        positive=positive,
        classes=scores,
        **_means(scores.values() if positive is None else [scores[positive]]),
    )


def _class_score(said: Bools, real: Bools, probabilities: Floats | None, k: int) -> ClassScore:
    n_said, n_real, right = int(said.sum()), int(real.sum()), int((said & real).sum())
    return ClassScore(
        items=n_real,
        precision=right / max(n_said, 1),
        recall=right / max(n_real, 1),
        f=2 * right / max(n_said + n_real, 1),
        auc=None if probabilities is None else metrics.auc(probabilities[:, k], real),
    )


def _probabilities(
    items: pl.Series, columns: list[pl.Series], place: dict[str, int], source: StrPath
) -> Floats:
    probabilities = np.zeros((len(items), len(place)))
    for cells in columns:
        values = cells.fill_null("0").str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        if not (valid := (values >= 0) & (values <= 1)).all():
            row = int(valid.argmin())
            raise InputError(
                f"{cells.name} is {cells[row]!r} for item {items[row]!r}.",
                "Give a probability from 0 to 1.",
                source=source,
            )
        probabilities[:, place[class_key(cells.name[2:])]] += values
    return probabilities


def _combined(questions: Sequence[LabelScore]) -> LabelScore:
    """Score questions together: accuracy and Brier over all answers, the rest as plain means."""
    if len(questions) == 1:
        return questions[0]
    sizes = [score.items for score in questions]
    briers = [score.brier for score in questions if score.brier is not None]
    return LabelScore(
        items=sum(sizes),
        accuracy=fmean([score.accuracy for score in questions], sizes),
        balanced_accuracy=fmean(score.balanced_accuracy for score in questions),
        brier=fmean(briers, sizes) if len(briers) == len(sizes) else None,
        positive=None,
        classes={},
        **_means(questions),
    )


def _means(scores: Collection[ClassScore | LabelScore]) -> dict[str, Any]:
    """The mean precision, recall, F and AUC, each over the scores that have one."""
    known = {
        name: [value for score in scores if (value := getattr(score, name)) is not None]
        for name in ("precision", "recall", "f", "auc")
    }
    return {name: fmean(values) if values else None for name, values in known.items()}
