"""The templates' environment, and the ways that pages write numbers and times."""

import re
import time
from decimal import Decimal

from jinja2 import (
    ChoiceLoader,
    Environment,
    FunctionLoader,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
)
from markupsafe import Markup, escape

from crowdtally.campaign.results.outcomes import model_labelled
from crowdtally.campaign.results.table import title_of
from crowdtally.kinds import TASKS
from crowdtally.reports import highlights
from crowdtally.reports.page import counted
from crowdtally.web import prose
from crowdtally.web.line_breaks import ShownItem

_SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
_UNKNOWN = "–"


def money(amount: Decimal | None, currency: str) -> str:
    """An amount with two decimals, or up to four where it has them."""
    if amount is None:
        return _UNKNOWN
    return _in_currency(f"{amount:,.4f}".removesuffix("0").removesuffix("0"), currency)


def cost(amount: Decimal, currency: str) -> str:
    """What a model has spent: to the cent, or to two figures if that is under ten cents."""
    places = max(2, 1 - amount.adjusted()) if amount else 2
    return _in_currency(f"{amount:,.{places}f}", currency)


def _in_currency(number: str, currency: str) -> str:
    return _SYMBOLS[currency] + number if currency in _SYMBOLS else f"{number} {currency}"


def duration(seconds: float | None) -> str:
    """A length of time, in the largest unit of which it has two."""
    if seconds is None:
        return _UNKNOWN
    units = (("days", 86400), ("hours", 3600), ("min", 60))
    unit, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{seconds / size:,.0f} {unit}"


def chance(probability: float) -> str:
    """A model's probability, which is never rounded up to certainty."""
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def with_code(message: str) -> Markup:
    """A message that was written for a terminal, with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def _views_of(kind: str) -> str:
    return (TASKS[kind].browser / "views.html").read_text(encoding="utf-8")


_FOLDERS = {
    "worker": PackageLoader("crowdtally.web.worker"),
    "organiser": PackageLoader("crowdtally.web.organiser"),
    "views": FunctionLoader(_views_of),
}
environment = Environment(
    loader=ChoiceLoader([PackageLoader("crowdtally.web"), PrefixLoader(_FOLDERS)]),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.filters.update(
    money=money,
    cost=cost,
    duration=duration,
    counted=counted,
    with_code=with_code,
    ago=lambda moment: f"{duration(max(time.time() - moment, 0))} ago",
    number=lambda value: f"{value:,}",
    percent=lambda share: _UNKNOWN if share is None else f"{share:.0%}",
    chance=chance,
    title_of=title_of,
    model_labelled=model_labelled,
    score=lambda value: _UNKNOWN if value is None else f"{value:.2f}",
    prose=prose.render,
    handing_on=prose.handing_on,
    shown=ShownItem,
    label_style=highlights.label_style,
)
environment.globals.update(paragraphs=highlights.paragraphs, zip=zip)
