"""Reading the items to be judged, from a table, citations, a folder or a corpus."""

from collections.abc import Sequence

import polars as pl

from crowdtally.data.frames import Frame
from crowdtally.files import StrPath, is_path
from crowdtally.formats.corpus import documents_in
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import COMPARED, checked_items
from crowdtally.formats.tables.opening import frame_table


def read_items(
    given: StrPath | Frame, options: TableOptions = DETECT, *, companion: bool = False
) -> pl.DataFrame:
    """Read items: `item`, then any of `title`, `abstract`, `text`, `image` and other columns.

    Every column is text. A repeated record is reported, and kept once if it has the same id.

    Args:
        given: A file, a folder or a data frame.
        options: How to read it.
        companion: The options were given for another file, such as the labels.
    """
    if is_path(given):
        return items_in(Source(given, options, companion=companion))
    return checked_items(frame_table(given, "items", options, companion=companion)).frame


def items_in(source: Source, compared: Sequence[str] = COMPARED) -> pl.DataFrame:
    """Read the items in a file that is already open, and report repeats in `compared`."""
    found = detect(source)
    if found.format.items is None or found.content == "spans":
        rows = [(document.id, document.text) for document in documents_in(source)]
        return pl.DataFrame(rows, schema={"item": pl.String, "text": pl.String}, orient="row")
    table = checked_items(found.format.items(source), compared)
    source.warnings.report()
    return table.frame
