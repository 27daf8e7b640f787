"""Drawing an audit from any merged result."""

from pathlib import Path

from crowdtally.audit.base import Audit
from crowdtally.audit.labels import LabelAudit
from crowdtally.audit.merged import Labels, MergedLabels, read_merged
from crowdtally.audit.spans import MergedSpans, SpanAudit, read_merged_spans
from crowdtally.errors import InputError
from crowdtally.files import is_path
from crowdtally.labels.classes import Positive
from crowdtally.notices import warn
from crowdtally.spans.aggregate import SpanResult


def draw_audit(
    results: Labels | SpanResult, size: int, *, positive: Positive | None = None, seed: int = 0
) -> Audit:
    """Draw the items whose checking teaches most, as `crowdtally audit draw` does.

    Args:
        results: What `aggregate_labels` or `aggregate_spans` returned, or its folder; for
            labels, also its `items` or items.csv.
        size: How many answers, or documents, the expert will check. Questions share them.
        positive: The class whose recall and precision are wanted, if not the merge's own.
        seed: The same result and seed give the same sample.
    """
    return draw(read_results(results, positive), size, seed, size)


def read_results(
    results: Labels | SpanResult, positive: Positive | None
) -> MergedLabels | MergedSpans:
    """Read a result of either kind."""
    spans: SpanResult | Path | None = results if isinstance(results, SpanResult) else None
    if is_path(results):
        path = Path(results)
        if path.name == "spans.csv":
            spans = path.parent
        elif path.is_dir() and not (path / "items.csv").exists():
            if not (path / "spans.csv").exists():
                problem = "This folder has no items.csv or spans.csv."
                raise InputError(
                    problem, "Give the `--out` of `crowdtally aggregate`.", source=path
                )
            spans = path
    elif {"doc", "start"} <= set(getattr(results, "columns", ())):
        problem = "A table of spans leaves out the documents that have none."
        raise InputError(problem, "Give the whole result.", source="results")
    if spans is None:
        return read_merged(results, positive)
    if positive is not None:
        raise InputError("Spans have no positive class.", "Leave `--positive` out.")
    return read_merged_spans(spans)


def draw(merged: MergedLabels | MergedSpans, size: int, seed: int, first_size: int) -> Audit:
    """Draw a sample that holds the one of `first_size`."""
    if size < 1:
        raise InputError(f"The size is {size}.", "Give how many to check, such as 150.")
    sizes = min(size, merged.rows.height), min(first_size, merged.rows.height)
    audit: Audit
    if isinstance(merged, MergedLabels):
        audit = LabelAudit.draw(merged, sizes[0], seed, sizes[1])
    else:
        audit = SpanAudit.draw(merged, sizes[0], seed, sizes[1])
    if audit.drawn.height < size:
        warn(f"There are only {audit.drawn.height:,} {audit.noun}s to check, so all were drawn.")
    return audit
