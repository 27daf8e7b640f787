"""What aggregating labels found: a label for each item, the summary, and the files."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdtally import __version__
from crowdtally.comparison.merged import compare_models, with_model_names
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, new_files
from crowdtally.formats.output import write_csv, write_frames, write_json
from crowdtally.labels import diagnosis
from crowdtally.labels.agreement import label_agreement
from crowdtally.labels.branches.following import Branches, in_order, led_to
from crowdtally.labels.candidates import with_concepts
from crowdtally.labels.comparison import label_crowd
from crowdtally.labels.flags import flagged_workers
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.output_tables import RULED_OUT, likeliest
from crowdtally.labels.models.saving import save_model
from crowdtally.labels.table import NO_GOLD, NO_GROUP, LabelTable
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.notices import progress
from crowdtally.reports.notebook import Cell, Preview, previewed
from crowdtally.reports.page import counted
from crowdtally.reports.ranking import with_ranks
from crowdtally.result import TEXTS_FILE

MODEL_FILE = "model.crowdtally"
_CONFUSION_ROWS = 500_000
RESTS_ON = (
    "These figures are the model's own expectation, and cannot see a mistake that workers share. "
    "`crowdtally audit draw` checks them on a sample."
)


@previewed
class LabelResult:
    """What `aggregate_labels` found. Tables are the type of frame that it was given.

    Attributes:
        items: Each item's label and probabilities.
        workers: Each worker's rates, with 90% intervals, any flag, and their rank.
        confusion: Each worker's confusion matrix.
        summary: Settings, counts, convergence, agreement and warnings, as plain data.
        model: The fitted estimator.
        texts: Each item's title, abstract, text or image, if `items` had any, as a Polars frame.
    """

    def __init__(
        self,
        model: LabelModel,
        settings: dict[str, Any],
        warnings: list[str],
        inputs: Sequence[StrPath],
        texts: pl.DataFrame | None,
        groups: pl.DataFrame | None = None,
    ) -> None:
        table = model.table_
        self._groups = _members(table) if groups is None else groups
        self.model, self.texts, self._inputs = model, texts, inputs
        aims = settings["miss_cost"], settings["recall"]
        self._chosen, questions = _decide(model, *aims, settings.get("branches", {}))
        self._fitted = copy.copy(model)  # As it is now, though `model` may be fitted further.
        self.outline = _summary(model, settings, questions, warnings)
        """The summary without agreement or comparison, which a campaign's refits never use."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        table, seed = self.model.table_, self.outline["settings"]["seed"]
        comparison = compare_models(lambda: label_crowd(table), self._groups, seed)
        return self.outline | {"agreement": label_agreement(table, seed)} | comparison

    @cached_property
    def items(self) -> Frame:
        return self.model.as_input_frame(self._items)

    @cached_property
    def workers(self) -> Frame:
        return self.model.as_input_frame(self._workers)

    @cached_property
    def confusion(self) -> Frame:
        return self.model.confusion_

    def report(self) -> str:
        """Return the report as one page of HTML."""
        from crowdtally.labels.report.page import render_label_report  # Matplotlib is slow to load.

        tables = self._by_class, self._workers
        return render_label_report(self.model, *tables, self.summary, self.texts)

    def save(self, folder: StrPath, *, model: bool = False) -> None:
        """Write the tables, summary.json and report.html; with `model`, model.crowdtally too."""
        with new_files(folder, inputs=self._inputs) as scratch, progress("Writing results"):
            # Each of these takes memory that is free again for the next.
            write_json(self.summary, scratch / "summary.json")
            _write_rounded(self.model.confusion_tables(_CONFUSION_ROWS), scratch / "confusion.csv")
            _write_rounded([self._workers], scratch / "workers.csv")
            _write_rounded([self._items], scratch / "items.csv")
            if self.texts is not None:
                write_csv(self.texts, scratch / TEXTS_FILE)
            (scratch / "report.html").write_text(self.report(), encoding="utf-8")
            if model:
                save_model(self.model, scratch / MODEL_FILE)

    @cached_property
    def _by_class(self) -> pl.DataFrame:
        return self._fitted.item_table(self._chosen)

    @cached_property
    def _items(self) -> pl.DataFrame:
        question = self._fitted.table_.among_candidates
        return self._by_class if question is None else with_concepts(self._by_class, question)

    @cached_property
    def _workers(self) -> pl.DataFrame:
        rates, flags = self.model.worker_table(), flagged_workers(self.model)
        flagged = rates.join(flags, ["worker", "question"], how="left", maintain_order="left")
        return with_ranks(with_model_names(flagged, self._groups), "accuracy")

    def _preview(self) -> Preview:
        counts, fit = self.summary["counts"], self.summary["convergence"]
        ending = "converged" if fit["converged"] else "did not converge"
        rows: list[tuple[str, Cell]] = [
            ("model", f"{self.model.name}, {ending} in {counted(fit['iterations'], 'iteration')}"),
            *((name, counts[name]) for name in ("labels", "items", "workers", "gold")),
            ("warnings", len(self.summary["warnings"])),
        ]
        for question in self.summary["questions"]:
            shares = sorted(question["class_shares"].items(), key=lambda pair: -pair[1])
            spelled = ", ".join(f"{name!r} {share:.1%}" for name, share in shares)
            rows.append((question["question"] or "class shares", spelled))
        return Preview("LabelResult", rows, rest=".summary")


