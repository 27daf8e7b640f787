"""Printing where the terminal's encoding is narrow."""

import os
import subprocess
import sys


def test_letters_that_cannot_be_printed_are_escaped(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("item,worker,label\n1,a,oui\n1,b,sí\n", "utf-8")
    command = [sys.executable, "-m", "crowdtally", "check", labels]
    narrow = os.environ | {"PYTHONIOENCODING": "ascii"}
    run = subprocess.run(command, capture_output=True, env=narrow)
    assert run.returncode == 0 and rb"s\xed" in run.stdout
