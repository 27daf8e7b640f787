"""Writing an ordinary zip file quickly. With zlib, that would be most of a large backup's work."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from isal import isal_zlib

_BLOCK = 2**20


def write_zip(path: Path, members: Mapping[str, Path]) -> None:
    """Pack these files, each under its name."""
    with ZipFile(path, "w") as zipped:
        for name, file in members.items():
            about = ZipInfo.from_file(file, name, strict_timestamps=False)
            about.compress_type = ZIP_DEFLATED
            with file.open("rb") as plain, zipped.open(about, "w") as member:
                # Should `zipfile` rename this attribute, it would just use zlib again.
                vars(member)["_compressor"] = isal_zlib.compressobj(wbits=-isal_zlib.MAX_WBITS)
                shutil.copyfileobj(plain, member, _BLOCK)
