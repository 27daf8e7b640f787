"""Arguments and options that several commands share: for reading a file, and for the policy."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crowdtally.adaptive.policy import Policy
from crowdtally.errors import InputError
from crowdtally.formats.options import DETECT

Command = Callable[..., None]

CampaignFolder = Annotated[Path, Argument(metavar="DIR", help="The campaign.")]
DocumentsOption = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="The text for a table of spans, if no documents.jsonl lies beside it."
    ),
]
Groups = Annotated[Path | None, Option(metavar="FILE", help="Each worker's group.")]
Documents = Annotated[Path | None, Option(metavar="FILE", help="Spans: the documents' text.")]
Scale = Annotated[
    list[str] | None,
    Option(
        metavar="A,B,…",
        help="Ordered answers, from the lowest up. For one question, put NAME= in front.",
    ),
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The positive class, if the names do not say.")
]


def _file(flag: str, metavar: str | None, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the file")


def _policy(flag: str, metavar: str, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, rich_help_panel="The policy")


_TABLE_OPTIONS = {
    "item": _file("--item-column", "NAME", "The column of item or document ids."),
    "worker": _file("--worker-column", "NAME", "The column of worker ids."),
    "label": _file("--label-column", "NAME", "The column of labels."),
    "question": _file("--question-column", "NAME", "The column that names each label's question."),
    "text": _file("--text-column", "NAME", "The column or field that holds each document's text."),
    "layout": _file(
        "--layout", None, "One row for each label (long), or a column for each worker."
    ),
    "format": _file("--from", "FORMAT", "The file's format, if it is detected wrongly."),
    "sheet": _file("--sheet", "NAME", "The sheet of a workbook."),
    "delimiter": _file("--delimiter", "CHAR", "The character between cells, or 'tab'."),
    "decimal": _file("--decimal", None, "The decimal mark."),
    "encoding": _file("--encoding", "NAME", "The text encoding, such as cp1251."),
    "recode": _file(
        "--recode", "OLD=NEW", "Rename a label, or leave it out with OLD=. Repeat it for each."
    ),
    "choice_separator": _file(
        "--choice-separator", "TEXT", "What parts several choices in one cell, or 'none'."
    ),
    "empty": _file(
        "--empty", None, "Whether choosing or marking nothing is an answer, or means unread."
    ),
    "multiple": _file(
        "--multiple", None, "Workers ticked all that apply: make each choice a question, 1 or 0."
    ),
    "skip_bad_spans": _file("--skip-bad-spans", None, "Leave out faulty spans, and list them."),
    "trust_offsets": _file("--trust-offsets", None, "Take offsets just as they are written."),
}
_POLICY_OPTIONS = {
    "price": _policy("--price", "X", "What one reading costs."),
    "group_prices": _policy(
        "--group-price", "GROUP=X", "What a group's reading costs. Repeat it for each group."
    ),
    "error_cost": _policy("--error-cost", "X", "What one wrong answer costs, in money."),
    "miss_cost": _policy("--miss-cost", "X", "How many false alarms one miss is worth."),
    "min_readings": _policy("--min-readings", "N", "Readings that every item gets."),
    "max_readings": _policy("--max-readings", "N", "Readings that no item passes."),
    "audit_share": _policy("--audit-share", "X", "The share of items that get the maximum."),
    "seed": Option("--seed", min=0, metavar="N", help="Seeds every random choice."),
}


def with_options(
    name: str,
    defaults: Any,
    options: Mapping[str, Any],
    **repeated: Callable[[list[str]], Any],
) -> Callable[[Command], Command]:
    """Give a command an option for each field of a dataclass, and the dataclass as `name`.

    A field in `repeated` has an option that may come several times, and a reader of its values.
    """
    shared = []
    for field in (each for each in fields(defaults) if each.name in options):
        typed = list[str] | None if field.name in repeated else field.type
        default = None if field.name in repeated else getattr(defaults, field.name)
        option = Parameter(f"{name}_{field.name}", Parameter.KEYWORD_ONLY, default=default)
        shared.append(option.replace(annotation=Annotated[typed, options[field.name]]))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            chosen = {field: arguments.pop(f"{name}_{field}") for field in options}
            chosen |= {field: read(chosen[field] or []) for field, read in repeated.items()}
            command(**arguments, **{name: replace(defaults, **chosen)})

        own = [p for p in signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared)]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__dict__["__signature__"] = Signature(parameters)
        return run

    return decorate


def with_policy_options(defaults: Policy) -> Callable[[Command], Command]:
    """Give a command the options of the adaptive policy, and the policy as `rules`."""
    return with_options("rules", defaults, _POLICY_OPTIONS, group_prices=group_prices)


def group_prices(pairs: list[str]) -> dict[str, float]:
    """Read each `--group-price`."""
    return dict(map(_group_price, pairs))


def _group_price(pair: str) -> tuple[str, float]:
    group, _, price = pair.rpartition("=")
    try:
        return group.strip(), float(price if group else "")
    except ValueError:
        problem = f"Cannot read --group-price {pair!r}."
        raise InputError(problem, "Write it like expert=0.50.") from None


def _new_names(pairs: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.rpartition("="))
        if not old or names.setdefault(old, new) != new:
            remedy = "Give each label once, as in --recode yes_direct=yes --recode maybe=no."
            raise InputError(f"Cannot read --recode {pair!r}.", remedy)
    return names


with_table_options = with_options("options", DETECT, _TABLE_OPTIONS, recode=_new_names)
