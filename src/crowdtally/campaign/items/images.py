"""Copying items' images into the campaign's folder."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crowdtally import files, notices
from crowdtally.data.items import Item
from crowdtally.errors import InputError

MAX_BYTES = 50 << 20

# Pictures only. SVG can carry scripts, and a file's name is no proof of what it holds.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "bmp": rb"BM....\0\0\0\0",
}


@contextmanager
def copied_images(items: Sequence[Item], folder: Path) -> Iterator[list[Item]]:
    """Yield the items with their images copied. If the block fails, the copies are removed."""
    before = set(folder.glob("*"))
    copied = _copy(items, folder)
    try:
        yield copied
    except Exception:  # Not Ctrl-C, which may come when the items have just been stored.
        remove_images({item.image for item in copied} - {path.name for path in before}, folder)
        raise


def remove_images(names: Iterable[str], folder: Path) -> None:
    """Delete copies that no item needs."""
    for name in filter(None, names):
        (folder / name).unlink(missing_ok=True)


def _copy(items: Sequence[Item], folder: Path) -> list[Item]:
    """Copy each image to a name made from its content, which tells a worker nothing."""
    if not any(item.image for item in items):
        return list(items)
    copied = []
    with files.new_files(folder) as scratch, notices.progress("Copying images", len(items)) as step:
        for item in items:
            if item.image:
                content, suffix = _read_image(item)
                item = item._replace(image=f"{hashlib.sha256(content).hexdigest()[:32]}.{suffix}")
                (scratch / item.image).write_bytes(content)
            copied.append(item)
            step(1)
    return copied


def _read_image(item: Item) -> tuple[bytes, str]:
    path, what = Path(item.image), f"The image of item {item.name}"
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            remedy = "Paths count from the folder of the file that names them."
            raise InputError(f"{what} is missing, or over 50 MB.", remedy, source=path)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{what} cannot be read ({error.strerror}).", source=path) from error
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return content, suffix
    raise InputError(
        f"{what} is not one that browsers can show safely.",
        "Convert it to PNG, JPEG, GIF, WebP, AVIF or BMP.",
        source=path,
    )
