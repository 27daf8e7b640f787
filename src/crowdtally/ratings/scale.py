"""A scale of ratings: its ends, its steps, and any words for them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from crowdtally.data.classes import class_key
from crowdtally.errors import InputError
from crowdtally.maths.arrays import Floats

MOST_STEPS = 11
"""Numbers that take more values than this are a slider's, unless their steps are listed."""
LARGEST = 1e15

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*(?:\.\.\.?|…|-|\u2013|:|to)\s*({_NUMBER})")
_PLAIN = r"([+-]?[0-9]+(?:\.[0-9]+|,[0-9]{1,2})?)"
_NUMBERED_WORD = re.compile(
    rf"{_PLAIN}(?:\s*[-\u2013:=.)(]\s*|\s+)\(?[^\W\d].*"
    rf"|{_PLAIN}\s*(?:%|/\s*(?:5|10|100))"
    rf"|[^\W\d]\D*\({_PLAIN}\)"
)
_NAMED = re.compile(
    r'(?![-+\d.\s]+=[^=]*,[-+\d.\s]+=)(?:"((?:[^"]|"")*)"|([^,="]+))=(.*)', re.DOTALL
)
"""A question's name and its scale. In `1=Poor,2=Good` the numbers belong to the steps."""
_HOW = "Write its steps from the lowest up, as in Poor,Fair,Good, or its ends, as in 0..100."


@dataclass(frozen=True)
class Scale:
    """A slider has no `steps`. `words` has one for each step, or none."""

    low: float
    high: float
    steps: tuple[float, ...] = ()
    words: tuple[str, ...] = ()

    @classmethod
    def of_steps(cls, names: Sequence[str]) -> Self:
        """Steps count from 1, unless each is a number or starts with its own, as `0 None` does."""
        numbers = [number for name in names if (number := number_in(name)) is not None]
        is_bare = all(re.fullmatch(_NUMBER, name) for name in names)
        if len(set(numbers)) < len(names) or not (is_bare or _number_steps(numbers)):
            numbers = [float(place) for place in range(1, len(names) + 1)]
        steps, words = zip(*sorted(zip(numbers, names, strict=True)), strict=True)
        return cls(steps[0], steps[-1], steps, () if is_bare else words)

    @classmethod
    def spanning(cls, used: Floats, low: float, high: float) -> Self:
        """The scale between two ends, with steps if few distinct ratings were `used`."""
        for gap in 1.0, 0.5:
            on_grid = not (np.append(used, [low, high]) % gap).any()
            if on_grid and (high - low) / gap < MOST_STEPS:
                return cls(low, high, tuple(np.arange(low, high + gap / 2, gap).tolist()))
        steps = np.union1d(used, [low, high])
        if len(steps) <= MOST_STEPS and np.allclose(
            np.diff(steps), (high - low) / max(len(steps) - 1, 1)
        ):
            return cls(low, high, tuple(steps.tolist()))
        return cls(low, high)

    @classmethod
    def of_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(record["low"], record["high"], tuple(record["steps"]), tuple(record["words"]))

    @property
    def width(self) -> float:
        """From one end to the other."""
        return self.high - self.low

    @property
    def tolerance(self) -> float:
        """A rating that is out by more counts as an error: a fifth of the scale, or half a step."""
        return max(
            [self.width / 5, *((after - before) / 2 for before, after in pairwise(self.steps))]
        )

    @property
    def names(self) -> tuple[str, ...]:
        """What each step is called."""
        return self.words or tuple(map(spelled, self.steps))

    @property
    def digits(self) -> int:
        """The decimal places that show a rating to about a thousandth of the scale."""
        return max(0, 2 - math.floor(math.log10(self.width / 2))) if self.width else 2

    @property
    def described(self) -> str:
        """For a person to read."""
        ends = [spelled(self.low), spelled(self.high)]
        if self.words:
            words = (self.words[0], self.words[-1])
            ends = [
                w if number_in(w) is not None else f"{n} ({w})"
                for n, w in zip(ends, words, strict=True)
            ]
        return (
            f"{len(self.steps)} steps from {ends[0]} to {ends[1]}"
            if self.steps[1:]
            else f"from {ends[0]} to {ends[1]}"
        )

    def number_of(self, name: str) -> float | None:
        """The number of the step that has this name, if one has."""
        if not self.words:
            return number_in(name)
        return dict(zip(self.words, self.steps, strict=True)).get(name)

    def written(self, number: float) -> str:
        """A rating for a file: its number, unless numbers name other steps, as in `None,1,2`."""
        steps = dict(zip(self.steps, self.names, strict=True))
        is_clear = all(number_in(name) in (None, step) for step, name in steps.items())
        return spelled(number) if is_clear else steps.get(number, spelled(number))

    def nearest(self, ratings: Floats) -> list[str]:
        """The name of the step that is nearest to each rating."""
        steps, names = np.array(self.steps), self.names
        return [names[place] for place in np.searchsorted((steps[1:] + steps[:-1]) / 2, ratings)]

    def __str__(self) -> str:
        """As `--scale` takes it."""
        if not self.steps or (len(self.steps) == 2 and not self.words):
            return f"{spelled(self.low)}..{spelled(self.high)}"
        return listed(self.names)


