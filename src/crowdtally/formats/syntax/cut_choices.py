"""Choices that were cut in two, since their names hold the mark that parts a list."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

_ENOUGH = 3
"""So many different lists that have two parts only side by side show them to be one."""


def rejoined(cells: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Mend `Pets (cat, dog)`, and `Law, crime` if neither part is ever without the other."""
    uses = Counter(name for names in cells.values() for name in names)
    neighbours = Counter(pair for names in cells.values() for pair in pairwise(names))
    has_capitals = not any(names[0][0].islower() for names in cells.values() if names)
    inseparable = {
        (left, right)
        for (left, right), count in neighbours.items()
        if uses[left] == uses[right] == count
        and (count >= _ENOUGH or (has_capitals and right[0].islower()))
    }
    return {
        cell: _joined(cell, names, inseparable) if names[1:] else names
        for cell, names in cells.items()
    }


def _joined(cell: str, names: list[str], inseparable: set[tuple[str, str]]) -> list[str]:
    spans: list[tuple[int, int]] = []
    end = 0
    for before, name in pairwise(["", *names]):
        start = cell.find(name, end)
        is_comma = cell[end:start].strip() == ","
        is_open = spans and re.search(r"\([^)]*$", cell[spans[-1][0] : end]) and ")" in cell[end:]
        end = start + len(name)
        if is_open or (is_comma and (before, name) in inseparable):
            start = spans.pop()[0]
        spans.append((start, end))
    return [cell[start:end] for start, end in spans]
