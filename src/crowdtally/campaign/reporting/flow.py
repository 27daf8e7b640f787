"""A campaign's PRISMA flow. It is made of stored totals, so it costs the same at any size."""

from collections import Counter

from crowdtally.campaign.records.stock import ADOPTED
from crowdtally.campaign.reporting.snapshot import Snapshot
from crowdtally.citations.prisma.flow import Flow
from crowdtally.store import flow, outcomes, pairs, state


def flow_of(snapshot: Snapshot) -> Flow:
    """What has become of every record, as far as the end of screening."""
    db = snapshot.db
    decided: Counter[str] = Counter()
    excluded: Counter[str] = Counter()
    for count in outcomes.counts(db):
        decision = snapshot.decision(count.answer, count.settled_by)
        decided[decision] += count.items
        if decision == "excluded":
            excluded[count.reason] += count.items
    certified = snapshot.findings.certified_recall
    never_read = sum(n.items for n in flow.reading_counts(db) if not (n.settled_by or n.readers))
    unread = 0 if certified is None else never_read
    sources = flow.totals_by_source(db)
    shown = sum(source.records - source.duplicates - source.empty for source in sources)
    # An add makes records for the items that had none, but nobody knows where those were found.
    named = [source for source in sources if (source.name, source.kind) != (ADOPTED, "other")]
    adopted = sum(source.records for source in sources if source not in named)

    def of_kind(kind: str) -> dict[str, int]:
        return {source.name: source.records for source in named if source.kind == kind}

    return Flow(
        databases=of_kind("database"),
        registers=of_kind("register"),
        other_methods=of_kind("other"),
        unrecorded=decided.total() - shown + adopted,
        duplicates=sum(source.duplicates for source in sources),
        empty=sum(source.empty for source in sources),
        unread=unread,
        excluded=dict(excluded),
        excluded_by_models=decided_by_models(snapshot)["excluded"],
        awaiting=decided["undecided"] - unread,
        included=decided["included"],
        certified_recall=certified,
        doubtful_pairs=pairs.doubtful_count(db),
        samples=state.get(db).samples,
    )


def decided_by_models(snapshot: Snapshot) -> Counter[str]:
    """How many of the records that only models have read came to each `Decision`."""
    decided: Counter[str] = Counter()
    for count in outcomes.read_by_models(snapshot.db):
        decided[snapshot.decision(count.answer, count.settled_by)] += count.items * count.is_alone
    return decided


def doubtful_decisions(snapshot: Snapshot) -> int:
    """How many of the model's decisions wait in the organiser's queue for a second look."""
    counts = outcomes.counts(snapshot.db)
    return sum(count.items for count in counts if count.settled_by and count.queued)
