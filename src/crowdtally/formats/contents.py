"""The contents.csv of an export: what each item shows."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from crowdtally.data.items import IMAGE_FOLDER, Item
from crowdtally.formats.output import text_table, write_rows


def write_contents(items: Iterable[Item], folder: Path) -> None:
    """Write each item's title and text, and the place of its image in the campaign's folder."""
    rows = ((i.name, i.title, i.text, i.image and f"{IMAGE_FOLDER}/{i.image}") for i in items)
    table_of = partial(text_table, ("item", "title", "text", "image"))
    write_rows(rows, table_of, folder / "contents.csv")
