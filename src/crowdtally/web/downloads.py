"""Answering with a file that is written for the one request, and may be too large for memory."""

import codecs
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response


def download(name: str, media_type: str, write: Callable[[Path], object]) -> Response:
    """Send what `write` puts at a path. It has that path's folder to itself, until it is sent."""
    scratch = TemporaryDirectory(prefix="crowdtally-")  # If anything fails, it removes itself.
    write(path := Path(scratch.name, name))
    if media_type == "text/csv":
        path = _marked_as_utf8(path)
    tidy = BackgroundTask(scratch.cleanup)
    return FileResponse(path, media_type=media_type, filename=name, background=tidy)


def _marked_as_utf8(path: Path) -> Path:
    """A copy with a byte-order mark, without which Excel shows “Müller” as “MÃ¼ller”."""
    marked = path.with_suffix(".marked")
    with path.open("rb") as plain, marked.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(plain, file)
    return marked
