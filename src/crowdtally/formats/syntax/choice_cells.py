"""Cells that hold several choices: a list, or names with a separator between them."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from enum import Flag, auto
from typing import NamedTuple

from crowdtally.data.classes import class_key
from crowdtally.formats.syntax.json_nodes import python_literal, spell

NO_SEPARATOR = "none"

_OURS = "\x1f"  # Starts a list that a reader made, which no option turns back into a class.
_SAMPLE = 2_000
_WRAPPED = re.compile(r"\[(.*)\]|\{(.*)\}|(?:c|set)?\((.*)\)|character\(0\)()", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BRACKETED = r"\[[^][]+\]"


class _Sign(Flag):
    """What a question's cells show of a mark that may part choices, or be in a class's name."""

    PRESENT = auto()  # Some cell has the mark.
    SHARED = auto()  # One of its parts also occurs alone.
    COMPOSED = auto()  # All of them do.
    MOVING = auto()  # A part is first in one cell, and not in another.
    REORDERED = auto()  # The same parts occur in two orders, as a ranking's or a direction's do.
    CERTAIN = auto()  # Those parts also occur alone.


# The signs of which any is enough to split at a mark, and enough to ask the user.
_ALWAYS = _Sign.PRESENT, _Sign.PRESENT
_USUAL = _Sign.SHARED | _Sign.MOVING, _Sign.PRESENT
_PUNCTUATION = _Sign.COMPOSED | _Sign.MOVING, _Sign.SHARED | _Sign.REORDERED
_RARE = _Sign.CERTAIN, _Sign.COMPOSED | _Sign.REORDERED
_SEPARATORS = {
    **dict.fromkeys(("|", ";#"), _ALWAYS),
    **dict.fromkeys(("\n", "\t", ";", "；"), _USUAL),
    **dict.fromkeys((",", "，", "、", "#"), _PUNCTUATION),
    **dict.fromkeys(("/", "+", "&", ":", " and "), _RARE),
    " ": (_Sign.CERTAIN, _Sign.COMPOSED),
}
MAY_HOLD_SEVERAL = "|".join([r"[\x1f\[{(]", *(f"[{mark[0]}]" for mark in _SEPARATORS)])


class Split(NamedTuple):
    """Each cell's choices; and a cell that may hold several but was kept whole, with its mark."""

    choices: dict[str, list[str]]
    doubt: tuple[str, str] | None = None


def as_list(choices: Sequence[str]) -> str:
    """The cell that holds exactly these choices, whatever characters they have."""
    return _OURS + json.dumps(choices, ensure_ascii=False)


def is_ours(cell: str) -> bool:
    """Whether `as_list` made this cell."""
    return cell.startswith(_OURS)


def listed(cell: str) -> list[str] | None:
    """The names in a list as JSON, Python, NumPy or R spells it, or as Label Studio wraps it."""
    if not (wrapped := _WRAPPED.fullmatch(cell := cell.removeprefix(_OURS))):
        return None
    value, inside = None, wrapped[wrapped.lastindex or 0]
    with suppress(ValueError, RecursionError):
        value = json.loads(cell)
    if value is None and re.fullmatch(rf"(?:\s*(?:{_QUOTED})\s*,?)*+\s*", inside):
        value = [python_literal(name) for name in re.findall(_QUOTED, inside)]
    if value is None and re.fullmatch(rf"(?:{_BRACKETED}\s*){{2,}}", cell):
        value = re.findall(_BRACKETED, cell)
    if isinstance(value, dict) and value.keys() <= {"choices"}:
        value = value.get("choices", [])
    if not isinstance(value, list) or not all(isinstance(v, str | int | float) for v in value):
        return None
    return [name for each in value if (name := spell(each).strip())]


