"""The report on a crowd's labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.gold_check import checked_rows, held_out_probabilities
from crowdtally.labels.models.output_tables import likeliest
from crowdtally.labels.report import figures
from crowdtally.labels.report.workers import MOST_PICTURES, describe_workers
from crowdtally.labels.table import QuestionLabels
from crowdtally.maths import metrics
from crowdtally.maths.agreement import krippendorff_alpha
from crowdtally.maths.arrays import Floats
from crowdtally.reports import page

DOUBTFUL = 0.9
"""A label under this probability is called doubtful."""

_LISTED_ITEMS = 500
_MISSES = "Model's expected misses"
_MOST_SHADED_CLASSES = 12
_CERTAINTY = {"99% or more": 0.99, "90% to 99%": DOUBTFUL, "70% to 90%": 0.7, "Under 70%": -np.inf}
_DIFFICULTY = {"Very hard": 1.0, "Hard": 0.3, "Typical": -0.3, "Easy": -1.0, "Very easy": -np.inf}


def render_label_report(
    model: LabelModel, items: pl.DataFrame, workers: pl.DataFrame, summary: Mapping[str, Any]
) -> str:
    """Return the report as HTML, from the tables and the summary that are saved beside it."""
    questions = [
        {**about, **_describe_question(question, probabilities, items)}
        for about, question, probabilities in zip(
            summary["questions"], model.table_.questions, model.probabilities_, strict=True
        )
    ]
    judged = items.filter(~pl.col("gold"))
    probability = judged["probability"].to_numpy()
    changes = model.convergence_.changes
    return page.render(
        "labels/report/page.html",
        summary=summary,
        questions=questions,
        pictured=questions[:MOST_PICTURES],
        question_table=_question_table(questions),
        expected_accuracy=probability.mean() if judged.height else 1.0,
        doubtful=int((probability < DOUBTFUL).sum()),
        certainty=_histogram(probability, _CERTAINTY),
        least_certain=_item_table(model, judged, pl.col("probability")),
        difficulty=_difficulty(model, items),
        workers=describe_workers(model, workers),
        calibration=_calibration(model),
        candidates=_candidates(summary),
        convergence=figures.convergence(changes) if len(changes) > 1 else None,
    )


def _describe_question(
    question: QuestionLabels, probabilities: Floats, items: pl.DataFrame
) -> dict[str, Any]:
    rows = items.filter(question=question.name)
    decided = dict(rows["label"].value_counts().rows())
    classes = [(name, decided.get(name, 0)) for name in question.classes]
    # Rows are true classes, and columns the answers that the whole crowd gave them.
    given = probabilities.T @ question.votes
    confusion = given / np.maximum(given.sum(axis=1, keepdims=True), 1e-9)
    few = len(classes) <= _MOST_SHADED_CLASSES
    return {
        "alpha": krippendorff_alpha(question.votes),
        "expected_accuracy": rows["probability"].mean(),
        "decided": dict(classes),
        "confusion": confusion if few else None,
        "class_table": None if few else _class_table(classes, confusion),
    }


def _class_table(classes: Sequence[tuple[str, int]], confusion: Floats) -> pl.DataFrame:
    """Stands in for a confusion matrix that is too large to read."""
    names, counts = zip(*classes, strict=True)
    mistakes = confusion - np.eye(len(classes)) * 2
    table = {
        "Class": names,
        "Items": counts,
        "Answered right": np.diag(confusion),
        "Most often taken for": [names[k] for k in mistakes.argmax(axis=1)],
        "How often": mistakes.max(axis=1),
    }
    return pl.DataFrame(table).sort("Answered right", "Class")


def _question_table(questions: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    rows = [
        {
            "Question": question["question"],
            "Classes": len(question["classes"]),
            "Positive class": question["positive"],
            "Items": question["items"],
            "Labels": question["labels"],
            "Model's expected accuracy": question["expected_accuracy"],
            "Krippendorff's alpha": question["alpha"],
            _MISSES: question.get("expected_missed_positives"),
        }
        for question in questions
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    table = table.with_columns(pl.col(_MISSES).cast(float).round().cast(int))
    return table.select(series for series in table if series.null_count() < table.height)


def _histogram(values: Floats, floors: Mapping[str, float]) -> list[tuple[str, int]]:
    """Count values in named bands, which are given by their floors from the top down."""
    at_least = [int((values >= floor).sum()) for floor in floors.values()]
    return list(zip(floors, np.diff(at_least, prepend=0).tolist(), strict=True))


def _item_table(model: LabelModel, items: pl.DataFrame, order: pl.Expr) -> pl.DataFrame:
    """The first items by `order`, each with its votes."""
    keys = [order, pl.col("question"), pl.col("item")]
    rows = items.bottom_k(_LISTED_ITEMS, by=keys).sort(keys)
    votes = {}
    for question in model.table_.questions:
        ids = question.items
        for row in ids.is_in(rows.filter(question=question.name)["item"].implode()).arg_true():
            votes[question.name, ids[row]] = _spell_votes(question.classes, question.votes[row])
    spelled = [votes.get(key, "") for key in rows.select("question", "item").rows()]
    names = ["item", "question", "label", "probability", "difficulty"]
    if len(model.table_.questions) == 1:
        names.remove("question")
    return rows.select(
        *(pl.col(name).alias(name.title()) for name in names if name in rows.columns),
        pl.Series("Votes", spelled, pl.String),
    )


def _spell_votes(classes: Sequence[str], votes: Floats) -> str:
    cast = [k for k in np.argsort(-votes.astype(np.float64), kind="stable") if votes[k]]
    parts = [f"{votes[k]:,g} for “{classes[k]}”" for k in cast[:4]]
    return ", ".join(parts) + (", …" if cast[4:] else "")


def _difficulty(model: LabelModel, items: pl.DataFrame) -> dict[str, Any] | None:
    if "difficulty" not in items.columns or items["difficulty"].drop_nulls().n_unique() < 2:
        return None
    rated = items.drop_nulls("difficulty")
    hard = rated.filter(pl.col("difficulty") >= _DIFFICULTY["Hard"])
    return {
        "bands": _histogram(rated["difficulty"].to_numpy(), _DIFFICULTY),
        "hardest": _item_table(model, hard, -pl.col("difficulty")),
    }


def _calibration(model: LabelModel) -> dict[str, Any] | None:
    """How the model does on gold items when it is not about their answers."""
    if not (held_out := held_out_probabilities(model)):
        return None
    questions = model.table_.questions
    truth = np.concatenate([questions[q].gold[checked_rows(questions[q])] for q in held_out])
    right = np.concatenate(list(map(likeliest, held_out.values()))) == truth
    claimed = np.concatenate([each.max(axis=1) for each in held_out.values()])
    return {
        "gold": len(truth),
        "accuracy": right.mean(),
        "picture": figures.reliability(metrics.reliability(claimed, right)),
    }


def _candidates(summary: Mapping[str, Any]) -> pl.DataFrame | None:
    rows = [
        {
            "Question": check["question"],
            "Candidate": candidate["name"],
            "Accuracy": candidate["accuracy"],
            "Brier": candidate["brier"],
            "Note": "chosen" if candidate["name"] == check["chosen"] else "",
        }
        for check in summary["cross_validation"]
        for candidate in check["candidates"]
    ]
    if not rows:
        return None
    table = pl.DataFrame(rows)
    return table if len(summary["questions"]) > 1 else table.drop("Question")
