"""Aggregating labels, from files or frames to a result that can be saved."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from os import fspath
from typing import Any

import polars as pl

from crowdtally import __version__
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, new_files
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold, read_groups, read_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.formats.tables.items import shown_columns
from crowdtally.labels import decisions
from crowdtally.labels import diagnosis as label_diagnosis
from crowdtally.labels.models import MODELS, LabelModel, gold_check
from crowdtally.labels.models.correlated import Covariance, Questions
from crowdtally.labels.models.results import likeliest, stacked
from crowdtally.labels.models.saving import load_model, save_model
from crowdtally.labels.table.building import Classes, Repeats, build_table
from crowdtally.labels.table.class_list import Positive
from crowdtally.labels.table.coded import NO_GOLD, NO_GROUP
from crowdtally.labels.table.features import item_features
from crowdtally.maths.arrays import Ints
from crowdtally.notices import collecting, progress, warn

MODEL_FILE = "model.crowdtally"
TEXTS_FILE = "item_texts.csv"


class LabelResult:
    """What `aggregate_labels` found. Tables are the kind of frame that it was given.

    Attributes:
        items: Each item's label and probabilities.
        workers: Each worker's rates, with 90% intervals.
        confusion: Each worker's confusion matrix.
        summary: Settings, counts, convergence and warnings, as plain data.
        model: The fitted estimator.
        texts: Each item's title, abstract, text or image, if `items` had any, as a Polars frame.
    """

    def __init__(
        self,
        model: LabelModel,
        chosen: list[Ints],
        summary: dict[str, Any],
        inputs: Sequence[StrPath],
        texts: pl.DataFrame | None = None,
    ) -> None:
        self.model, self.summary, self.texts = model, summary, texts
        self._chosen, self._inputs = chosen, inputs

    @cached_property
    def items(self) -> Frame:
        return self.model.given_back(self._items)

    @cached_property
    def workers(self) -> Frame:
        return self.model.given_back(self._workers)

    @cached_property
    def confusion(self) -> Frame:
        return self.model.confusion_

    def report(self) -> str:
        """Return the report as one page of HTML."""
        from crowdtally.labels.report.page import (
            render_label_report,  # Matplotlib is slow to import.
        )

        return render_label_report(
            self.model, self._items, self._workers, self.summary, self._held_out()
        )

    def save(self, folder: StrPath, *, model: bool = False) -> None:
        """Write the tables, summary.json and report.html; with `model`, model.crowdtally too."""
        with new_files(folder, inputs=self._inputs) as scratch, progress("Writing results"):
            tables = {
                "items": self._items,
                "workers": self._workers,
                "confusion": self.model.confusion_table(),
            }
            for name, table in tables.items():
                write_csv(
                    table.with_columns(pl.selectors.float().round(8)), scratch / f"{name}.csv"
                )
            if self.texts is not None:
                write_csv(self.texts, scratch / TEXTS_FILE)
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(self.report(), encoding="utf-8")
            if model:
                save_model(self.model, scratch / MODEL_FILE)

    @cached_property
    def _items(self) -> pl.DataFrame:
        return self.model.item_table(self._chosen)

    @cached_property
    def _workers(self) -> pl.DataFrame:
        return self.model.worker_table()

    def _held_out(self) -> pl.DataFrame | None:
        tables = []
        held_out = gold_check.held_out_probabilities(self.model)
        for question, probabilities in zip(self.model.table_.questions, held_out, strict=True):
            if len(probabilities):
                rows, classes = gold_check.checked_rows(question), pl.Series(question.classes)
                columns = {
                    "truth": classes.gather(question.gold[rows]),
                    "label": classes.gather(likeliest(probabilities)),
                    "probability": probabilities.max(axis=1),
                }
                tables.append(pl.DataFrame(columns))
        return stacked(tables) if tables else None


def aggregate_labels(
    labels: StrPath | Frame,
    *,
    gold: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    items: StrPath | Frame | None = None,
    model: str | LabelModel = "auto",
    covariance: Covariance | None = None,
    questions: Questions | None = None,
    positive: Positive | None = None,
    classes: Classes | None = None,
    repeats: Repeats = "all",
    keep_copies: bool = False,
    miss_cost: float | None = None,
    recall: float | None = None,
    start: StrPath | LabelModel | None = None,
    refit: bool = True,
    max_iterations: int | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> LabelResult:
    """Merge a crowd's labels, as `crowdtally aggregate labels` does. Nothing is written.

    Args:
        labels: A file or frame with `item` (or `task`), `worker`, `label` and perhaps `question`.
        gold: Trusted answers: `item`, `label` and perhaps `question`.
        groups: `worker` and `group`.
        items: `item`, and columns of numbers or text that help to predict its class.
        model: `auto`, `majority`, `dawid-skene`, `two-coin`, `hybrid-confusion` or
            `correlated`; or an estimator whose settings to use.
        covariance: `full` (the default) or `diagonal`, for `auto` and `correlated`.
        questions: `joint` (the default), `separate` or `pooled`, for the same two.
        positive: The positive class of two, for all questions or by question.
        classes: Classes to allow for even if nobody gave them, for all questions or by question.
        repeats: Whether a worker's repeated answers `all` count, or `share` one vote.
        keep_copies: For `auto`: count in full the workers who seem to copy each other.
        miss_cost: How many false alarms one missed positive is worth; sets the threshold.
        recall: The share of positives that the model should expect to find; sets the threshold.
            It is no guarantee: `screen_next` certifies recall.
        start: A fitted or saved model whose labels stay on as the workers' history.
        refit: False scores the labels by `start` as it is.
        max_iterations: When the fit gives up.
        seed: Seeds `hybrid-confusion`. The other models draw no random numbers.
        options: How to read the files.
    """
    decisions.check_aim(miss_cost, recall)
    arguments = {"labels": labels, "gold": gold, "groups": groups, "items": items}
    files = {name: given for name, given in arguments.items() if is_path(given)}
    earlier = start if start is None or isinstance(start, LabelModel) else load_model(start)
    if earlier is None and not refit:
        raise InputError("There is no model to score the labels by.", "Give one with `--start`.")
    settings = {
        "covariance": covariance,
        "questions": questions,
        "max_iterations": max_iterations,
        "keep_copies": keep_copies or None,
    }
    estimator = _estimator(model, seed, {k: v for k, v in settings.items() if v is not None})
    with collecting() as warnings, _blaming(files):
        with progress("Reading"):
            features = texts = None
            if items is not None:
                described = read_items(items, options, companion=True)
                features, texts = item_features(described), shown_columns(described)
            table = build_table(
                read_labels(labels, options),
                gold=None if gold is None else read_gold(gold, options),
                groups=None if groups is None else read_groups(groups, options),
                items=features,
                positive=positive,
                classes=classes,
                repeats=repeats,
                earlier=None if earlier is None else earlier.table_,
            )
        if earlier is None or refit:
            estimator.fit_table(table, earlier, features)
        else:
            estimator = earlier.apply_table(table, features)
        for doubt in label_diagnosis.doubts(estimator):
            warn(doubt)
        if recall is not None:
            warn(decisions.NO_GUARANTEE)
    chosen, told = _decide(estimator, miss_cost, recall)
    asked = {"repeats": repeats, "miss_cost": miss_cost, "recall": recall, "seed": seed}
    summary = _summary(estimator, asked, told, warnings)
    estimator = estimator.answering_like(labels)
    return LabelResult(estimator, chosen, summary, list(files.values()), texts)


@contextmanager
def _blaming(files: Mapping[str, StrPath]) -> Iterator[None]:
    """Where an error names the argument that held the fault, name that argument's file."""
    try:
        yield
    except InputError as error:
        if error.source is not None and error.source in files:
            error.source = fspath(files[error.source])
        raise


