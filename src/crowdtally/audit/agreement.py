"""Measuring agreement in a file or frame of any kind of answer."""

from collections.abc import Mapping
from typing import Any, get_args

import polars as pl

from crowdtally import notices
from crowdtally.agreement.bootstrap import coefficient
from crowdtally.agreement.cohen import WorkerPairs, cohen_kappas
from crowdtally.agreement.result import AgreementResult
from crowdtally.agreement.summary import summarise
from crowdtally.agreement.table import Answers, tally
from crowdtally.data.documents import Corpus
from crowdtally.data.frames import Frame
from crowdtally.data.model_limits import check_question_count
from crowdtally.data.wordings import usual_wording
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.labels import questions_of, read_groups, read_labels
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.pairs import read_pairs
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.tables.pair_rows import has_pairs, names_winners
from crowdtally.formats.tables.span_rows import has_spans
from crowdtally.formats.tables.table import distinct, first
from crowdtally.maths.agreement import Level, alpha_terms
from crowdtally.pairs.table import agreement_rows, build_table
from crowdtally.ratings.aggregate import Steps, parse_scales
from crowdtally.ratings.reading import by_question, numbers, read_ratings, worded_scale
from crowdtally.ratings.scale import Scale, number_in
from crowdtally.ratings.table import EVERY_QUESTION
from crowdtally.spans.agreement import reader_pairs, span_agreement_summary
from crowdtally.spans.inputs import read_crowd
from crowdtally.spans.table import SpanTable

LISTED_PAIRS = 1000
"""The pairs of workers that the summary lists, from those who share the most items."""
_SAMPLED_LABELS = 50


