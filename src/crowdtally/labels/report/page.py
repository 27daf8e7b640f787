"""The report on a crowd's labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from crowdtally.comparison.report import models_section
from crowdtally.formats.output import text_table
from crowdtally.labels.candidates import class_names
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.gold_check import checked_rows, held_out_probabilities
from crowdtally.labels.models.output_tables import likeliest
from crowdtally.labels.report import figures
from crowdtally.labels.report.ticks import choice_table
from crowdtally.labels.report.workers import MOST_PICTURES, describe_workers
from crowdtally.labels.table import QuestionLabels
from crowdtally.maths import metrics
from crowdtally.maths.arrays import Floats
from crowdtally.reports import page
from crowdtally.reports.figures import reliability

DOUBTFUL = 0.9
"""A label under this probability is called doubtful."""

_TITLE_LETTERS = 200
_CERTAINTY = {"99% or more": 0.99, "90% to 99%": DOUBTFUL, "70% to 90%": 0.7, "Under 70%": -np.inf}
_DIFFICULTY = {"Very hard": 1.0, "Hard": 0.3, "Typical": -0.3, "Easy": -1.0, "Very easy": -np.inf}


def render_label_report(
    model: LabelModel,
    items: pl.DataFrame,
    workers: pl.DataFrame,
    summary: Mapping[str, Any],
    texts: pl.DataFrame | None,
) -> str:
    """Return the report as HTML, from the tables and the summary that are saved beside it."""
    parts = zip(summary["questions"], model.table_.questions, model.probabilities_, strict=True)
    judged = items.filter(~pl.col("gold")) if items["gold"].any() else items
    probability = judged["probability"].to_numpy()
    changes = model.convergence_.changes
    candidates = [
        check | each | {"note": "chosen" if each["name"] == check["chosen"] else ""}
        for check in summary["cross_validation"]
        for each in check["candidates"]
    ]
    questions = [_describe_question(*part, items) for part in parts]
    return page.render(
        "labels/report/page.html",
        summary=summary,
        questions=questions,
        classes=pl.concat(question["by_class"] for question in questions),
        choices=choice_table(model, items) if model.table_.ticks else None,
        answers=items.height,
        most_pictures=MOST_PICTURES,
        expected_accuracy=probability.mean() if judged.height else 1.0,
        judged=judged.height,
        doubtful=int((probability < DOUBTFUL).sum()),
        certainty=_histogram(probability, _CERTAINTY),
        least_certain=_item_table(model, judged, pl.col("probability"), texts),
        difficulty=_difficulty(model, items, texts),
        workers=describe_workers(model, workers),
        models=models_section(summary),
        calibration=_calibration(model),
        candidates=candidates,
        convergence=figures.convergence(changes) if len(changes) > 1 else None,
    )


def _describe_question(
    about: dict[str, Any], question: QuestionLabels, probabilities: Floats, items: pl.DataFrame
) -> dict[str, Any]:
    """Add to what the summary says `about` a question."""
    rows = items.filter(question=question.name)
    classes = pl.Series(question.classes)
    counts = dict(rows["label"].value_counts().rows())
    decided = {name: counts.get(name, 0) for name in classes}
    # Rows are true classes, and columns the answers that the whole crowd gave them.
    given = probabilities.T @ question.votes
    confusion = given / np.maximum(given.sum(axis=1, keepdims=True), 1e-9)
    mistakes = confusion - np.eye(len(classes)) * 2
    by_class = {
        "question": question.name,
        "name": classes,
        "items": list(decided.values()),
        "right": np.diag(confusion),
        "taken_for": classes.gather(mistakes.argmax(axis=1)),
        "how_often": mistakes.max(axis=1),
    }
    misses = about.get("expected_missed_positives")
    return about | {
        "n_classes": len(classes),
        "misses": None if misses is None else round(misses),
        "is_tick": question.is_tick,
        "among_candidates": question.candidates is not None,
        "expected_accuracy": rows["probability"].mean(),
        "decided": decided,
        "confusion": confusion,
        "by_class": pl.DataFrame(by_class).sort("right", "name"),
    }


def _histogram(values: Floats, floors: Mapping[str, float]) -> list[tuple[str, int]]:
    """Count values in named bands, which are given by their floors from the top down."""
    at_least = [int((values >= floor).sum()) for floor in floors.values()]
    return list(zip(floors, np.diff(at_least, prepend=0).tolist(), strict=True))


def _item_table(
    model: LabelModel, items: pl.DataFrame, order: pl.Expr, texts: pl.DataFrame | None
) -> pl.DataFrame:
    """The first items by `order`, each with its votes and its title."""
    keys = [order, pl.col("question"), pl.col("item")]
    firsts = [part.bottom_k(page.LISTED_ROWS, by=keys) for part in items.iter_slices(200_000)]
    rows = pl.concat([items.clear(), *firsts]).sort(keys).head(page.LISTED_ROWS)
    spelled = {}
    for question in model.table_.questions:
        labels = dict(rows.filter(question=question.name).select("item", "label").rows())
        for row in question.items.is_in(list(labels)).arg_true():
            item, names = question.items[row], class_names(question, row)
            label = names[question.classes.index(labels[item])]
            spelled[question.name, item] = label, _spell_votes(names, question.votes[row])
    cells = [spelled[key] for key in rows.select("question", "item").rows()]
    rows = rows.with_columns(text_table(("label", "votes"), cells))
    return rows if texts is None else rows.with_columns(_titles(rows["item"], texts))


def _titles(items: pl.Series, texts: pl.DataFrame) -> pl.Series:
    """Each item's title, or else the start of its text."""
    parts = [pl.col(n).replace("", None) for n in ("title", "text", "abstract") if n in texts]
    whole = pl.coalesce(*parts, pl.lit(None, pl.String))
    cut = whole.str.slice(0, _TITLE_LETTERS) + "…"
    title = pl.when(whole.str.len_chars() > _TITLE_LETTERS).then(cut).otherwise(whole)
    listed = items.cast(pl.String).to_frame().join(texts, "item", "left", maintain_order="left")
    return listed.with_columns(title=title)["title"]


