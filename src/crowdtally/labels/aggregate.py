"""Aggregating labels, from files or frames to a result that can be saved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from math import inf
from os import fspath
from pathlib import Path
from typing import Any

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.data.ticks import tick_questions
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path
from crowdtally.formats.candidates import CANDIDATES_FILE, read_candidates
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_groups, read_labels_and_gold, read_picks_and_gold
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.tables.item_rows import shown_columns
from crowdtally.labels import diagnosis
from crowdtally.labels.branches.finding import describe, find_branches
from crowdtally.labels.branches.following import Branches
from crowdtally.labels.branches.reading import read_branches
from crowdtally.labels.classes import Positive
from crowdtally.labels.inputs import Classes, Repeats, build_table
from crowdtally.labels.models import model_class
from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.candidates import AmongCandidates
from crowdtally.labels.models.majority_vote import MajorityVote
from crowdtally.labels.models.populations import Covariance, QuestionSharing
from crowdtally.labels.models.saving import load_model
from crowdtally.labels.models.ticks import SeveralTicks
from crowdtally.labels.result import LabelResult
from crowdtally.labels.table import LabelTable
from crowdtally.labels.unticked import with_unticked
from crowdtally.notices import collecting, progress, warn

NO_GUARANTEE = (
    "`--recall` sets the threshold by the model's own probabilities, so it is no guarantee: the "
    "real recall can be far lower. `crowdtally audit screen` certifies recall."
)


def aggregate_labels(
    labels: StrPath | Frame,
    *,
    gold: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    items: StrPath | Frame | None = None,
    candidates: StrPath | Frame | None = None,
    branches: StrPath | Frame | bool = True,
    model: str | LabelModel = "auto",
    covariance: Covariance | None = None,
    questions: QuestionSharing | None = None,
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
    multiple: bool = False,
    options: TableOptions = DETECT,
) -> LabelResult:
    """Merge a crowd's labels, as `crowdtally aggregate labels` does. Nothing is written.

    Args:
        labels: A file or frame with `item` (or `task`), `worker`, `label` and perhaps `question`.
        gold: Trusted answers: `item`, `label` and perhaps `question`.
        groups: `worker` and `group`, and perhaps `model` and `price`.
        items: `item`, and columns of numbers or text that help to predict its class.
        candidates: Each item's own choices, where labels are concepts: `item`, `rank` and
            `concept`. A candidates.csv beside `labels` is found unaided. With candidates,
            `items` only gives texts for the report.
        branches: Which questions follow which answers: `question`, `after` and `label`. A follow-up
            gets a label only where the merged answers lead to it. True finds the branches from
            who answered what, and False merges each question alone.
        model: `auto`, `majority`, `dawid-skene`, `two-coin`, `hybrid-confusion`,
            `correlated`, `ticks` or `candidates`, of which `auto` chooses the last two where they
            apply; or an estimator whose settings to use.
        covariance: `full` (the default) or `diagonal`, for `auto` and `correlated`.
        questions: `joint` (the default), `separate` or `pooled`, for the same two.
        positive: The positive class of two, for all questions or by question.
        classes: Classes to allow for even if nobody gave them, for all questions or by question.
            With `multiple`, a list names choices.
        repeats: Whether a worker's repeated answers `all` count, or `share` one vote.
        keep_copies: For `auto`: count in full the models, and workers who seem to copy others.
        miss_cost: How many false alarms one missed positive is worth; sets the threshold.
        recall: The share of positives that the model should expect to find; sets the threshold.
            It is no guarantee: `screen_next` certifies recall.
        start: A fitted or saved model whose labels stay on as the workers' history.
        refit: False scores the labels by `start` as it is.
        max_iterations: When the fit gives up.
        seed: Seeds `hybrid-confusion`. The other models draw no random numbers.
        multiple: Workers ticked all the choices that apply. Each choice becomes a question,
            with the label 1 or 0.
        options: How to read the files.
    """
    check_cost_or_recall(miss_cost, recall)
    options = replace(options, multiple=multiple or options.multiple)
    if candidates is not None:
        options.refuse_multiple("candidates, of which a worker picks one")
    arguments = {"labels": labels, "gold": gold, "groups": groups, "items": items}
    if candidates is None and is_path(labels):
        candidates = candidates_beside(labels, options)
    arguments |= {"branches": branches, "candidates": candidates}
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
    with collecting() as warnings, blaming(files):
        with progress("Reading"):
            described = None if items is None else read_items(items, options, companion=True)
            offered = None if candidates is None else read_candidates(candidates, options)
            read = read_labels_and_gold if offered is None else read_picks_and_gold
            answers, trusted = read(labels, gold, options)
            if options.multiple:
                answers, classes = _with_known_choices(answers, classes, earlier)
            members = None if groups is None else read_groups(groups, options)
            table = build_table(
                answers,
                gold=trusted,
                groups=members,
                items=described if offered is None else None,
                positive=positive,
                classes=classes,
                repeats=repeats,
                earlier=None if earlier is None else earlier.table_,
                multiple=options.multiple,
                named_ticks=isinstance(estimator, SeveralTicks),
                candidates=offered,
            )
            del answers  # A long file's rows take several times the memory of its table.
        estimator = _suited(estimator, table)
        conditions = _branches(branches, table)
        if earlier is None or refit:
            estimator.fit_table(table, earlier)
        else:
            estimator = earlier.apply_table(table)
        diagnosis.warn_of_doubts(estimator)
        if recall is not None:
            warn(NO_GUARANTEE)
    asked: dict[str, Any] = {
        "repeats": repeats,
        "miss_cost": miss_cost,
        "recall": recall,
        "seed": seed,
    }
    asked["branches"] = conditions
    texts = None if described is None else shown_columns(described)
    return LabelResult(
        estimator.with_frames_like(labels), asked, warnings, [*files.values()], texts, members
    )


@contextmanager
def blaming(files: Mapping[str, StrPath]) -> Iterator[None]:
    """Where an error names the argument that held the fault, name that argument's file."""
    try:
        yield
    except InputError as error:
        if error.source is not None and error.source in files:
            error.source = fspath(files[error.source])
        raise


