import pytest

from crowdtally.notices import collecting


@pytest.fixture(autouse=True)
def warned():
    """The warnings that a test's library calls have given so far."""
    with collecting(quiet=True) as warnings:
        yield warnings


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
