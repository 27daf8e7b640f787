"""The first release, against which the benchmarks of scale take their ratios."""

import io
import subprocess
import sys
import tarfile

from benchmarks.common import OUT, ROOT

COMMIT = "17e7694"


def python(version):
    """The command for a Python that imports the package as it was "before", or as it is "now"."""
    if version == "now":
        return [sys.executable]
    folder = OUT / COMMIT
    if not folder.exists():
        packed = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
    return ["env", f"PYTHONPATH={folder / 'src'}", sys.executable]


def command(version):
    """The `crowdtally` command of that version."""
    return [*python(version), "-m", "crowdtally"]
