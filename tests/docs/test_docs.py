"""The docs describe the product as it is."""

import re
import shlex
import subprocess
import sys
import textwrap
import tomllib

import pytest

import crowdtally
from tests.docs import examples, reference
from tests.docs.examples import PAGES, ROOT


def read(page):
    return page.read_text(encoding="utf-8")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", read(page), re.S)
    return [textwrap.dedent(block) for block in found]


def command_lines(page):
    text = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    typed = re.findall(r"^(?:\$ )?crowdtally ([a-z].*)", text, re.M)
    return [shlex.split(line, comments=True) for line in typed]


def dotted_names(table, prefix=""):
    for key, value in table.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            value = value[0]
        if isinstance(value, dict) and key != "when":
            yield from dotted_names(value, f"{prefix}{key}.")
        else:
            yield re.sub(r"^groups\.\w+\.", "groups.", prefix + key)


@pytest.fixture(scope="module")
def known_commands():
    return dict(reference.commands(reference.get_command(reference.build_app())))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return examples.Demo(tmp_path_factory.mktemp("demo"))


def test_the_command_reference_is_current():
    assert read(reference.PAGE) == reference.render(), "run `python -m tests.docs.reference`"


def test_every_command_is_shown_in_a_guide(known_commands):
    shown = [f"crowdtally {' '.join(words)} " for p in PAGES[1:] for words in command_lines(p)]
    assert [n for n in known_commands if not any(s.startswith(f"{n} ") for s in shown)] == []


def test_every_public_name_is_documented_and_importable():
    page = read(ROOT / "docs" / "api.md")
    listed = re.findall(r"^\| (`.*?) \|", page, re.M)
    assert set(crowdtally.__all__) <= set(re.findall(r"`(\w+)[`(]", " ".join(listed)))
    assert sorted(re.findall(r"^::: crowdtally\.(.*)", page, re.M)) == sorted(crowdtally.__all__)
    assert all(getattr(crowdtally, name).__doc__ for name in crowdtally.__all__)


def test_the_members_in_the_python_reference_exist():
    page = read(ROOT / "docs" / "api.md")
    classes = re.findall(
        r"^::: crowdtally\.(\w+)\n +options:\n +members: \[(.*?)\]", page, re.M | re.S
    )
    assert classes
    for name, members in classes:
        assert set(re.findall(r"\w+", members)) <= set(dir(getattr(crowdtally, name)))


def test_the_readmes_commands_run(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo.copy_to(tmp_path)
    lines = [words for words in command_lines(PAGES[0]) if words[0] != "serve"]
    assert len(lines) > 5
    for words in lines:
        examples.crowdtally(*words)
    assert (tmp_path / "results" / "report.html").exists()


@pytest.mark.filterwarnings("ignore:labels. Read 60 columns as workers")  # The guide says so.
@each([page for page in PAGES if examples.STEP.search(read(page))])
def test_examples_print_what_the_page_shows(page, demo, tmp_path):
    real = examples.Reader(demo, tmp_path).follow(page)
    if not examples.alike(read(page), real):
        assert read(page) == real, "run `python -m tests.docs.examples`, and check the prose too"


def test_output_may_differ_only_by_rounding_and_spacing():
    assert examples.alike("F  0.912 of\n120", "F 0.913 of 120")
    assert not examples.alike("F 0.912 of 120", "F 0.914 of 120")
    assert not examples.alike("F 0.912 of 120", "F 0.912 of 121")


@each(PAGES)
def test_examples_use_real_commands_options_and_settings(page, known_commands):
    for words in command_lines(page):
        name = next(
            n for n in known_commands if f"crowdtally {' '.join(words)} ".startswith(f"{n} ")
        )
        options = {o for p in known_commands[name].params for o in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options
    settings = read(ROOT / "docs" / "campaigns.md")
    for block in blocks(page, "toml"):
        assert [n for n in dotted_names(tomllib.loads(block)) if f"`{n}`" not in settings] == []


@each(PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"(`+).*?\1", "", read(page), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_help_loads_no_heavy_library():
    code = "import sys; from crowdtally.cli.main import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"numpy", "polars", "scipy", "numba", "matplotlib", "sqlalchemy", "fastapi", "pydantic"}
    assert not heavy & set(loaded.stdout.split())
