"""Screening until a given recall is certain, at 95% confidence."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdtally import __version__
from crowdtally.audit.drawing import audit_type_for
from crowdtally.audit.labels.merged import Labels, MergedLabels, read_merged
from crowdtally.audit.labels.sheets import KEYS, read_answers
from crowdtally.audit.sheets import Answers
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.aggregate import check_cost_or_recall
from crowdtally.labels.classes import Positive
from crowdtally.maths import recall_stopping
from crowdtally.reports.notebook import Preview, previewed
from crowdtally.reports.page import render

STAGES = ("gold", "ranked", "random", "other")
"""Why an item is read: it was known before, by its rank, at random, or by the reader's choice."""

_SMALL_BATCH = 20


@previewed
@dataclass(frozen=True, repr=False, eq=False)
class ScreeningStep:
    """Where a screening stands.

    Attributes:
        done: Whether the recall is certified.
        batch: The items to read next: a frame with `item`, empty once done.
        read, found: How many items have an answer, and how many of those are positive.
        total: How many items there are.
        left: How many more must be read if none of them is positive.
        history: The items that have an answer, in the order that the method takes them:
            a Polars frame with `item`, `label`, `positive`, and `stage`.
    """

    done: bool
    batch: Frame
    read: int
    found: int
    total: int
    left: int
    history: pl.DataFrame
    recall: float
    positive: str
    seed: int

    @property
    def methods(self) -> str:
        """A paragraph for a paper, which says what has been done so far."""
        return methods_of(self, "from the merged crowd labels")

    def _preview(self) -> Preview:
        rows = [("items", self.total), ("read", self.read), ("found", self.found)]
        if not self.done:
            rows += [("left to read, at least", self.left), ("in this batch", len(self.batch))]
        state = "certified" if self.done else "not certified yet"
        title = f"Screening for {self.positive!r}: a recall of {100 * self.recall:g}% is {state}"
        return Preview(title, rows)


def methods_of(step: ScreeningStep, ranking: str, known: str = "") -> str:
    """The methods, given a phrase on the source of the `ranking` and a sentence on the `known`."""
    words = {"ranking": ranking, "known": known, "version": __version__}
    return " ".join(render("audit/report/methods.txt", step=step, **words).split())


def screen_next(
    results: Labels,
    answers: Answers | None = None,
    *,
    recall: float = 0.95,
    positive: Positive | None = None,
    batch: int = 50,
    seed: int = 0,
    question: str | None = None,
    options: TableOptions = DETECT,
) -> ScreeningStep:
    """Say what to read next, or that the recall is certified, as `crowdtally audit screen` does.

    Args:
        results: What `aggregate_labels` returned, its `items`, or its folder.
        answers: Every `item` and `label` so far: a file, a frame, or a list of them.
        recall: The share of all positives that the reader must have found.
        positive: The class to find, if not the merge's own.
        batch: The most items to hand out at a time. It may change from call to call.
        seed: Seeds the random order. Keep it, `recall` and `results` the same to the end.
        question: The question to screen on, where there are several.
        options: How to read files of answers.
    """
    merged = read_question(results, positive, question)
    return next_step(merged, read_answers(answers, merged.classes, options), recall, batch, seed)


def read_question(results: Labels, positive: Positive | None, question: str | None) -> MergedLabels:
    """Read a result, and keep the one question that is screened on."""
    if (kind := audit_type_for(results).kind) != "labels":
        source = source_of(results, "results")
        raise InputError(f"These are {kind}.", "Screening needs merged labels.", source=source)
    merged = read_merged(results, positive)
    if question is None and len(merged.classes) == 1:
        (question,) = merged.classes
    if question not in merged.classes:
        choices = ", ".join(map(repr, list(merged.classes)[:12]))
        remedy = (
            f"Name one of {choices} with `--question`." if any(merged.classes) else "Leave it out."
        )
        several = "The result has several questions."
        raise InputError(f"There is no question {question!r}." if question else several, remedy)
    if question not in merged.positive:
        raise InputError("There are not two classes.", "Name the one to find with `--positive`.")
    return MergedLabels(
        merged.rows.filter(question=question),
        {question: merged.classes[question]},
        {question: merged.positive[question]},
        merged.blank,
    )


def next_step(
    merged: MergedLabels, answers: pl.DataFrame, recall: float, batch: int, seed: int
) -> ScreeningStep:
    """Follow the method from its start, as if every item that is unread were negative.

    If it then needs none of those, it has truly ended. If not, they are the ones to read.
    """
    check_cost_or_recall(None, recall)
    if batch < 1:
        raise InputError(f"The batch size is {batch}.", "Give a number such as 50.")
    _refuse_strays(merged, answers)
    (positive,) = merged.positive.values()
    rows = merged.rows.with_columns(merged.lots("screen", seed))
    rows = rows.join(answers.select(*KEYS, "answer"), on=KEYS, how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("answer").fill_null(pl.when("gold").then("label")))
    rows = _in_reading_order(
        rows.with_columns(positive=pl.col("answer").eq_missing(positive)), recall
    )
    read = rows.drop_nulls("answer")
    wanted = rows.filter(pl.col("answer").is_null() & (pl.col("stage") != "other"))
    # Random items are read early only to fill a small batch: more of the ranking may come first.
    ranked = wanted.filter(stage="ranked").height
    size = min(batch, max(ranked, _SMALL_BATCH)) if ranked else batch
    return ScreeningStep(
        done=wanted.is_empty(),
        batch=merged.given_back(wanted.head(size).sort("lot")),
        read=read.height,
        found=int(read["positive"].sum()),
        total=rows.height,
        left=wanted.height,
        history=read.select("item", label="answer", positive="positive", stage="stage"),
        recall=recall,
        positive=positive,
        seed=seed,
    )


def _in_reading_order(rows: pl.DataFrame, recall: float) -> pl.DataFrame:
    """Order the rows as the method reads them, and give each its `stage`."""
    gold, ranking = rows.filter("gold"), rows.filter(~pl.col("gold"))
    ranking = ranking.sort("chance", descending=True, maintain_order=True)
    known = int(gold["positive"].sum())
    ranked = recall_stopping.ranked_length(ranking["positive"].to_numpy(), known, recall)
    top, rest = ranking.head(ranked), ranking.slice(ranked).sort("lot", maintain_order=True)
    found = known + int(top["positive"].sum())
    drawn = recall_stopping.random_length(rest["positive"].to_numpy(), found, recall)
    stages = np.repeat(range(len(STAGES)), [gold.height, ranked, drawn, rest.height - drawn])
    return pl.concat([gold, top, rest]).with_columns(stage=pl.Series(STAGES).gather(stages))


def _refuse_strays(merged: MergedLabels, answers: pl.DataFrame) -> None:
    if len(strays := answers.join(merged.rows, on=KEYS, how="anti", maintain_order="left")):
        row = strays.row(0, named=True)
        raise InputError(
            f"Item {row['item']!r} is not in the results.",
            "If a spreadsheet changed the id, keep the sheet's `ref` column.",
            source=row["source"],
            line=row["line"],
        )