def candidates_beside(labels: StrPath, options: TableOptions) -> StrPath | None:
    """The candidates in the labels' folder, unless they are for other items altogether."""
    path = Path(labels).parent / CANDIDATES_FILE
    if path.is_file() and not options.multiple:
        with collecting(quiet=True), suppress(InputError):  # Reading in earnest will say it all.
            offered = read_candidates(path, options)["item"].implode()
            items = read_picks_and_gold(labels, None, options)[0]["item"]
            return path if items.cast(pl.String).is_in(offered).any() else None
    return None


def _with_known_choices(
    answers: pl.DataFrame, classes: Classes | None, earlier: LabelModel | None
) -> tuple[pl.DataFrame, Classes | None]:
    """Add the choices that an earlier fit had, or that a list of `classes` names, and uses up."""
    known = [q.name for q in earlier.table_.questions if q.is_tick] if earlier else []
    if classes and not isinstance(classes, Mapping):
        known, classes = [*known, *map(str, classes)], None
    return with_unticked(answers, dict.fromkeys(known)) if known else answers, classes


def _suited(estimator: LabelModel, table: LabelTable) -> LabelModel:
    """The default model, in the form that suits ticks or candidates; or another, if it can cope."""
    if type(estimator) is not AutoLabels:
        if table.among_candidates and not isinstance(estimator, AmongCandidates | MajorityVote):
            problem = f"The {estimator.name} model would take a candidate's rank for a class."
            raise InputError(problem, "With candidates, use `--model auto` or `majority`.")
        return estimator
    _mention_ticks(table)
    if table.among_candidates:
        return AmongCandidates(**estimator.get_params())
    is_ticks = table.ticks and estimator.questions == "joint"
    return SeveralTicks(**estimator.get_params()) if is_ticks else estimator


def _mention_ticks(table: LabelTable) -> None:
    """Names cannot tell choices from questions that stand alone, so only the user may."""
    if not table.ticks and (names := tick_questions({q.name: q.classes for q in table.questions})):
        warn(
            f"Questions such as {names[0]!r} are merged as questions of their own. If they are "
            "choices, of which workers ticked all that apply, use `--model ticks`."
        )


def _branches(given: StrPath | Frame | bool, table: LabelTable) -> Branches:
    if not isinstance(given, bool):
        return read_branches(given, table)
    found = find_branches(table) if given else {}
    if found:
        warn(
            f"The questions seem to branch. Workers answered {describe(found)}. So an item gets "
            "only the answers that its merged earlier answers lead to. `--no-branches` keeps all."
        )
    return found


def _estimator(model: str | LabelModel, seed: int, settings: dict[str, Any]) -> LabelModel:
    cls = type(model) if isinstance(model, LabelModel) else model_class(model)
    own = model.get_params() if isinstance(model, LabelModel) else {}
    known = {field.name for field in fields(cls)}
    if unused := [name for name in settings if name not in known]:
        flag = "--" + unused[0].replace("_", "-")
        warn(f"The {cls.name} model has no use for `{flag}`, and ignored it.")
    chosen = {"seed": seed} | own | settings
    return cls(**{name: value for name, value in chosen.items() if name in known})


def check_cost_or_recall(miss_cost: float | None, recall: float | None) -> None:
    """Refuse a cost or a recall target that sets no threshold."""
    if miss_cost is not None and recall is not None:
        raise InputError("A miss cost and a recall target both set the threshold.", "Give one.")
    if miss_cost is not None and not 0 < miss_cost < inf:
        raise InputError(
            f"The miss cost is {miss_cost}.", "Give how many false alarms one miss is worth."
        )
    if recall is not None and not 0 < recall <= 1:
        raise InputError(f"The recall target is {recall}.", "Give a share such as 0.95.")