def _number_steps(numbers: Sequence[float]) -> bool:
    """Whether these number the steps. Those in `30 minutes,1 hour,2 hours` do not."""
    gaps = np.diff(sorted(numbers))
    return list(numbers) == sorted(numbers) or np.allclose(gaps, gaps[0])


def parse_scale(given: str | Sequence[object]) -> Scale:
    """Read steps from the lowest up, or two numbers, which are the ends of any ratings between."""
    if not isinstance(given, str):
        names = [str(name).strip() for name in given] if isinstance(given, Iterable) else []
    elif ends := _RANGE.fullmatch(given.strip().replace("..", " to ").replace("to .", "to ")):
        names = list(ends.groups())
    else:
        names = [
            name.strip()
            for name in next(csv.reader([given.replace("\n", " ")], skipinitialspace=True), [])
        ]
    if len(names) < 2 or not all(names):
        raise InputError(f"Cannot read the scale {given!r}.", _HOW)
    keys = [class_key(name) for name in names]
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(f"The scale has {twice[0]!r} twice.", _HOW)
    scale = Scale.of_steps(names)
    return Scale(scale.low, scale.high) if len(names) == 2 and not scale.words else scale


def scales_by_question(options: Sequence[str]) -> dict[str, str]:
    """Split each `--scale` from any `NAME=` in front of it."""
    found: dict[str, str] = {}
    for given in options:
        named = _NAMED.fullmatch(given)
        name = (named[2] or named[1].replace('""', '"')).strip() if named else ""
        steps = named[3] if named else given
        if found.setdefault(name, steps) != steps:
            remedy = "Name each one's question, as in --scale clarity=1..5 --scale use=0..100."
            raise InputError("Two different scales are given for the same ratings.", remedy)
    return found


def named_scale(question: str, scale: Scale) -> str:
    """The `--scale` that gives a question this scale."""
    is_plain = re.fullmatch(r'[^\W\d][^,="]*', question)
    quoted = '"' + question.replace('"', '""') + '"'
    return f"{question if is_plain else quoted}={scale}"


def number_in(label: str) -> float | None:
    """The number that a label is, or that it carries, as in `4 stars`, `4/5` or `Good (4)`."""
    numbered = _NUMBERED_WORD.fullmatch(label)
    text = "".join(numbered.groups("")).replace(",", ".") if numbered else label
    return float(text) if re.fullmatch(_NUMBER, text) and abs(float(text)) < LARGEST else None


def spelled(number: float) -> str:
    """A number with no needless digits."""
    return f"{number:z.15g}"


def listed(names: Sequence[str]) -> str:
    """Names with commas between, and quotation marks around any that has a comma itself."""
    csv.writer(line := io.StringIO(), lineterminator="").writerow(names)
    return line.getvalue()
