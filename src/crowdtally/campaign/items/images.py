"""Copying items' images into the campaign's folder."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crowdtally import files, notices
from crowdtally.data.items import Item
from crowdtally.formats.images import read_image


@contextmanager
def copied_images(items: Sequence[Item], folder: Path) -> Iterator[list[Item]]:
    """Yield the items with their images copied. If the block fails, the copies are removed."""
    before = set(folder.glob("*"))
    copied = _copy(items, folder)
    try:
        yield copied
    except Exception:  # Not Ctrl-C, which may come when the items have just been stored.
        remove_images(images_of(copied) - {path.name for path in before}, folder)
        raise


def images_of(items: Iterable[Item]) -> set[str]:
    """Every image file that these items show."""
    return {image for item in items for image in item.images}


def remove_images(names: Iterable[str], folder: Path) -> None:
    """Delete copies that no item needs."""
    for name in names:
        (folder / name).unlink(missing_ok=True)


def _copy(items: Sequence[Item], folder: Path) -> list[Item]:
    """Copy each image to a name made from its content, which tells a worker nothing."""
    if not any(item.image for item in items):
        return list(items)
    names: dict[str, str] = {}
    with files.new_files(folder) as scratch, notices.progress("Copying images", len(items)) as step:
        for item in items:
            for image in item.images:
                if image not in names:
                    content, suffix = read_image(Path(image), item.name)
                    names[image] = f"{hashlib.sha256(content).hexdigest()[:32]}.{suffix}"
                    (scratch / names[image]).write_bytes(content)
            step(1)
    return [item.with_images(names[image] for image in item.images) for item in items]
