"""Labels against truth: accuracy, precision and recall by class, Brier score and AUC."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from crowdtally.maths import metrics
from crowdtally.maths.arrays import Floats, Ints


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


def score_question(
    classes: Sequence[str],
    found: Ints,
    truth: Ints,
    probabilities: Floats | None = None,
    positive: str | None = None,
) -> LabelScore:
    """Score (items,) indices into `classes`, and their (items, K) probabilities if given."""
    scores = {}
    for k, name in enumerate(classes):
        said, real = found == k, truth == k
        n_said, n_real, right = int(said.sum()), int(real.sum()), int((said & real).sum())
        if n_said or n_real or name == positive:
            scores[name] = ClassScore(
                items=n_real,
                precision=right / max(n_said, 1),
                recall=right / max(n_real, 1),
                f=2 * right / max(n_said + n_real, 1),
                auc=None if probabilities is None else metrics.auc(probabilities[:, k], real),
            )
    headline = list(scores.values()) if positive is None else [scores[positive]]
    return LabelScore(
        items=len(truth),
        accuracy=float(np.mean(found == truth)),
        balanced_accuracy=fmean(score.recall for score in scores.values() if score.items),
        precision=fmean(score.precision for score in headline),
        recall=fmean(score.recall for score in headline),
        f=fmean(score.f for score in headline),
        brier=None if probabilities is None else metrics.brier(probabilities, truth),
        auc=_mean_of_known(score.auc for score in headline),
        positive=positive,
        classes=scores,
    )


def combine(questions: Sequence[LabelScore]) -> LabelScore:
    """Score questions together: accuracy and Brier over all answers, the rest as plain means."""
    if len(questions) == 1:
        return questions[0]
    sizes = [score.items for score in questions]
    briers = [score.brier for score in questions if score.brier is not None]
    return LabelScore(
        items=sum(sizes),
        accuracy=fmean([score.accuracy for score in questions], sizes),
        balanced_accuracy=fmean(score.balanced_accuracy for score in questions),
        precision=fmean(score.precision for score in questions),
        recall=fmean(score.recall for score in questions),
        f=fmean(score.f for score in questions),
        brier=fmean(briers, sizes) if len(briers) == len(sizes) else None,
        auc=_mean_of_known(score.auc for score in questions),
        positive=None,
        classes={},
    )


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
