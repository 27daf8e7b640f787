"""Cells that hold several choices: a list, or names with a separator between them."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from crowdtally.data.classes import class_key
from crowdtally.formats.syntax.json_nodes import python_literal, spell

NO_SEPARATOR = "none"
NOTHING_CHOSEN = "[]"

_SAMPLE = 2_000

# How sure the cells make it that a separator parts choices, and is no part of a class's name.
_ABSENT, _PRESENT, _SHARED, _COMPOSED, _REORDERED = range(5)

# For each separator, the evidence that is enough to split at it, and enough to ask the user.
_SEPARATORS = {
    "|": (_PRESENT, _PRESENT),
    "\n": (_SHARED, _PRESENT),
    ";": (_SHARED, _PRESENT),
    ",": (_COMPOSED, _SHARED),
    "#": (_COMPOSED, _COMPOSED),
    "/": (_REORDERED, _COMPOSED),
    "+": (_REORDERED, _COMPOSED),
    "&": (_REORDERED, _COMPOSED),
    " and ": (_REORDERED, _COMPOSED),
    " ": (_REORDERED, _COMPOSED),
}
MAY_HOLD_SEVERAL = "|".join([r"^[\[{]", *(f"[{mark[0]}]" for mark in _SEPARATORS)])


class Split(NamedTuple):
    """Each cell's choices; and a cell that may hold several but was kept whole, with its mark."""

    choices: dict[str, list[str]]
    doubt: tuple[str, str] | None = None


def as_list(choices: Sequence[str]) -> str:
    """The cell that holds exactly these choices, whatever characters they have."""
    return json.dumps(choices, ensure_ascii=False)


def listed(cell: str) -> list[str] | None:
    """The names in a list as JSON or Python spells it, or as Label Studio wraps it."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        value = python_literal(cell)
    if isinstance(value, dict) and value.keys() <= {"choices"}:
        value = value.get("choices", [])
    if not isinstance(value, list) or not all(isinstance(v, str | int | float) for v in value):
        return None
    return [name for each in value if (name := spell(each).strip())]


def split_cells(
    cells: Iterable[str], separator: str | None = None, options: Collection[str] = ()
) -> Split:
    """Find the choices in one question's different cells, which come commonest first.

    Args:
        cells: Lists are read as such. Other cells are split where they show the need.
        separator: The one to split at, whatever they show; or `none`.
        options: The question's choices, if they are known.
    """
    lists = {cell: listed(cell) for cell in cells}
    plain = {cell: [cell] for cell, names in lists.items() if names is None}
    doubt = None
    forced = {"\\n": "\n", "tab": "\t"}.get(separator or "", separator)
    for mark in _SEPARATORS if forced is None else [forced] * (forced != NO_SEPARATOR):
        names = dict.fromkeys(name for names in plain.values() for name in names)
        pieces = {name: [name] if name in options else _pieces(name, mark) for name in names}
        evidence = _evidence([*([each] for each in options), *pieces.values()][:_SAMPLE])
        enough, suspect = (_ABSENT, _ABSENT) if forced else _SEPARATORS[mark]
        if evidence >= (min(enough, _COMPOSED) if options else enough):
            plain = {cell: [p for n in names for p in pieces[n]] for cell, names in plain.items()}
        elif evidence >= suspect and doubt is None:
            doubt = next((name, mark) for name in names if pieces[name][1:])
    return Split({cell: plain.get(cell, names or []) for cell, names in lists.items()}, doubt)


def are_numbered_choices(cells: Collection[str]) -> bool:
    """Whether cells such as `1,3` are choices that also occur alone, and not decimals."""
    pairs = [cell.split(",") for cell in cells if "," in cell]
    composed = all(part.strip() in cells for pair in pairs for part in pair)
    return composed and any(not re.fullmatch(r"0+|50*", pair[-1]) for pair in pairs)


def _pieces(name: str, mark: str) -> list[str]:
    return [piece for part in name.split(mark) if (piece := part.strip())] or [name]


def _evidence(cells: list[list[str]]) -> int:
    keyed = {tuple(map(class_key, cell)) for cell in cells}
    alone = {cell[0] for cell in keyed if len(cell) == 1}
    several = [cell for cell in keyed if len(cell) > 1]
    if not several:
        return _ABSENT
    uses = Counter(name for cell in keyed for name in set(cell))
    if 2 * sum(uses[name] > 1 for cell in several for name in cell) < sum(map(len, several)):
        return _PRESENT
    # The first word of `Yes, surely` and `Yes, perhaps` recurs too, but never changes its place.
    moving = {cell[0] for cell in several} & {name for cell in several for name in cell[1:]}
    composed = any(alone >= set(cell) for cell in several)
    if len(set(map(frozenset, several))) < len(several):
        return _REORDERED
    if composed or moving:
        return _COMPOSED
    return _SHARED if any(alone & set(cell) for cell in several) else _PRESENT
