"""The files in a folder and below it, and what was passed over in finding them."""

import os
from pathlib import Path
from typing import NamedTuple

_LITTER = (".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini")


class Listing(NamedTuple):
    """A folder's paths, in order. `closed` holds the folders that are links or unreadable."""

    files: list[Path]
    hidden: list[Path]
    closed: list[Path]


def list_folder(top: Path) -> Listing:
    """Walk a folder. What operating systems leave in every folder is not listed at all."""
    files, hidden, closed = [], [], []
    errors: list[OSError] = []
    for folder, inner, names in os.walk(top, onerror=errors.append):
        hidden += [Path(folder, name) for name in (*inner, *names) if _is_hidden(name)]
        inner[:] = filter(_is_visible, inner)
        closed += [path for name in inner if (path := Path(folder, name)).is_symlink()]
        files += [Path(folder, name) for name in names if _is_visible(name)]
    closed += [Path(error.filename) for error in errors]
    return Listing(sorted(files), sorted(hidden), sorted(closed))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _LITTER


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and not name.startswith("._") and name not in _LITTER
