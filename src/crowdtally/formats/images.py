"""Which images workers' pages can show."""

import re
from pathlib import Path

from crowdtally.errors import InputError
from crowdtally.files import StrPath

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


def image_path(cell: str, item: str, source: StrPath) -> Path:
    """Where the image is that a file of items names."""
    if "://" in cell:
        raise InputError(
            f"The image of item {item} is a web address, and workers' pages load nothing "
            "from other hosts.",
            "Download the images, and give their paths.",
            source=source,
        )
    return Path(source).parent / cell


def read_image(path: Path, item: str, size: int = -1) -> tuple[bytes, str]:
    """Return an image's bytes, or just the first `size`, and the extension for its format."""
    what = f"The image of item {item}"
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            remedy = "Paths count from the folder of the file that names them."
            raise InputError(f"{what} is missing, or over 50 MB.", remedy, source=path)
        with path.open("rb") as file:
            content = file.read(size)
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