def _spell_votes(classes: Sequence[str], votes: Floats) -> str:
    cast = [k for k in np.argsort(-votes.astype(np.float64), kind="stable") if votes[k]]
    return ", ".join(f"{votes[k]:,g} for “{classes[k]}”" for k in cast)


def _difficulty(
    model: LabelModel, items: pl.DataFrame, texts: pl.DataFrame | None
) -> dict[str, Any] | None:
    if "difficulty" not in items.columns or items["difficulty"].drop_nulls().n_unique() < 2:
        return None
    rated = items.drop_nulls("difficulty")
    hard = rated.filter(pl.col("difficulty") >= _DIFFICULTY["Hard"])
    return {
        "bands": _histogram(rated["difficulty"].to_numpy(), _DIFFICULTY),
        "hard": hard.height,
        "hardest": _item_table(model, hard, -pl.col("difficulty"), texts),
    }


def _calibration(model: LabelModel) -> dict[str, Any] | None:
    """How the model does on gold items when it is not told their answers."""
    if not (held_out := held_out_probabilities(model)):
        return None
    questions = model.table_.questions
    truth = np.concatenate([questions[q].gold[checked_rows(questions[q])] for q in held_out])
    right = np.concatenate(list(map(likeliest, held_out.values()))) == truth
    claimed = np.concatenate([each.max(axis=1) for each in held_out.values()])
    bins = metrics.reliability(claimed, right)
    interval = metrics.wilson_interval(bins.observed, bins.counts)
    picture = reliability("Gold items, 90% interval", bins.claimed, bins.observed, *interval)
    return {"gold": len(truth), "accuracy": right.mean(), "picture": picture}
