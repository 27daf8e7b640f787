"""The map of the code points at things that are there."""

import re
import tomllib

from tests.docs.examples import ROOT

PAGE = (ROOT / "docs" / "code.md").read_text(encoding="utf-8")


def test_every_path_exists():
    paths = set(re.findall(r"`((?:\w+/)+[\w.]*|\w+\.py)`", PAGE)) - {
        "static/editor.js",
        "commands.py",
    }
    assert len(paths) > 40
    roots = ROOT, ROOT / "src" / "crowdtally"
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def test_its_table_is_the_order_that_imports_are_held_to():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = re.findall(r"^\| (`.*?) \|", PAGE.partition("## Add a format")[0], re.M)
    assert [" | ".join(re.findall(r"`(\w+)", row)) for row in rows] == layers
