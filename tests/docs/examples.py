"""Runs the manual's examples. `python -m tests.docs.examples [PAGE…]` rewrites their output.

A page runs from top to bottom in its own copy of the demo's folder, with docs/samples/ in it as
samples/. The first hour and the README start in an empty folder, and run the demo themselves.
The Prolific guide runs against the stand-in.

- In a `console` block, each `$` line is run, and what follows it must be its output. A lone `…`
  stands for output that is left out.
- A `python` block is run, and a `text` block straight after it must be what it prints.
- A `sh` block is not run, since it needs something that the tests lack, such as a reader's file.
- `<!-- not run: why -->` on the line above a block exempts it.
- `<!-- figures vary: why -->` above a `console` block lets its numbers differ, but not its words.
- `<!-- set in FILE -->` above a `toml` block changes those settings in the file.
- `<!-- the expert answers FOLDER from FILE -->` fills in the sheets of an audit. With `until done`
  at the end, it also repeats the last command until a screening stops.
"""

import csv
import io
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import tomllib
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path

import tomlkit

from crowdtally.cli.main import main
from tests.docs import prolific_study

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FROM_NOTHING = {"README.md", "first-hour.md"}
WIDTH = 80
STEP = re.compile(
    r"^<!-- not run: [^\n]* -->\n```.*?^```\n"
    r"|^<!-- the expert answers (?P<sheets>\S+) from (?P<truth>\S+)(?P<again> until done)? -->\n"
    r"|^<!-- set in (?P<file>\S+) -->\n```toml\n(?P<settings>.*?)^```\n"
    r"|^(?P<varies><!-- figures vary: [^\n]* -->\n)?```console\n(?P<transcript>.*?)^```\n"
    r"|^```python\n(?P<code>.*?)^```\n(?:\n```text\n.*?^```\n)?",
    re.S | re.M,
)
DECIMAL = re.compile(r"(-?\d+\.\d+)")


def crowdtally(*words):
    """Run a command that must succeed, and return all that it shows."""
    shown = io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown):
        try:
            main(words)
        except SystemExit as stop:
            assert not stop.code, f"crowdtally {shlex.join(words)}\n{shown.getvalue()}"
    return shown.getvalue()


def serve(*words):
    """What a server prints as it starts, with the usual port and without the secret links."""
    command = [sys.executable, "-m", "crowdtally", *words, "--port", "0"]
    shown = ""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            while "Ctrl-C" not in shown and (line := server.stdout.readline()):
                shown += line
        finally:
            server.terminate()
    return re.sub(r"(welcome/|invitation=)\S+", r"\1…", re.sub(r":\d+/", ":8000/", shown))


class Demo:
    """One real run of `crowdtally demo`, which every page shares."""

    def __init__(self, parent):
        with chdir(parent):
            self.shown = crowdtally("demo")
        self.folder = Path(parent, "crowdtally-demo")

    def copy_to(self, parent):
        return shutil.copytree(self.folder, parent / self.folder.name)


class Reader:
    """Somebody who follows one page."""

    def __init__(self, demo, folder):
        self.demo, self.folder = demo, folder.resolve()
        self.names, self.last = {}, None

    def follow(self, page):
        """Return the page's text, with the real output in place of the output that it shows."""
        if page.name not in FROM_NOTHING:
            self.folder = self.demo.copy_to(self.folder)
            shutil.copytree(ROOT / "docs" / "samples", self.folder / "samples")
        with self.surroundings(page):
            return STEP.sub(self.step, page.read_text(encoding="utf-8"))

    def surroundings(self, page):
        if page.name != "prolific.md":
            return nullcontext()
        with chdir(self.folder):
            crowdtally("init", "diseases")
            crowdtally("add", "diseases", "spans/input/truth.csv")
        return prolific_study.under_way(self.folder / "diseases")

    def step(self, found):
        with chdir(self.folder):
            if found["transcript"]:
                typed = re.findall(r"^\$ ((?:.*\\\n)*.*)\n(…\n)?", found["transcript"], re.M)
                lines = [self.transcribe(line, left_out) for line, left_out in typed]
                real = f"{found['varies'] or ''}```console\n{''.join(lines)}```\n"
                if found["varies"] and without_figures(real) == without_figures(found[0]):
                    return found[0]
                return real
            if found["code"]:
                with redirect_stdout(io.StringIO()) as printed:
                    exec(found["code"], self.names)
                shown = as_shown(printed.getvalue(), self.folder)
                return f"```python\n{found['code']}```\n" + (shown and f"\n```text\n{shown}```\n")
            if found["settings"]:
                change_settings(Path(found["file"]), found["settings"])
            if found["sheets"]:
                answer(found["sheets"], found["truth"])
                while found["again"] and "Done:" not in self.type(self.last):
                    answer(found["sheets"], found["truth"])
        return found[0]

    def transcribe(self, line, left_out):
        output = self.type(line)
        return f"$ {line}\n{left_out or as_shown(output, self.folder)}"

    def type(self, line):
        self.last = line
        match shlex.split(line.replace("\\\n", " ")):
            case ["cd", name]:
                self.folder /= name
                os.chdir(name)
                return ""
            case ["head", "-n", count, name]:
                lines = Path(name).read_text(encoding="utf-8-sig").splitlines()
                return "\n".join(lines[: int(count)])
            case ["crowdtally", "demo"]:
                self.demo.copy_to(self.folder)
                return self.demo.shown
            case ["crowdtally", "serve", *words]:
                return serve("serve", *words)
            case ["crowdtally", *words]:
                return crowdtally(*words)
        raise AssertionError(f"the tests cannot run `{line}`")


def change_settings(path, settings):
    document = tomlkit.parse(path.read_text(encoding="utf-8"))
    for key, value in tomllib.loads(settings).items():
        document[key] = {**document[key], **value} if isinstance(value, dict) else value
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def answer(folder, truth):
    """Fill in an audit's sheets with the true labels."""
    right = {row["item"]: row["label"] for row in rows(Path(truth))}
    for sheet in [*Path(folder).glob("sheet*.csv"), *Path(folder).glob("batch*.csv")]:
        filled = [row | {"label": right[row["item"]]} for row in rows(sheet)]
        with sheet.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, filled[0])
            writer.writeheader()
            writer.writerows(filled)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def as_shown(output, folder):
    """Wrap long lines as a terminal would, and leave out this machine's paths."""
    lines = output.replace(str(folder), "…").rstrip().splitlines()
    whole_words = {"break_long_words": False, "break_on_hyphens": False}
    return "".join(textwrap.fill(line, WIDTH, **whole_words) + "\n" for line in lines)


def without_figures(text):
    return re.sub(r"\d+", "0", text).split()


def alike(shown, real):
    """Whether two texts differ only in spacing, and in what another processor may round."""
    ours, theirs = (DECIMAL.split(" ".join(text.split())) for text in (shown, real))
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), abs_tol=1.5 * 10 ** -min(len(a.split(".")[1]), 4))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        demo = Demo(scratch)
        for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
            real = Reader(demo, Path(tempfile.mkdtemp(dir=scratch))).follow(page)
            page.write_text(real, encoding="utf-8")
