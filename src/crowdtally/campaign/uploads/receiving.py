"""Taking files in as they arrive, within the limits. Each is stored under its number."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crowdtally.campaign.uploads.status import Upload, UploadFolder
from crowdtally.data.items import storable
from crowdtally.errors import InputError

MAX_BYTES = 500 * 10**6
"""The files of one upload, as they are sent."""

MAX_UNPACKED_BYTES = 2 * 10**9
MAX_FILES = 20_000
"""The files of one upload, with those in its zips."""

TOO_LARGE = f"One upload can hold {MAX_BYTES // 10**6} MB. Zip the files, or send them in parts."
TOO_MANY = f"One upload can hold {MAX_FILES:,} files. Send them in parts."

_LONGEST_NAME = 1000


class Receiver:
    """Stores one file after another in an upload's folder."""

    def __init__(self, folder: UploadFolder) -> None:
        self.folder = folder
        self.names: list[str] = []
        self._file: BinaryIO | None = None
        self._size = 0

    def begin(self, name: str) -> None:
        """Start the next file."""
        self.close()
        if len(self.names) == MAX_FILES:
            raise InputError(TOO_MANY)
        self._file = received(self.folder, len(self.names)).open("xb")
        self.names.append(plain_name(name))

    def write(self, data: bytes) -> None:
        """Add to the current file."""
        self._size += len(data)
        if self._size > MAX_BYTES:
            raise InputError(TOO_LARGE)
        if self._file is not None:
            self._file.write(data)

    def close(self) -> None:
        """End the current file. Until the next begins, data is dropped."""
        file, self._file = self._file, None
        if file is not None:
            file.close()


@contextmanager
def receiving(campaign: Path) -> Iterator[Receiver]:
    """Yield a receiver. Its files become an upload if the block ends well, and else are deleted."""
    receiver = None
    try:
        receiver = Receiver(folder := UploadFolder.new(campaign))
        try:
            folder.files.mkdir()
            yield receiver
        finally:
            receiver.close()
        if not receiver.names:
            raise InputError("No file was sent.", "Choose at least one.")
        folder.save(Upload(token=folder.path.name, names=receiver.names))
    except BaseException as error:
        if receiver is not None:
            receiver.folder.delete()
        if isinstance(error, OSError):
            raise unstored(error) from error
        raise


def received(folder: UploadFolder, number: int) -> Path:
    """Where a file lies as it was sent."""
    return folder.files / f"sent-{number}"


def plain_name(name: str) -> str:
    """A name as text that can be stored and shown, with a slash after each of its folders."""
    name = storable(name[-_LONGEST_NAME:]).encode(errors="replace").decode().replace("\\", "/")
    return "/".join(part for part in name.split("/") if part not in ("", ".", "..")) or "file"


def unstored(error: OSError) -> InputError:
    """The error for files that the server could not write."""
    problem = f"The server could not store the files ({error.strerror})."
    return InputError(problem, "Ask whoever runs it to check its disk.")
