"""Where things go in the audit's charts. Places are percentages, so a chart fits any width."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_FUNNEL_ROWS = 5
_MOST_STEPS = 5


class Axis(NamedTuple):
    """Round numbers, evenly spaced, from one end of an axis to the other."""

    ticks: list[float]

    def at(self, value: float) -> float:
        """How far along the axis a value lies."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


class Funnel(NamedTuple):
    """One measure's intervals after more and more checks. Each row has `checked` besides."""

    rows: list[dict[str, Any]]
    axis: Axis


def axis(low: float, high: float, least_step: float = 1) -> Axis:
    """The finest axis that covers a range in a few steps. That of a share does not pass 1."""
    rough = max((high - low) / _MOST_STEPS, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if first == last:
        first, last = (first - 1, last) if first else (first, last + 1)
    return Axis([round(step * number, 6) for number in range(first, last + 1)])


def funnels(looks: Sequence[Mapping[str, Any]]) -> list[Funnel]:
    """A funnel for each measure, from a few looks that are evenly spread and end with the last."""
    places = {math.ceil(len(looks) * (row + 1) / _FUNNEL_ROWS) - 1 for row in range(_FUNNEL_ROWS)}
    shown = [looks[place] for place in sorted(places) if looks]
    by_look = [[row | {"checked": look["checked"]} for row in look["measures"]] for look in shown]
    return [_funnel(list(rows)) for rows in zip(*by_look, strict=True)]


def _funnel(rows: list[dict[str, Any]]) -> Funnel:
    ends = [row[end] for row in rows for end in ("low", "high", "model_expected")]
    values = [end for end in ends if end is not None]
    return Funnel(
        rows, axis(min(values), max(values), 1 if rows[0]["measure"] == "missed" else 0.01)
    )
