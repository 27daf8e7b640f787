"""Reports as single HTML files that open offline. Users' text is always escaped."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import polars as pl
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

MOST_ROWS = 100_000
"""The rows that any table keeps."""
LISTED_ROWS = 500
"""The rows that a list of things to look at keeps, from the most pressing down."""


def render(template: str, **context: Any) -> str:
    """Fill a template: a shared one by its name, any other by its path in the package."""
    return _environment().get_template(template).render(context)


def lead_with(report: str, part: str) -> str:
    """Put some HTML above the sections of a finished report."""
    return report.replace("<main>\n", f"<main>\n{part.strip()}\n", 1)


def table(
    frame: pl.DataFrame,
    *,
    page: int = 12,
    digits: int = 3,
    bars: Collection[str] = (),
    tags: Collection[str] = (),
    prose: Collection[str] = (),
    total: int | None = None,
    rest: str | None = None,
) -> Markup:
    """Show a frame under its own column names; sorted, searched and paged, but printed whole.

    Only the first page becomes elements. The rest travels as JSON, which keeps a long table quick.

    Args:
        frame: The rows, in their first order.
        page: How many rows show at a time.
        digits: The decimal places of floats.
        bars: Columns of shares from 0 to 1, to underline with a bar.
        tags: Columns of short notes that should catch the eye.
        prose: Columns of long text, which may wrap.
        total: How many rows there are in all, if `frame` is only the first of them.
        rest: The saved file that has every row. A table that is cut says so, and names it.
    """
    named = {"bar": bars, "tag": tags, "prose": prose}
    styles = [
        next((style for style, names in named.items() if name in names), None)
        or ("number" if dtype.is_numeric() else "text")
        for name, dtype in frame.schema.items()
    ]
    columns = [_cells(series, digits) for series in frame.head(MOST_ROWS)]
    html = render(
        "table.html",
        header=list(zip(frame.columns, styles, strict=True)),
        first=list(zip(*(column[:page] for column in columns), strict=True)),
        data={"page": page, "kinds": styles, "columns": columns},
        total=total or frame.height,
        rest=rest,
        kept=min(frame.height, MOST_ROWS),
    )
    return Markup(html)


def titled(
    rows: pl.DataFrame | Sequence[dict[str, Any]], keep_empty: bool = False, **titles: str | None
) -> pl.DataFrame:
    """Pick columns for `table`, and title them.

    One that is absent or has no title is left out. So is one with no values, unless `keep_empty`.
    """
    if not isinstance(rows, pl.DataFrame):
        rows = pl.from_dicts(rows, list(titles), infer_schema_length=None)
    shown = [rows[name].alias(title) for name, title in titles.items() if title and name in rows]
    if not keep_empty:
        shown = [column for column in shown if column.cast(pl.String).ne("").any()]
    return pl.DataFrame(shown)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Spell a count with its noun: `1 item`, `2,000 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Spell a share as a percentage, never rounding a doubt away to 0% or 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def _cells(series: pl.Series, digits: int) -> list[str]:
    if series.dtype.is_float():
        values = series.fill_nan(None).to_list()
        return ["" if value is None else f"{value:z,.{digits}f}" for value in values]
    if series.dtype.is_integer():
        return ["" if value is None else f"{value:,}" for value in series.to_list()]
    return series.cast(pl.String).fill_null("").to_list()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader(
            [PackageLoader("crowdtally.reports"), PackageLoader("crowdtally", ".")]
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals["table"] = table
    environment.filters.update(counted=counted, percent=percent, titled=titled)
    environment.filters["thousands"] = "{:,}".format
    return environment