def measure_agreement(
    answers: StrPath | Frame | Corpus,
    *,
    level: Level | None = None,
    groups: StrPath | Frame | None = None,
    scale: Steps | Mapping[str, Steps] | None = None,
    documents: Documents | None = None,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> AgreementResult:
    """Measure how far workers agree, as `crowdtally agreement` does.

    Args:
        answers: Labels, ratings, pairs or spans, as `aggregate` takes them.
        level: `nominal`, `ordinal`, `interval` or `ratio`. Unless given, it is ordinal for pairs
            or with a `scale`, and otherwise nominal.
        groups: `worker` and `group`.
        scale: The answers from the lowest up, for all questions or by question.
        documents: The text of spans, where `answers` has only offsets.
        seed: Seeds the intervals.
        options: How to read the files.
    """
    if level not in (None, *get_args(Level)):
        raise InputError(f"`level` is {level!r}.", f"Choose from {', '.join(get_args(Level))}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Give 0 or more.")
    scales = parse_scales(scale)
    with notices.collecting() as warnings, notices.progress("Measuring agreement"):
        kind = kind_of(answers, options)
        in_vain = {
            "--scale": bool(scales) and kind != "labels",
            "--documents": documents is not None and kind != "spans",
            f"--level {level}": level not in (None, "nominal") and kind == "spans",
        }
        for flag in filter(in_vain.get, in_vain):
            raise InputError(f"{flag} does not apply to {kind}.", "Leave it out.")
        if kind == "spans":
            crowd = read_crowd(answers, documents, options)
            members = _members(groups, pl.Series(crowd.workers), options)
            spans = SpanTable.from_corpus(crowd, groups=dict(members.rows()))
            summary, pairs = span_agreement_summary(spans, seed), reader_pairs(spans)
        else:
            if kind == "pairs":
                rows = agreement_rows(build_table(read_pairs(answers, options)))
                level = level or "ordinal"
            else:
                rows, level = _labels(answers, level, scales, options)
            table = Answers.of(rows, level)
            summary = summarise([table], level, _members(groups, table.workers, options), seed)
            pairs = cohen_kappas(table, level)
        _warn_of_limits(summary, pairs)
    summary["worker_pairs"] = pairs.record() | {"listed": pairs.table.head(LISTED_PAIRS).to_dicts()}
    return AgreementResult(summary | {"warnings": warnings}, pairs.table, answers)


def kind_of(given: StrPath | Frame | Corpus, options: TableOptions) -> str:
    """`spans`, `ticks`, `pairs`, or else `labels`, which ratings are too."""
    if isinstance(given, Corpus):
        return "spans"
    if options.multiple:
        return "ticks"
    if is_path(given):
        with notices.collecting(quiet=True):  # Whoever reads the file next will hear them.
            found = detect(source := Source(given, options))
            if not found.is_table:
                return found.content if found.content in ("spans", "pairs") else "labels"
            table = open_table(source)
    else:
        table = frame_table(given, "answers", options)
    if has_spans(table):
        return "spans"
    return "pairs" if has_pairs(table) or names_winners(table) else "labels"


def _labels(
    given: StrPath | Frame,
    level: Level | None,
    scales: Mapping[str, Scale],
    options: TableOptions,
) -> tuple[pl.DataFrame, Level]:
    """Read classes or ratings, and settle the level."""
    if options.multiple:  # Each answer is 1 or 0, which all levels measure alike.
        return read_labels(given, options), level or "nominal"
    if scales or level not in (None, "nominal"):
        return _ratings(given, scales, level, options), level or "ordinal"
    try:
        rows = read_labels(given, options)
    except InputError as refusal:  # A slider's numbers are too many to pass for classes.
        try:
            with notices.collecting(quiet=True):
                rows = _ratings(given, {}, level, options)
        except InputError:
            raise refusal from None
    check_question_count(questions_of(rows), source_of(given, "answers"))
    if level is None and _looks_like_a_scale(rows):
        notices.warn(
            "The labels look like a scale, but were compared as unordered classes, so a near miss "
            "counts as a full one. `--level ordinal` is probably meant."
        )
    return rows, "nominal"


def _ratings(
    given: StrPath | Frame, scales: Mapping[str, Scale], level: Level | None, options: TableOptions
) -> pl.DataFrame:
    """Read labels as numbers, just as `aggregate ratings` does."""
    table, _ = read_ratings(given, options, scales)
    table = table.filter(table.frame["label"].is_not_null())
    if table.frame.is_empty():
        raise table.error("There are no ratings here.", "Add a row for each rating.")
    check_question_count(questions_of(table.frame), table.source)
    questions, parts = by_question(table), []
    for name in sorted(scales.keys() - {EVERY_QUESTION, *questions}):
        notices.warn(f"There is a scale for {name!r}, but nobody answered a question of that name.")
    for name, part in questions.items():
        scale = scales.get(name) or scales.get(EVERY_QUESTION) or worded_scale(part)
        values = pl.Series("label", numbers(part, scale, on_steps=True))
        if level == "ratio" and (negative := values < 0).any():
            problem = f"The ratio level has no place for {values[first(negative)]:g}, below zero."
            raise part.error(problem, "Use --level interval.", first(negative))
        parts.append(part.frame.with_columns(values))
    return pl.concat(parts)


def _looks_like_a_scale(rows: pl.DataFrame) -> bool:
    """Whether a question has the words of a well-known scale, or numbers in order."""
    for part in rows.partition_by("question") if "question" in rows.columns else [rows]:
        found = distinct(part["label"]).sort().head(_SAMPLED_LABELS).to_list()
        steps = {number_in(label) for label in found} - {None}
        if usual_wording(found) or (len(steps) > max(2, len(found) - 2) and not _are_codes(part)):
            return True
    return False


def _are_codes(rows: pl.DataFrame) -> bool:
    """Whether workers agree, and yet their many misses are no nearer than chance would put them."""
    rows = rows.with_columns(pl.col("label").cast(pl.String).cast(pl.Float64, strict=False))
    votes = tally(Answers.of(rows, "ordinal")).votes
    nominal, ordinal = alpha_terms(votes, "nominal"), alpha_terms(votes, "ordinal")
    unordered, ordered = coefficient(nominal) or 0, coefficient(ordinal) or 0
    return nominal.observed.sum() > 100 and unordered > 0.2 and 1 - ordered > 0.9 * (1 - unordered)


def _members(
    groups: StrPath | Frame | None, workers: pl.Series, options: TableOptions
) -> pl.DataFrame:
    if groups is None:
        return pl.DataFrame(schema={"worker": pl.String, "group": pl.String})
    members = read_groups(groups, options).select("worker", "group")
    if len(lost := workers.filter(~workers.is_in(members["worker"].implode()))):
        message = f"Workers with no group count only overall: {len(lost):,}, such as {lost[0]!r}."
        notices.warn(message, source_of(groups, "groups"))
    return members


def _warn_of_limits(summary: dict[str, Any], pairs: WorkerPairs) -> None:
    if repeated := summary.get("repeated_labels"):
        notices.warn(
            f"Labels from a worker who had already answered that item: {repeated:,}. A worker's "
            "answers on an item share one vote, and are not compared with each other."
            + " If they are several ticks, give --multiple."
            * (summary["level"] == "nominal")
        )
    if pairs.left_out:
        notices.warn(
            f"There are too many pairs of workers to compare them all, so the {pairs.left_out:,} "
            "least busy workers are in no pair. Alpha still counts everybody."
        )
