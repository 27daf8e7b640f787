"""Comparing a group with people, in a file or frame of any kind of answer."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl

from crowdtally import notices
from crowdtally.audit.agreement import kind_of
from crowdtally.comparison.alt_test import EPSILON
from crowdtally.comparison.readings import Crowd
from crowdtally.comparison.result import ComparisonResult
from crowdtally.comparison.roles import Roles
from crowdtally.comparison.summary import Comparison
from crowdtally.data.documents import Corpus
from crowdtally.data.frames import Frame
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.candidates import read_candidates
from crowdtally.formats.corpus import Documents
from crowdtally.formats.labels import read_groups, read_labels_and_gold, read_picks_and_gold
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_pairs
from crowdtally.labels import inputs as labels
from crowdtally.labels.aggregate import blaming, candidates_beside
from crowdtally.labels.comparison import label_crowd
from crowdtally.labels.scale_hint import is_scale
from crowdtally.pairs import table as pairs
from crowdtally.pairs.comparison import pair_crowd
from crowdtally.ratings.aggregate import Steps, read_table
from crowdtally.ratings.comparison import rating_crowd
from crowdtally.spans.comparison import span_crowd
from crowdtally.spans.inputs import read_crowd, read_trusted
from crowdtally.spans.table import SpanTable

Level = Literal["nominal", "interval"]


def compare_group(
    answers: StrPath | Frame | Corpus,
    *,
    groups: StrPath | Frame,
    group: str,
    people: str | Sequence[str] = (),
    epsilon: float = EPSILON,
    level: Level | None = None,
    scale: Steps | Mapping[str, Steps] | None = None,
    truth: StrPath | Frame | Corpus | None = None,
    price: float | None = None,
    group_prices: Mapping[str, float] | None = None,
    documents: Documents | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> ComparisonResult:
    """Ask whether a group's workers can replace people, as `crowdtally compare` does.

    Args:
        answers: Labels, ratings, pairs or spans, as `aggregate` takes them.
        groups: `worker` and `group`, and perhaps `model` and `price`.
        group: The group whose workers are tested.
        people: The groups to compare with. Unless given, all other workers who are not models.
        epsilon: How much more often a person may win than a worker that still matches them.
        level: `interval` for ratings, as it is with a `scale`; or else `nominal`.
        scale: The answers from the lowest up, for all questions or by question.
        truth: Known answers to score everybody on as well. The test never sees them.
        price: What a reading costs from a person with no other price.
        group_prices: What a reading costs by group, in place of the `price` column.
        documents: The text of spans, where `answers` has only offsets.
        seed: Seeds the intervals and the votes.
        options: How to read the files.
    """
    if level is not None:
        labels.check_setting("level", level, Level)
    if not 0 <= epsilon < 1:
        raise InputError(f"Epsilon is {epsilon}.", "Give a share from 0 to under 1, such as 0.1.")
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Give 0 or more.")
    with notices.collecting() as warnings, notices.progress("Comparing"):
        kind = kind_of(answers, options)
        in_vain = {
            "--scale": bool(scale) and (kind != "labels" or level == "nominal"),
            "--level interval": level == "interval" and kind != "labels",
            "--documents": documents is not None and kind != "spans",
            "--truth": truth is not None and kind == "pairs",
        }
        for flag in filter(in_vain.get, in_vain):
            raise InputError(f"{flag} does not apply to {kind}.", "Leave it out.")
        if kind == "spans":
            marked = read_crowd(answers, documents, options)
            known = None if truth is None else read_trusted(truth, "truth", marked, options)
            crowd = span_crowd(SpanTable.from_corpus(marked, known))
        elif kind == "pairs":
            crowd = pair_crowd(pairs.build_table(read_pairs(answers, options), sides_known=True))
        elif scale or level == "interval":
            crowd = rating_crowd(read_table(answers, scale or None, truth, None, options))
        else:
            crowd = _labels(answers, truth, level, options)
        members = read_groups(groups, options)
        roles = Roles.of(crowd.workers, members).priced(price, group_prices or {})
        roles = roles.between(str(group), [people] if isinstance(people, str) else people)
        roles.warn_of_strangers(members)
        comparison = Comparison(crowd, roles, epsilon, seed)
        summary = {"group": str(group)} | comparison.summary() | {"warnings": warnings}
    return ComparisonResult(summary, comparison.test_table(), (answers, groups, truth))


def _labels(
    given: StrPath | Frame,
    truth: StrPath | Frame | None,
    level: Level | None,
    options: TableOptions,
) -> Crowd:
    beside = candidates_beside(given, options) if is_path(given) else None
    offered = None if beside is None else read_candidates(beside, options)
    read = read_labels_and_gold if offered is None else read_picks_and_gold
    answers, known = read(given, truth, options)
    asked = pl.col("question").cast(pl.String) if "question" in answers.columns else pl.lit("")
    some_class = answers.drop_nulls("label").select(asked, "label").unique(pl.first())
    with blaming({"labels": source_of(given, "answers"), "gold": source_of(truth, "truth")}):
        table = labels.build_table(
            answers,
            gold=known,
            positive=dict(some_class.rows()) if offered is None else None,  # Any class will do.
            repeats="share",
            multiple=options.multiple,
            candidates=offered,
        )
    if level is None and offered is None and any(map(is_scale, table.questions)):
        notices.warn(
            "The labels look like a scale, but were compared as unordered classes, so a near miss "
            "counts as a full one. `--level interval` is probably meant."
        )
    return label_crowd(table)
