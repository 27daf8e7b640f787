"""The program that made the suggestions, as one reader of each document however many saw them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdtally.maths.arrays import Bools
from crowdtally.spans.table import CodedSpans, SpanTable, Suggested


def with_suggester(table: SpanTable) -> SpanTable:
    """Add it as the last worker, in a group of its own. Its readings come after all others.

    Where a document's suggestion was changed, it gives the one that most readings had.
    """
    if not table.suggested.drawn.any():
        return table
    usual = _usual_readings(table)
    n, spans = int(usual.sum()), table.suggested.spans.of_owners(usual)
    spans = spans._replace(owner=spans.owner + len(table.reading_doc))
    shown, withheld = np.pad([table.suggested.shown, table.suggested.withheld], [(0, 0), (0, n)])
    seconds = np.pad(table.suggested.seconds, (0, n))
    return replace(
        table,
        workers=(*table.workers, ""),
        groups=(*table.groups, ""),
        worker_group=np.append(table.worker_group, len(table.groups)),
        reading_doc=np.append(table.reading_doc, table.reading_doc[usual]),
        reading_worker=np.append(table.reading_worker, np.full(n, len(table.workers))),
        marks=CodedSpans(*map(np.append, table.marks, spans)),
        suggested=Suggested(table.suggested.spans, shown, withheld, seconds),
    )


def without_its_votes(
    consensus: pl.DataFrame, table: SpanTable, key: Sequence[str]
) -> pl.DataFrame:
    """Leave only the workers' `votes` in a consensus that the suggester had a part in.

    Args:
        table: The one without the suggester.
        key: The columns that two spans share when they are the same.
    """
    if not table.suggested.drawn.any():
        return consensus
    spans = table.suggested.spans
    own = table.mark_frame(spans.take(_usual_readings(table)[spans.owner]))
    found = consensus.join(own.select(*key, own=1).unique(), key, how="left")
    return found.with_columns((pl.col("votes") - pl.col("own").fill_null(0)).clip(0))


def _usual_readings(table: SpanTable) -> Bools:
    """Pick, for each document that has any, one reading with its commonest suggestion."""
    drawn = np.flatnonzero(table.suggested.drawn)
    spelled = pl.format("{} {} {}", "start", "end", "label").str.join(",")
    versions = table.mark_frame(table.suggested.spans).group_by("owner").agg(version=spelled)
    first = (
        pl.DataFrame({"owner": drawn, "doc": table.reading_doc[drawn]})
        .join(versions, "owner", how="left")
        .sort(pl.len().over("doc", "version"), "version", "owner", descending=True)
        .unique("doc", keep="first")
    )
    return np.isin(np.arange(len(table.reading_doc)), first["owner"].to_numpy())
