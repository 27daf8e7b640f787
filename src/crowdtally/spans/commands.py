"""What `next`, `replay` and `score` do with spans. Every kind's `commands.py` has these names."""

from pathlib import Path

import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import advise
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.inputs import Spans, read_crowd_and_gold, read_memberships, read_trusted
from crowdtally.spans.models import SequenceModel
from crowdtally.spans.policy import reading_values
from crowdtally.spans.replay import SpanRecording
from crowdtally.spans.scoring import HEADER, score_corpus
from crowdtally.spans.table import SpanTable
from crowdtally.task import Scorecard

record = SpanRecording


def next_readings(
    annotations: Spans,
    policy: Policy,
    *,
    documents: Path | None = None,
    groups: Path | None = None,
    gold: Path | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Fit the spans so far, and put each document that is not gold to the policy."""
    crowd, marked = read_crowd_and_gold(annotations, documents, options)
    known = gold or marked
    trusted = {} if known is None else read_trusted(known, "gold", crowd, options, unread_too=True)
    table = SpanTable.from_corpus(crowd, trusted, read_memberships(groups, crowd, options))
    policy.check_groups(table.groups)
    values = reading_values(table, SequenceModel(seed=policy.seed).fit(table).consensus_)
    return advise(values, policy, sorted({*crowd.documents, *table.docs} - trusted.keys()))


def score(
    found: Path,
    truth: Path,
    seed: int,
    *,
    overlap: bool = False,
    ignore_labels: bool = False,
    documents: Path | None = None,
    options: TableOptions,
) -> Scorecard:
    """Score spans, over everything and by label."""
    scores = score_corpus(
        found,
        truth,
        matching="overlap" if overlap else "strict",
        ignore_labels=ignore_labels,
        documents=documents,
        seed=seed,
        options=options,
    )
    labels = {label: score.record() for label, score in scores.by_label.items()}
    right, wrong, missed = scores.overall.counts
    return Scorecard(
        scores.overall.record() | {"documents": scores.n_documents, "labels": labels},
        {HEADER: scores.rows()},
        f"Spans: {right:,} right, {wrong:,} wrong, {missed:,} missed. "
        f"Documents: {scores.n_documents:,}. Brackets hold 95% bootstrap intervals.",
    )
