"""Writing an ordinary zip file on several cores. Compressing is most of a large backup's work."""

import os
import shutil
import zlib
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_BLOCK = 2**20
_THREADS = min(os.cpu_count() or 1, 4)


def write_zip(path: Path, members: Mapping[str, Path]) -> None:
    """Pack these files, each under its name."""
    with ThreadPoolExecutor(_THREADS) as pool, ZipFile(path, "w") as zipped:
        for name, file in members.items():
            about = ZipInfo.from_file(file, name, strict_timestamps=False)
            about.compress_type = ZIP_DEFLATED
            with file.open("rb") as plain, zipped.open(about, "w") as member:
                # Should `zipfile` rename this attribute, it would just compress by itself again.
                member._compressor = _Compressor(pool)  # type: ignore[attr-defined]
                shutil.copyfileobj(plain, member, _BLOCK)


class _Compressor:
    """Deflates blocks apart. Each ends on a whole byte, so that together they are one stream."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._blocks: deque[Future[bytes]] = deque()

    def compress(self, block: bytes) -> bytes:
        self._blocks.append(self._pool.submit(_deflated, block, zlib.Z_SYNC_FLUSH))
        return self._blocks.popleft().result() if len(self._blocks) > 2 * _THREADS else b""

    def flush(self) -> bytes:
        return b"".join(block.result() for block in self._blocks) + _deflated(b"", zlib.Z_FINISH)


def _deflated(block: bytes, ending: int) -> bytes:
    compressor = zlib.compressobj(level=1, wbits=-zlib.MAX_WBITS, memLevel=9)
    return compressor.compress(block) + compressor.flush(ending)
