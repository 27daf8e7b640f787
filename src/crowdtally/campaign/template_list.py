"""The templates: each folder of `templates/` that has an `about.toml`."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from crowdtally.errors import InputError

ABOUT_FILE = "about.toml"

_FOLDER = Path(__file__).parent / "templates"


class Template(NamedTuple):
    """How a template is offered. The lowest `place` comes first."""

    place: int
    title: str
    summary: str


def _templates() -> dict[str, Template]:
    found = {
        path.parent.name: Template(**tomllib.loads(path.read_text(encoding="utf-8")))
        for path in _FOLDER.glob(f"*/{ABOUT_FILE}")
    }
    return dict(sorted(found.items(), key=lambda named: named[1]))


TEMPLATES = _templates()


def template_folder(template: str) -> Path:
    """Where a template's files are."""
    if template not in TEMPLATES:
        raise InputError(f"There is no template {template!r}.", f"Use {', '.join(TEMPLATES)}.")
    return _FOLDER / template
