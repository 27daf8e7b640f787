"""What `next`, `replay` and `score` do with spans. Every kind's `commands.py` has these names."""

from pathlib import Path

import polars as pl

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.stopping import advise
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.spans.inputs import Spans, read_crowd_and_gold, read_memberships, read_trusted
from crowdtally.spans.models import SequenceModel
from crowdtally.spans.policy import reading_values
from crowdtally.spans.rates import HEADER
from crowdtally.spans.replay import SpanRecording
from crowdtally.spans.scoring import Scored, score_corpus
from crowdtally.spans.table import SpanTable
from crowdtally.task import Scorecard

record = SpanRecording

_ABSENT = "Those of a document that the result lacks are missed. "
_RULES = {
    "mentions": "",
    "concepts": f"An id counts once in a document, and under All whatever its label. {_ABSENT}",
    "relations": f"Each counts once in a document. {_ABSENT}",
}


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
    of: Scored | None = None,
    overlap: bool = False,
    ignore_labels: bool = False,
    ignore_order: bool = False,
    documents: Path | None = None,
    options: TableOptions,
) -> Scorecard:
    """Score spans, their concepts or their relations, over everything and by label."""
    of = of or "mentions"
    scores = score_corpus(
        found,
        truth,
        of=of,
        matching="overlap" if overlap else "strict",
        ignore_labels=ignore_labels,
        ignore_order=ignore_order,
        documents=documents,
        seed=seed,
        options=options,
    )
    labels = {label: score.record() for label, score in scores.by_label.items()}
    right, wrong, missed = scores.overall.counts
    noun = "Spans" if of == "mentions" else of.capitalize()
    return Scorecard(
        scores.overall.record() | {"documents": scores.n_documents, "labels": labels, "of": of},
        {HEADER: scores.rows()},
        f"{noun}: {right:,} right, {wrong:,} wrong, {missed:,} missed. {_RULES[of]}"
        f"Documents: {scores.n_documents:,}. Brackets hold 95% bootstrap intervals.",
    )
