"""Writing results so that a crash, a full disk or a signal leaves earlier ones whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crowdtally import signals
from crowdtally.errors import OutputError

if TYPE_CHECKING:
    from typing_extensions import TypeIs

StrPath = str | os.PathLike[str]

_SCRATCH = ".crowdtally-"


def is_path(given: object) -> "TypeIs[StrPath]":
    """Whether an argument names a file, as against holding the data itself."""
    return isinstance(given, str | os.PathLike)


def source_of(given: object, argument: str) -> StrPath:
    """What to call an input in a message."""
    return given if is_path(given) else argument


def paths_among(*inputs: object) -> tuple[StrPath, ...]:
    """The inputs that are files, which no output may replace."""
    return tuple(filter(is_path, inputs))


def checksum(path: StrPath) -> str:
    """The SHA-256 of a file's contents, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def new_file(path: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> Iterator[Path]:
    """Yield a scratch path to write to. It becomes `path` when the block ends well.

    Raises:
        OutputError: The file cannot be written, or it is one of `inputs`.
    """
    target = Path(path)
    with new_files(target.parent, inputs=inputs) as scratch:
        yield scratch / target.name


@contextmanager
def new_files(folder: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> Iterator[Path]:
    """Yield a scratch folder. Its files move into `folder` together when the block ends well.

    Other files in `folder` are left alone.

    Raises:
        OutputError: A file cannot be written, or it would replace one of `inputs`.
    """
    folder = Path(folder)
    with _writing_in(folder), signals.unwinding(), _scratch_in(folder) as scratch:
        yield scratch
        _publish(scratch, folder, inputs)


def make_folder(folder: Path) -> None:
    """Make a folder if it is not there, or raise `OutputError`."""
    with _writing_in(folder):
        folder.mkdir(parents=True, exist_ok=True)


def clear_scratch(folder: Path) -> None:
    """Remove what killed writers left in a folder and below it. Nobody may be writing there."""
    for scratch in list(folder.rglob(f"{_SCRATCH}*")):
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror or str(error)
        raise OutputError(
            f"Cannot write in this folder ({reason}).",
            "Free some space, or choose another place for the output.",
            source=folder,
        ) from error


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder. Afterwards it goes, with any folders that were made only for it."""
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    scratch = None
    try:
        with signals.uninterrupted():
            folder.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=folder))
        yield scratch
    finally:
        with signals.uninterrupted():
            if scratch is not None:
                shutil.rmtree(scratch, ignore_errors=True)
            for path in missing:
                with suppress(OSError):  # A folder that now holds results is not empty, and stays.
                    path.rmdir()


def _publish(scratch: Path, folder: Path, inputs: Iterable[StrPath | None]) -> None:
    moves = {
        path: folder / path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file()
    }
    protected = {_identity(path) for path in inputs if path is not None and Path(path).exists()}
    for written, target in moves.items():
        if target.is_dir():
            raise OutputError("A folder has this name.", "Choose another name.", source=target)
        if target.exists() and _identity(target) in protected:
            raise OutputError(
                "The output would replace this input file.",
                "Choose another place for the output.",
                source=target,
            )
        with written.open("rb+") as file:
            os.fsync(file.fileno())
    with signals.uninterrupted():  # Old and new files are never mixed.
        for written, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            written.replace(target)


def _identity(path: StrPath) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino
