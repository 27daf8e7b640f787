"""The docs describe the product as it is."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import crowdtally
from crowdtally.notices import collecting
from tests.docs import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [textwrap.dedent(block) for block in found]


def command_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("crowdtally ")
    ]


def test_the_command_reference_is_current():
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.render(), "run `python -m tests.docs.reference`"


def test_every_public_name_is_documented_and_importable():
    listed = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "api.md").read_text("utf-8"), re.M)
    documented = set(re.findall(r"`(\w+)[`(]", " ".join(listed)))
    assert set(crowdtally.__all__) <= documented
    assert all(getattr(crowdtally, name).__doc__ for name in crowdtally.__all__)


def test_the_readmes_examples_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [words for words in command_lines(PAGES[0]) if words[0] != "serve"]
    assert len(lines) > 5
    for words in [["demo"], *lines]:
        run = cli(*words)
        assert run.status == 0, run.err
    pages = PAGES[0], ROOT / "docs" / "labels.md", ROOT / "docs" / "audit.md"
    for code in (code for page in pages for code in blocks(page, "python")):
        with collecting(quiet=True):
            exec(code, {})
    assert Path("results/report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_real_commands_and_options(page):
    known = dict(reference.commands(reference.get_command(reference.build_app())))
    for words in command_lines(page):
        name = next(n for n in known if f"crowdtally {' '.join(words)} ".startswith(f"{n} "))
        options = {o for p in known[name].params for o in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(`+).*?\1", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_help_loads_no_heavy_library():
    code = "import sys; from crowdtally.cli.main import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"numpy", "polars", "scipy", "numba", "matplotlib", "sqlalchemy", "fastapi", "pydantic"}
    assert not heavy & set(loaded.stdout.split())
