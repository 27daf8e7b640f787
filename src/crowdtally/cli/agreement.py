"""`crowdtally agreement`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import Documents, Groups, Scale, with_table_options
from crowdtally.formats.options import TableOptions

_SHOWN_PAIRS = 10
_TITLES = {
    "alpha": "alpha",
    "low": "low",
    "high": "high",
    "pairwise_f": "F",
    "f_low": "F low",
    "f_high": "F high",
    "fleiss_kappa": "Fleiss' kappa",
    "items": "items",
}
_PAIR_TITLES = {
    "second": "and",
    "shared": "shared",
    "exact_agreement": "same answer",
    "kappa": "kappa",
    "weighted_kappa": "weighted kappa",
    "f": "F",
}


@with_table_options
def command(
    file: Annotated[Path, Argument(help="Workers' labels, ratings, pairs or spans.")],
    level: Annotated[
        Literal["nominal", "ordinal", "interval", "ratio"] | None,
        Option(
            help="How far apart two answers are. It is ordinal for pairs, or with --scale.",
            show_default="nominal",
        ),
    ] = None,
    groups: Groups = None,
    scale: Scale = None,
    documents: Documents = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the intervals.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    *,
    options: TableOptions,
) -> None:
    """Measure how far workers agree: Krippendorff's alpha, kappas, and F for spans."""
    from crowdtally.audit.agreement import measure_agreement
    from crowdtally.ratings.scale import scales_by_question

    summary = measure_agreement(
        file,
        level=level,
        groups=groups,
        scale=scales_by_question(scale or []),
        documents=documents,
        seed=seed,
        options=options,
    ).summary
    if as_json:
        console.say_json(summary)
        return
    if "pairwise_f" in summary:
        _show_spans(summary)
    else:
        _show_answers(summary)
    for name, key in ("question", "questions"), ("label", "span_labels"), ("group", "groups"):
        _show_table(summary.get(key, []), {name: name} | _TITLES)
    _show_pairs(summary["worker_pairs"])


def _show_answers(summary: dict[str, Any]) -> None:
    console.say(f"Krippendorff's alpha, {summary['level']}: {_alpha(summary)}.")
    if summary["fleiss_kappa"] is not None:
        unordered = "" if summary["level"] == "nominal" else ", which ignores order"
        console.say(f"Fleiss' kappa{unordered}: {summary['fleiss_kappa']:z.3f}.")
    if summary["exact_agreement"] is not None:
        console.say(
            f"Two readers give the same answer {summary['exact_agreement']:.1%} of the time."
        )
    console.say(f"Items compared: {summary['items']:,}, with {summary['labels']:,} labels.")
    if summary["lone_labels"]:
        console.say(f"Labels left out for want of a second reader: {summary['lone_labels']:,}.")


def _show_spans(summary: dict[str, Any]) -> None:
    if summary["pairwise_f"] is not None:
        f = _estimate(summary, "pairwise_f", "f_low", "f_high")
        console.say(f"F between two readers: {f}.")
    console.say(f"Krippendorff's alpha over tokens: {_alpha(summary)}.")
    console.say(f"Documents compared: {summary['items']:,}.")


def _show_pairs(pairs: dict[str, Any]) -> None:
    count, listed = pairs["count"], pairs["listed"]
    console.say(f"\nPairs of workers who share {pairs['fewest_shared']} or more: {count:,}.")
    names = {"mean_kappa": "Cohen's kappa", "mean_weighted_kappa": "weighted kappa", "mean_f": "F"}
    for key, name in names.items():
        if pairs.get(key) is not None:
            console.say(f"Their mean {name}: {pairs[key]:z.3f}.")
    _show_table(listed[:_SHOWN_PAIRS], {"first": "worker"} | _PAIR_TITLES)
    if count > _SHOWN_PAIRS:
        console.say(f"These share the most. --json lists {len(listed):,}.")


def _show_table(rows: list[dict[str, Any]], titles: dict[str, str]) -> None:
    if rows:
        shown = [key for key in titles if key in rows[0]]
        console.say()
        console.say_table(
            [titles[key] for key in shown], ([row[key] for key in shown] for row in rows)
        )


def _alpha(summary: dict[str, Any]) -> str:
    if summary["alpha"] is None:
        return f"undefined, since {summary['undefined']}"
    return _estimate(summary, "alpha", "low", "high")


def _estimate(summary: dict[str, Any], *keys: str) -> str:
    value, low, high = (summary[key] for key in keys)
    if low is None:
        return f"{value:z.3f} (an interval needs two items)"
    return f"{value:z.3f} ({summary['confidence']:.0%} interval {low:z.3f} to {high:z.3f})"
