"""Nobody waits for a kernel to compile more than once."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import config

from crowdtally import notices
from tests.foundation.kernel_users import kernels, use_kernels

ROOT = Path(__file__).parents[2]


def test_neither_other_data_nor_a_new_process_compiles_anything():
    use_kernels()
    before = {name: len(kernel.signatures) for name, kernel in kernels().items()}
    use_kernels(odd=True)
    assert {name: len(kernel.signatures) for name, kernel in kernels().items()} == before
    sources = (ROOT / "src").rglob("*.py")
    assert len(before) == sum(path.read_text("utf-8").count("\n@kernel\n") for path in sources)

    again = [sys.executable, "-m", "tests.foundation.kernel_users"]
    assert subprocess.check_output(again, cwd=ROOT, text=True).split() == []


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Loads a kernel from a folder where it cannot be kept. A file is in the way, even for root."""
    (tmp_path / "__pycache__").touch()
    source = tmp_path / "doubling.py"
    source.write_text(
        "from crowdtally.maths.compiled import kernel\n@kernel\ndef f(x): return 2 * x"
    )
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)

    def load():
        monkeypatch.delitem(sys.modules, "doubling", raising=False)
        return importlib.import_module("doubling").f

    return load


def test_a_read_only_install_keeps_its_kernels_in_the_users_cache(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert installed()(2) == 4
    again = installed()
    assert (again(2), len(again.stats.cache_hits), len(again.stats.cache_misses)) == (4, 1, 0)


def test_with_nowhere_to_keep_kernels_they_still_run(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "__pycache__"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    with notices.collecting(quiet=True) as warnings:
        assert installed()(2) == 4
    assert "NUMBA_CACHE_DIR" in warnings[0]
