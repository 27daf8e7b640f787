"""An audit's measures in words, for the terminal and for reports."""

from collections.abc import Mapping
from typing import Any

_TITLES = {"f": "F", "missed": "Missed positives"}
_FORMS = {"missed": "{:,.0f}"} | dict.fromkeys(("mean_rating", "mean_error", "bias"), "{:z,.2f}")
"""How to spell the measures that are not shares."""


def spelled(summary: Mapping[str, Any]) -> list[dict[str, str]]:
    """Give each measure a `title`, and spell its `estimate`, `interval`, `expected` and `more`."""
    rows = []
    for row in summary["measures"]:
        name, question = row["measure"], row.get("question", "")
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        if name.startswith("share:"):
            title = f"Share of “{name.removeprefix('share:')}”"
        elif name in ("recall", "precision") and question in summary["positive"]:
            title += f" of “{summary['positive'][question]}”"
        form = _FORMS.get(name, "{:.1%}")
        estimate, low, high, expected = (
            "" if row.get(key) is None else form.format(row[key])
            for key in ("estimate", "low", "high", "model_expected")
        )
        rows.append(
            {
                "question": question,
                "measure": name,
                "title": title,
                "estimate": estimate or "unknown",
                "interval": f"{low} to {high}",
                "expected": expected,
                "more": f"{row['more_checks']:,}" if row["more_checks"] else "",
            }
        )
    return rows
