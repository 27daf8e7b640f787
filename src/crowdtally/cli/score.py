"""`crowdtally score`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.kinds import refuse_options
from crowdtally.cli.options import with_table_options
from crowdtally.formats.options import TableOptions

if TYPE_CHECKING:
    from crowdtally.labels.scoring import LabelScores
    from crowdtally.spans.scoring import Score, SpanScores

_RATES = ("precision", "recall", "f")


@with_table_options
def command(
    found: Annotated[Path, Argument(help="Labels or spans, such as items.csv or spans.csv.")],
    truth: Annotated[Path, Argument(help="The true labels or spans.")],
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="Labels: the class whose scores lead.")
    ] = None,
    overlap: Annotated[
        bool, Option("--overlap", help="Spans: any overlap is a match, not only the same ends.")
    ] = False,
    ignore_labels: Annotated[
        bool, Option("--ignore-labels", help="Spans: match whatever their labels.")
    ] = False,
    documents: Annotated[
        Path | None, Option(metavar="FILE", help="Spans: the text, to check offsets against.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Spans: seeds the bootstrap.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Score labels or spans against the truth."""
    from crowdtally.formats.detect import holds_spans

    if holds_spans(truth, options) or holds_spans(found, options):
        from crowdtally.spans.scoring import score_corpus

        refuse_options({"--positive": positive}, "spans")
        spans = score_corpus(
            found,
            truth,
            matching="overlap" if overlap else "strict",
            ignore_labels=ignore_labels,
            documents=documents,
            seed=seed,
            options=options,
        )
        _show_spans(spans, as_json)
    else:
        from crowdtally.labels.scoring import score_labels

        unused = {"--overlap": overlap, "--ignore-labels": ignore_labels, "--documents": documents}
        refuse_options(unused, "labels")
        _show_labels(score_labels(found, truth, positive=positive, options=options), as_json)


def _show_labels(scores: "LabelScores", as_json: bool) -> None:
    if as_json:
        questions = {name: asdict(score) for name, score in scores.by_question.items() if name}
        console.say_json(
            asdict(scores.overall) | {"missing": scores.missing, "questions": questions}
        )
        return
    parts = {"All": scores.overall}.items()
    several = len(scores.by_question) > 1
    console.say_table(
        ("Question" if several else "", "Items", "Accuracy", "Balanced", "Brier", "AUC"),
        [
            (name, f"{s.items:,}", s.accuracy, s.balanced_accuracy, s.brier, s.auc)
            for name, s in (*(scores.by_question.items() if several else ()), *parts)
        ],
    )
    console.say()
    console.say_table(
        ("Class", "Items", "Precision", "Recall", "F"),
        [
            (f"{question}: {name}" if several else name, f"{s.items:,}", s.precision, s.recall, s.f)
            for question, score in scores.by_question.items()
            for name, s in score.classes.items()
        ],
    )


def _show_spans(scores: "SpanScores", as_json: bool) -> None:
    if as_json:
        labels = {label: _record(score) for label, score in scores.by_label.items()}
        console.say_json(
            _record(scores.overall) | {"documents": scores.n_documents, "labels": labels}
        )
        return
    labelled = scores.by_label.items() if len(scores.by_label) > 1 else ()
    console.say_table(
        ("Label", "Precision", "Recall", "F"),
        [
            (label, *(_with_interval(score, rate) for rate in _RATES))
            for label, score in (*labelled, ("All", scores.overall))
        ],
    )
    right, wrong, missed = scores.overall.counts
    console.say(
        f"\nSpans: {right:,} right, {wrong:,} wrong, {missed:,} missed. "
        f"Documents: {scores.n_documents:,}. Brackets hold 95% bootstrap intervals."
    )


def _record(score: "Score") -> dict[str, Any]:
    rates = {rate: getattr(score.counts, rate) for rate in _RATES}
    return rates | score.counts._asdict() | {"intervals": score.intervals}


def _with_interval(score: "Score", rate: str) -> str:
    low, high = score.intervals[rate]
    return f"{getattr(score.counts, rate):.3f} ({low:.3f}–{high:.3f})"