def _estimator(model: str | LabelModel, seed: int, settings: dict[str, Any]) -> LabelModel:
    if not isinstance(model, LabelModel) and model not in MODELS:
        raise InputError(f"There is no model named {model!r}.", f"Choose from {', '.join(MODELS)}.")
    kind, own = (MODELS[model], {}) if isinstance(model, str) else (type(model), model.get_params())
    known = {field.name for field in fields(kind)}
    if unused := [name for name in settings if name not in known]:
        flag = "--" + unused[0].replace("_", "-")
        warn(f"The {kind.name} model has no use for `{flag}`, and ignored it.")
    return kind(**{k: v for k, v in ({"seed": seed} | own | settings).items() if k in known})


def _decide(
    model: LabelModel, miss_cost: float | None, recall: float | None
) -> tuple[list[Ints], list[dict[str, Any]]]:
    """Choose each item's label, and describe each question for the summary."""
    aimed = miss_cost is not None or recall is not None
    if aimed and all(question.positive is None for question in model.table_.questions):
        raise InputError(
            "A miss cost or a recall target needs a question with two classes.", "Leave it out."
        )
    chosen, told = [], []
    for q, question in enumerate(model.table_.questions):
        probabilities, shown = model.probabilities_[q], ~question.earlier
        labels = likeliest(probabilities)
        about: dict[str, Any] = {
            "question": question.name,
            "classes": list(question.classes),
            "positive": None if question.positive is None else question.classes[question.positive],
            "class_shares": dict(
                zip(question.classes, model.class_shares_[q].tolist(), strict=True)
            ),
            "items": int(shown.sum()),
            "labels": round(float(question.readings[shown].sum())),
        }
        if question.positive is not None and shown.any():
            chance = probabilities[:, question.positive]
            threshold = decisions.threshold(chance[shown], miss_cost, recall)
            if aimed:
                labels = ((chance >= threshold) == question.positive).astype(labels.dtype)
            outlook = decisions.outlook(chance[shown], labels[shown] == question.positive)
            about |= {"threshold": threshold, **outlook._asdict()}
        chosen.append(labels)
        told.append(about)
    return chosen, told


def _summary(
    model: LabelModel, asked: dict[str, Any], questions: list[dict[str, Any]], warnings: list[str]
) -> dict[str, Any]:
    table = model.table_
    items = [question.items.filter(~question.earlier) for question in table.questions]
    return {
        "crowdtally": __version__,
        "model": model.name,
        "reason": label_diagnosis.reason(model),
        "settings": model.get_params() | asked,
        "counts": {
            "labels": sum(question["labels"] for question in questions),
            "items": len(items[0]) if len(items) == 1 else pl.concat(items).n_unique(),
            "workers": len(table.workers),
            "questions": len(questions),
            "groups": len(table.groups) if table.groups != (NO_GROUP,) else 0,
            "gold": sum(int((question.gold != NO_GOLD).sum()) for question in table.questions),
            "repeated": table.repeated,
            "empty": table.empty,
        },
        "convergence": {
            "converged": model.convergence_.converged,
            "iterations": model.convergence_.iterations,
        },
        "questions": questions,
        "rests_on": decisions.RESTS_ON,
        "copies": table.copies,
        "cross_validation": model.record_.get("gold_checks", []),
        "warnings": warnings,
    }
