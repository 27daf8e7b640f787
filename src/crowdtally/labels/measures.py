"""Measures of labels beside their truth: accuracy, precision, recall, Brier score and AUC."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key, class_order, obvious_positive
from crowdtally.data.ticks import TICKED
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.maths import metrics
from crowdtally.maths.arrays import Bools, Floats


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


def score_question(rows: pl.DataFrame, positive: str | None, source: StrPath) -> LabelScore:
    """Score one question's rows of `item`, `label`, `truth` and perhaps `p_<class>`."""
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


def combined(questions: Sequence[LabelScore]) -> LabelScore:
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


def over_all_choices(means: LabelScore, pairs: pl.DataFrame) -> LabelScore:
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