def split_cells(
    cells: Iterable[str], separator: str | None = None, whole: Collection[str] = ()
) -> Split:
    """Find the choices in one question's different cells, which come commonest first.

    Args:
        cells: Lists are read as such. Other cells are split where they show the need.
        separator: The one to split at, whatever they show; or `none`.
        whole: Names that are known to be one choice each.
    """
    keys, unsplit = set(map(class_key, whole)), separator == NO_SEPARATOR
    lists = {
        cell: listed(cell) if is_ours(cell) or not (unsplit or class_key(cell) in keys) else None
        for cell in cells
    }
    plain = {cell: [cell] for cell, names in lists.items() if names is None}
    forced = {"\\n": "\n", "tab": "\t"}.get(separator or "", separator)
    rules = {} if unsplit else {forced: _ALWAYS} if forced else _SEPARATORS
    if rules and (bare := _unwrapped(plain)):
        plain, rules = bare, {forced or ",": _ALWAYS}
    doubt = None
    for mark, (enough, suspect) in rules.items():
        names = dict.fromkeys(name for names in plain.values() for name in names)
        if not any(mark in name for name in names):
            continue
        pieces = {n: [n] if class_key(n) in keys else _pieces(n, mark, keys) for n in names}
        signs = _signs([*([name] for name in whole), *pieces.values()][:_SAMPLE])
        if forced or signs & (enough | _Sign.COMPOSED if whole else enough):
            plain = {cell: [p for n in names for p in pieces[n]] for cell, names in plain.items()}
        elif signs & suspect and doubt is None:
            doubt = next((name, mark) for name in names if pieces[name][1:])
    return Split({cell: plain.get(cell, names or []) for cell, names in lists.items()}, doubt)


def are_numbered_choices(cells: Collection[str]) -> bool:
    """Whether cells such as `1,3` are choices, which occur alone or in another order."""
    pairs = [cell.split(",") for cell in cells if "," in cell]
    alone = [part.strip() in cells for pair in pairs for part in pair]
    turned = (",".join(pair[::-1]) in cells for pair in pairs if len(set(pair)) > 1)
    reordered = len(cells) < 16 and any(turned)  # Among many decimals, that happens by chance.
    halves = all(re.fullmatch(r"0+|50*", pair[-1]) for pair in pairs)
    return not halves and (all(alone) or reordered)


def _unwrapped(cells: Collection[str]) -> dict[str, list[str]]:
    """Cells without their brackets, if all are lists of bare names, as PostgreSQL's arrays are."""
    found = {cell: _WRAPPED.fullmatch(cell) for cell in cells}
    inner = {cell: match[match.lastindex or 0] for cell, match in found.items() if match}
    bare = len(inner) == len(cells) and not re.search(r"""[][{}()"':]""", "".join(inner.values()))
    several = any("," in inside for inside in inner.values())
    return {cell: [inside.strip()] for cell, inside in inner.items()} if bare and several else {}


def _pieces(name: str, mark: str, whole: Collection[str]) -> list[str]:
    """Split at each mark, but for those inside a name whose key is among `whole`."""
    parts, pieces = name.split(mark), []
    longest = 1 + max((key.count(mark) for key in whole), default=0)
    while longest > 1 and parts:
        sizes = range(min(longest, len(parts)), 1, -1)
        size = next((n for n in sizes if class_key(mark.join(parts[:n]).strip()) in whole), 1)
        pieces.append(mark.join(parts[:size]))
        del parts[:size]
    return [piece for part in (*pieces, *parts) if (piece := part.strip())] or [name]


def _signs(cells: list[list[str]]) -> _Sign:
    keyed = {tuple(map(class_key, cell)) for cell in cells}
    alone = {cell[0] for cell in keyed if len(cell) == 1}
    if not (several := [cell for cell in keyed if len(cell) > 1]):
        return _Sign(0)
    uses = Counter(name for cell in keyed for name in set(cell))
    recurring = sum(uses[name] > 1 for cell in several for name in cell)
    if 2 * recurring < sum(map(len, several)) or any(len({*c}) < len(c) for c in several):
        return _Sign.PRESENT  # Nobody ticks one box twice, as a score of 3+3 would have it.
    orders = Counter(map(frozenset, several))
    reordered = [names for names, count in orders.items() if count > 1]
    # The first word of `Yes, surely` and `Yes, perhaps` recurs too, but never changes its place.
    moving = {cell[0] for cell in several} & {name for cell in several for name in cell[1:]}
    shown = {
        _Sign.SHARED: any(alone & names for names in orders),
        _Sign.COMPOSED: any(alone >= names for names in orders),
        _Sign.MOVING: moving and len(orders) + len(alone) > 1,
        _Sign.REORDERED: reordered,
        _Sign.CERTAIN: any(alone >= names for names in reordered),
    }
    return _Sign(_Sign.PRESENT.value + sum(sign.value for sign, seen in shown.items() if seen))
