"""Giving labels other names as they are read."""

import re
from collections.abc import Iterable, Mapping

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.files import StrPath


def recoded(
    labels: Iterable[str], recode: Mapping[str, str], source: StrPath, *, companion: bool
) -> dict[str, str]:
    """Map each label to its new name, in one step; to itself if it has none; or to nothing.

    A file that came beside the main one may lack any of the old names without a warning.
    """
    spellings = {old: [class_key(each) for each in _spellings(str(old))] for old in recode}
    new = {key: str(recode[old]).strip() for old, keys in spellings.items() for key in keys}
    keys = {label: class_key(label) for label in labels}
    unused = [old for old in recode if set(keys.values()).isdisjoint(spellings[old])]
    if unused and keys and not companion:
        notices.warn(f"There is no label {', '.join(map(repr, unused))} to recode.", source)
    return {label: new.get(key, label) for label, key in keys.items()}


def _spellings(old: str) -> set[str]:
    """A decimal comma has become a point by the time that labels are recoded."""
    return {old, re.sub(r"^([+-]?[0-9]+),([0-9]+)$", r"\1.\2", old)}
