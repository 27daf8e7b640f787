"""Saved models: one zip file that holds versioned JSON and arrays, and never a pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdtally.errors import InputError
from crowdtally.files import StrPath, new_file

MANIFEST = "model.json"
MAX_UNPACKED_BYTES = 4 << 30
_FILES = "encoder/"


class Archive(NamedTuple):
    """What a saved model holds. `model_type` says which model it is, and `version` its layout.

    `files` are an encoder's own. They are not compressed, since weights hardly shrink.
    """

    model_type: str
    version: int
    contents: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    files: Mapping[str, bytes] = {}


def write_archive(
    path: StrPath, archive: Archive, *, inputs: Iterable[StrPath | None] = ()
) -> None:
    """Write atomically. Members carry no dates, so the same model gives the same bytes."""
    model_type, version, contents, arrays, files = archive
    manifest = {"kind": model_type, "version": version, "contents": contents}
    with new_file(path, inputs=inputs) as scratch, zipfile.ZipFile(scratch, "w") as zipped:
        zipped.writestr(_member(MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with zipped.open(_member(f"{name}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
        for name, data in files.items():
            zipped.writestr(zipfile.ZipInfo(_FILES + name), data)
        if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED_BYTES:
            problem = f"The model takes more than {MAX_UNPACKED_BYTES >> 30} GB, the limit."
            raise InputError(problem, "Choose a smaller one.", source=path)


def read_archive(path: StrPath, model_type: str, newest_version: int) -> Archive:
    """Read a saved model of this type, written in any version up to `newest_version`."""
    try:
        archive = _unpack(Path(path))
    except OSError as error:
        raise InputError(
            f"Cannot read the model ({error.strerror}).", "Check the path.", source=path
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            "This is not a crowdtally model, or it is damaged.",
            "Give a file that crowdtally saved, or fit the model again.",
            source=path,
        ) from error
    if archive.model_type != model_type:
        raise InputError(f"This is a {archive.model_type}.", f"Give a {model_type}.", source=path)
    if archive.version > newest_version:
        raise InputError(
            f"This model has format version {archive.version}, and this crowdtally reads "
            f"up to {newest_version}.",
            "Upgrade crowdtally.",
            source=path,
        )
    return archive


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _unpack(path: Path) -> Archive:
    with zipfile.ZipFile(path) as zipped:
        if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("too large")
        manifest = json.loads(zipped.read(MANIFEST))
        arrays, files = {}, {}
        for name in zipped.namelist():
            if name.startswith(_FILES):
                files[name.removeprefix(_FILES)] = zipped.read(name)
            elif name.endswith(".npy"):
                with zipped.open(name) as file:
                    arrays[name.removesuffix(".npy")] = np.load(file, allow_pickle=False)
    version, contents = int(manifest["version"]), dict(manifest["contents"])
    return Archive(manifest["kind"], version, contents, arrays, files)
