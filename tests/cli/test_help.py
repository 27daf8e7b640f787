"""What `--help` shows, and how little it loads."""

import re
import subprocess
import sys

import pytest
from typer.main import get_command

import crowdtally
from crowdtally.cli.main import build_app


def paths(command, path=""):
    yield path
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from paths(subcommand, f"{path} {name}".strip())


@pytest.mark.parametrize("path", list(paths(get_command(build_app()))))
def test_no_flag_seems_to_take_a_value(cli, path):
    done = cli(*path.split(), "--help")
    assert done.status == 0
    assert re.search(r"--help +Show", done.out)
    assert "<bool" not in done.out.lower()


def test_flags_still_work_and_options_still_show_their_values(cli):
    assert cli("--version").out == f"crowdtally {crowdtally.__version__}\n"
    assert re.search(r"--items +N ", cli("budget", "--help").out)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "crowdtally", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "sqlalchemy", "fastapi", "matplotlib", "httpx"}
