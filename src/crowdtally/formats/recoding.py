"""Giving labels other names as they are read."""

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
    new = {class_key(str(old)): str(name).strip() for old, name in recode.items()}
    keys = {label: class_key(label) for label in labels}
    unused = [old for old in recode if class_key(str(old)) not in keys.values()]
    if unused and keys and not companion:
        notices.warn(f"There is no label {', '.join(map(repr, unused))} to recode.", source)
    return {label: new.get(key, label) for label, key in keys.items()}
