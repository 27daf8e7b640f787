"""What `next`, `replay` and `score` do with labels. Every kind's `commands.py` has these names."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import advise
from crowdtally.data.ticks import ALL_CHOICES, TICKED
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.policy import reading_values, readings_by_models
from crowdtally.labels.replay import LabelRecording
from crowdtally.labels.scoring import LabelScores, score_labels
from crowdtally.task import Scorecard

record = LabelRecording

_MICRO = "Precision, recall and F of all choices are micro averages: every tick counts alike."


def next_readings(
    labels: Path,
    policy: Policy,
    *,
    items: Path | None = None,
    groups: Path | None = None,
    gold: Path | None = None,
    positive: str | None = None,
    candidates: Path | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Fit the labels so far, and put each item that is not gold to the policy."""
    result = aggregate_labels(
        labels,
        gold=gold,
        groups=groups,
        items=items,
        candidates=candidates,
        positive=positive,
        seed=policy.seed,
        options=options,
    )
    policy.check_groups(result.model.table_.groups)
    undecided = result.items.filter(~pl.col("gold"))["item"].cast(pl.String).unique().sort()
    if (question := result.model.table_.among_candidates) and result.texts is not None:
        unread = result.texts.filter(~pl.col("item").is_in(question.items.implode()))
        undecided = pl.concat([undecided, unread["item"]]).sort()
    values = reading_values(result.model, result.outline["settings"]["branches"])
    by_models = readings_by_models(result.model.table_)
    ids = undecided.to_list()
    return advise(values, policy, ids, by_models=[by_models[item] for item in ids])


def score(
    found: Path, truth: Path, seed: int, *, positive: str | None = None, options: TableOptions
) -> Scorecard:
    """Score labels, over everything, by question and by class. Nothing here is drawn by `seed`."""
    scores = score_labels(found, truth, positive=positive, options=options)
    several = len(scores.by_question) > 1
    questions = [
        (name, f"{s.items:,}", s.accuracy, s.balanced_accuracy, s.brier, s.auc)
        for name, s in (*(scores.by_question.items() if several else ()), ("All", scores.overall))
    ]
    classes = [
        (f"{question}: {name}" if several else name, f"{s.items:,}", s.precision, s.recall, s.f)
        for question, score in scores.by_question.items()
        for name, s in score.classes.items()
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[object]]] = {
        ("Question" if several else "", "Items", "Accuracy", "Balanced", "Brier", "AUC"): questions,
        ("Class", "Items", "Precision", "Recall", "F"): classes,
    }
    note = ""
    if several and scores.overall.positive == TICKED:
        tables, note = _tick_tables(scores), _MICRO
    named = {name: asdict(score) for name, score in scores.by_question.items() if name}
    return Scorecard(
        asdict(scores.overall) | {"missing": scores.missing, "questions": named}, tables, note
    )


def _tick_tables(scores: LabelScores) -> dict[tuple[str, ...], Sequence[Sequence[object]]]:
    rows = [
        (name, f"{s.classes[TICKED].items:,}", s.precision, s.recall, s.f, s.accuracy, s.auc)
        if s.positive
        else (name, "0", None, None, None, s.accuracy, None)
        for name, s in (*scores.by_question.items(), (ALL_CHOICES, scores.overall))
    ]
    return {("Choice", "Applies to", "Precision", "Recall", "F", "Accuracy", "AUC"): rows}
