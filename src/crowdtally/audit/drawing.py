"""The audit for each kind of answer, and drawing one from any merged result."""

from pathlib import Path
from typing import Any

from crowdtally.audit.base import Audit
from crowdtally.audit.labels.audit import LabelAudit
from crowdtally.audit.labels.merged import Labels
from crowdtally.audit.pairs.audit import PairAudit
from crowdtally.audit.ratings.audit import RatingAudit
from crowdtally.audit.spans.audit import SpanAudit
from crowdtally.errors import InputError
from crowdtally.files import is_path
from crowdtally.labels.classes import Positive
from crowdtally.spans.aggregate import SpanResult

AUDITS: dict[str, type[Audit]] = {
    "spans": SpanAudit,
    "ratings": RatingAudit,
    "pairs": PairAudit,
    "labels": LabelAudit,
}
"""Each kind's audit. Labels come last, because they take whatever no other kind recognises."""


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
    audit_type = audit_type_for(results)
    return audit_type.draw(audit_type.read(results, positive), size, seed, size)


def audit_type_for(results: Any) -> type[Audit]:
    """The audit that suits a result, its folder, its main table or a frame of that."""
    names = sorted({audit.table_name for audit in AUDITS.values()})
    folder = Path(results) if is_path(results) else None
    if folder and folder.is_dir() and not any((folder / name).exists() for name in names):
        problem = f"This folder has no {' or '.join(names)}."
        raise InputError(problem, "Give the `--out` of `crowdtally aggregate`.", source=folder)
    return next(audit for audit in AUDITS.values() if audit.recognises(results))