def _write_rounded(tables: Iterable[pl.DataFrame], path: Path) -> None:
    """Write tables that have the same columns as one CSV file, with eight decimals."""

    def parts() -> Iterator[pl.DataFrame]:
        for table in tables:
            for start in range(0, max(table.height, 1), rows := 400_000 // table.width):
                yield table.slice(start, rows).with_columns(pl.selectors.float().round(8))

    write_frames(parts(), path)


def _members(table: LabelTable) -> pl.DataFrame:
    """The groups and the models that a table remembers, as one from a saved fit does."""
    groups = pl.Series("group", table.groups).gather(table.worker_groups)
    models = pl.when(pl.col("worker").is_in(list(table.models))).then("worker")
    return pl.DataFrame([table.workers.alias("worker"), groups]).with_columns(model=models)


def _decide(
    model: LabelModel, miss_cost: float | None, recall: float | None, branches: Branches
) -> tuple[list[Ints], list[dict[str, Any]]]:
    """Choose each item's label, and describe each question for the summary."""
    aimed = miss_cost is not None or recall is not None
    if aimed and all(question.positive is None for question in model.table_.questions):
        raise InputError(
            "A miss cost or a recall target needs a question with two classes.", "Leave it out."
        )
    table, class_shares = model.table_, model.class_shares_
    names = [question.name for question in table.questions]
    chosen: dict[int, Ints] = {}
    described = {}
    for q in map(names.index, in_order(names, branches)):
        question, probabilities = table.questions[q], model.probabilities_[q]
        labels, applies = likeliest(probabilities), led_to(table, branches, q, chosen)
        shown = ~question.history & applies
        shares = probabilities[applies].mean(axis=0) if 0 < applies.mean() < 1 else class_shares[q]
        about: dict[str, Any] = {
            "question": question.name,
            "classes": list(question.classes),
            "positive": None if question.positive is None else question.classes[question.positive],
            "class_shares": dict(zip(question.classes, shares.tolist(), strict=True)),
            "items": int(shown.sum()),
            "labels": round(float(question.n_labels[~question.history].sum())),
            "ruled_out": int((~question.history & ~applies).sum()),
            "gold_ruled_out": int((question.gold != NO_GOLD)[~question.history & ~applies].sum()),
        }
        if question.positive is not None and shown.any():
            chance = probabilities[:, question.positive]
            threshold = _threshold(chance[shown], miss_cost, recall)
            if aimed:
                labels = ((chance >= threshold) == question.positive).astype(labels.dtype)
            expected = _expected_errors(chance[shown], labels[shown] == question.positive)
            about |= {"threshold": threshold, **expected}
        chosen[q], described[q] = np.where(applies, labels, RULED_OUT), about
    return [chosen[q] for q in sorted(chosen)], [described[q] for q in sorted(chosen)]


def _threshold(positive: Floats, miss_cost: float | None, recall: float | None) -> float:
    """The lowest probability at which to call an item positive, given each one's, (items,)."""
    if recall is None:
        return 1 / (1 + (miss_cost or 1))
    ranked = np.sort(positive)[::-1]
    found = np.cumsum(ranked)
    return float(ranked[np.searchsorted(found, recall * found[-1])]) if found[-1] else 1.0


def _expected_errors(positive: Floats, called: Bools) -> dict[str, float]:
    """What to expect if the `called` items are taken as positive, and the model is right."""
    missed, total = float(positive[~called].sum()), float(positive.sum())
    return {
        "expected_missed_positives": missed,
        "expected_false_alarms": float((1 - positive[called]).sum()),
        "expected_recall": 1 - missed / total if total else 1.0,
    }


def _summary(
    model: LabelModel,
    settings: dict[str, Any],
    questions: list[dict[str, Any]],
    warnings: list[str],
) -> dict[str, Any]:
    table = model.table_
    items = [question.items.filter(~question.history) for question in table.questions]
    return {
        "crowdtally": __version__,
        "model": model.name,
        "reason": diagnosis.reason(model) + diagnosis.ruled_out(questions),
        "settings": model.get_params() | settings,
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
        "ticks": [table.questions[q].name for q in table.ticks],
        "rests_on": RESTS_ON,
        "copies": table.copies,
        "cross_validation": model.record_.get("gold_checks", []),
        "warnings": warnings,
    }
