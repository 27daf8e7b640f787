"""Atomic writing, saved archives and warnings."""

import errno
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest

from crowdtally.archive import Archive, read_archive, write_archive
from crowdtally.errors import CrowdtallyWarning, InputError, OutputError
from crowdtally.files import new_file, new_files
from crowdtally.notices import collecting, warn


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), OutputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_earlier_results_whole(tmp_path, fault, raised):
    (tmp_path / "items.csv").write_text("old")
    for folder in tmp_path, tmp_path / "new" / "deeper":
        with pytest.raises(raised), new_files(folder) as scratch:
            (scratch / "items.csv").write_text("half")
            raise fault
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"items.csv": "old"}


@pytest.mark.usefixtures("terminal_signals")
def test_ctrl_c_while_publishing_waits_for_the_last_file(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(path, target):
        signal.raise_signal(signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), new_files(tmp_path) as scratch:
        (scratch / "a").touch()
        (scratch / "b").touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_an_input_is_never_replaced_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("precious")
    (tmp_path / "link.csv").symlink_to("in.csv")
    with (
        pytest.raises(OutputError, match="would replace"),
        new_file(tmp_path / "in.csv", inputs=[tmp_path / "link.csv"]) as scratch,
    ):
        scratch.write_text("result")
    assert (tmp_path / "in.csv").read_text() == "precious"


def test_an_archive_round_trips_and_knows_its_kind_and_version(tmp_path):
    path = tmp_path / "model"
    write_archive(path, Archive("tagger", 2, {"é": [1]}, {"a/b": np.arange(3)}))
    read = read_archive(path, "tagger", 2)
    assert (read.contents, read.arrays["a/b"].tolist()) == ({"é": [1]}, [0, 1, 2])
    with pytest.raises(InputError, match="Upgrade crowdtally"):
        read_archive(path, "tagger", 1)
    with pytest.raises(InputError, match="This is a tagger"):
        read_archive(path, "label model", 2)


def test_an_archive_with_a_pickle_in_it_is_refused(tmp_path):
    write_archive(tmp_path / "model", Archive("tagger", 1, {}, {}))
    with zipfile.ZipFile(tmp_path / "model", "a") as zipped, zipped.open("x.npy", "w") as file:
        np.save(file, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "model", "tagger", 1)


def test_collected_warnings_are_passed_on_once():
    with pytest.warns(CrowdtallyWarning) as shown, collecting() as gathered:
        warn("Odd.", "a.csv", 3)
        warn("Odd.", "a.csv", 3)
    assert gathered == [str(each.message) for each in shown] == ["a.csv, line 3: Odd."]
