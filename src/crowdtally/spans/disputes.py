"""The spans that some of a document's readers marked, and others did not.

A dispute is between readers, so it is counted from their marks. Gold settles it in the result,
but does not make it go away.
"""

import polars as pl

from crowdtally.spans.table import EXACT, SpanTable

IS_DISPUTED = pl.col("votes") < pl.col("readers")
_LEAN = (2 * pl.col("votes") - pl.col("readers")).abs() / pl.col("readers")
IS_EVEN = _LEAN <= 0.2
"""From 40% to 60% of the readers marked it."""


def marked_spans(table: SpanTable, opinion: pl.DataFrame, consensus: pl.DataFrame) -> pl.DataFrame:
    """List every distinct span that was marked, the most evenly split first, in the table's codes.

    Args:
        table: Who marked what.
        opinion: The consensus that gives each span's `probability`, if it lists the span.
        consensus: The one that says whether it was `kept`.

    Returns:
        doc, start, end, label, its exact votes, readers, probability and kept.
    """
    marked = table.exact_votes().select(*EXACT, "votes").cast(pl.Int64)
    return (
        marked.with_columns(readers=table.readers[marked["doc"].to_numpy()])
        .join(opinion.select(*EXACT, "probability"), EXACT, how="left")
        .join(consensus.select(*EXACT, kept="chosen"), EXACT, how="left")
        .with_columns(pl.col("kept").fill_null(False))
        .sort(_LEAN, -pl.col("readers"), (pl.col("probability").fill_null(0) - 0.5).abs(), *EXACT)
    )
