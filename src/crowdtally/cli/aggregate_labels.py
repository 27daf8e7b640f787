"""`crowdtally aggregate labels`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from crowdtally.cli import console
from crowdtally.cli.compare import show_verdict
from crowdtally.cli.options import with_table_options
from crowdtally.errors import InputError
from crowdtally.formats.options import TableOptions
from crowdtally.labels.models import MODELS

Model = Literal[*MODELS]  # type: ignore[valid-type]


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


@with_table_options
def command(
    file: Annotated[Path, typer.Argument(help="Labels: item, worker, label, and any question.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    gold: Annotated[Path | None, _file("Trusted answers: item, label, and any question.")] = None,
    groups: Annotated[Path | None, _file("Known kinds of worker: worker, group.")] = None,
    items: Annotated[
        Path | None, _file("Items' numbers or text, to predict their class, unread ones too.")
    ] = None,
    candidates: Annotated[
        Path | None,
        _file("Each item's own choices, from `ask concepts`, if no candidates.csv lies beside it."),
    ] = None,
    branches: Annotated[
        Path | None,
        _file("Answers that lead to follow-ups: question, after, label. Else they are found."),
    ] = None,
    no_branches: Annotated[
        bool, typer.Option("--no-branches", help="Keep answers that no earlier answer leads to.")
    ] = False,
    model: Annotated[Model, typer.Option(help="How to merge the labels.")] = "auto",
    covariance: Annotated[
        Literal["full", "diagonal"] | None,
        typer.Option(help="Whether a worker's rates may be correlated.", show_default="full"),
    ] = None,
    questions: Annotated[
        Literal["joint", "separate", "pooled"] | None,
        typer.Option(help="How questions share what is known of a worker.", show_default="joint"),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The positive class of two.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,…", help="Classes or choices to allow for, even if nobody gave them."
        ),
    ] = None,
    repeats: Annotated[
        Literal["all", "share"],
        typer.Option(help="Whether a worker's repeated answers all count, or share one vote."),
    ] = "all",
    keep_copies: Annotated[
        bool,
        typer.Option(
            "--keep-copies",
            help="Count in full the models, and the workers who seem to copy others.",
        ),
    ] = False,
    miss_cost: Annotated[
        float | None,
        typer.Option(metavar="X", help="How many false alarms one missed positive is worth."),
    ] = None,
    recall: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of positives that the model should expect to find. No guarantee.",
        ),
    ] = None,
    save_model: Annotated[
        bool, typer.Option("--save-model", help="Also write the fit, as model.crowdtally.")
    ] = False,
    start: Annotated[
        Path | None, _file("A saved fit whose labels stay on as the workers' history.")
    ] = None,
    no_refit: Annotated[
        bool, typer.Option("--no-refit", help="Score the labels by the saved fit as it is.")
    ] = False,
    max_iterations: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="When the fit gives up.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Seeds the hybrid-confusion sampler.")
    ] = 0,
    *,
    options: TableOptions,
) -> None:
    """Merge labels: a class for each item, rates for each worker, and a report."""
    from crowdtally.labels.aggregate import aggregate_labels

    if branches and no_branches:
        raise InputError("`--branches` and `--no-branches` contradict each other.", "Give one.")
    result = aggregate_labels(
        file,
        gold=gold,
        groups=groups,
        items=items,
        candidates=candidates,
        branches=branches or not no_branches,
        model=model,
        covariance=covariance,
        questions=questions,
        positive=positive,
        classes=[name.strip() for name in (classes or "").split(",") if name.strip()],
        repeats=repeats,
        keep_copies=keep_copies,
        miss_cost=miss_cost,
        recall=recall,
        start=start,
        refit=not no_refit,
        max_iterations=max_iterations,
        seed=seed,
        options=options,
    )
    result.save(out, model=save_model)
    _show(result.summary)
    show_verdict(result.summary)
    console.say(f"Results are in {out}; open {out / 'report.html'} in a browser.")


def _show(summary: dict[str, Any]) -> None:
    counts, fit = summary["counts"], summary["convergence"]
    sizes = ", ".join(f"{name} {counts[name]:,}" for name in ("labels", "items", "workers"))
    ending = "converged" if fit["converged"] else "did not converge"
    console.say(f"{sizes.capitalize()}. The fit {ending} in {fit['iterations']} iterations.")
    console.say(summary["reason"])
    if ticks := [each for each in summary["questions"] if each["question"] in summary["ticks"]]:
        _show_ticks(ticks)
    for question in summary["questions"]:
        if question in ticks:
            continue
        shares = sorted(question["class_shares"].items(), key=lambda pair: -pair[1])
        line = ", ".join(f"{name!r} {share:.1%}" for name, share in shares[:6])
        line = f"{question['question'] or 'Classes'}: {line}{', …' * (len(shares) > 6)}."
        if "threshold" in question:
            line += (
                f" Positive is {question['positive']!r}, from probability "
                f"{question['threshold']:.3g}. Positives that the model expects to miss: "
                f"{question['expected_missed_positives']:,.0f}."
            )
        console.say(line)
    console.say(summary["rests_on"])


def _show_ticks(choices: list[dict[str, Any]]) -> None:
    shares = {choice["question"]: choice["class_shares"]["1"] for choice in choices}
    commonest = sorted(shares, key=lambda name: -shares[name])
    line = ", ".join(f"{name!r} {shares[name]:.1%}" for name in commonest[:8])
    missed = sum(choice.get("expected_missed_positives", 0) for choice in choices)
    console.say(
        f"Items that each choice applies to: {line}{', …' * (len(shares) > 8)}. "
        f"Ticks that the model expects to miss: {missed:,.0f}."
    )
