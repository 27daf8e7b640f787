"""A screening's methods, as a paragraph for a paper.

Settings can change midway, so each clause rests on the stored records, readings and decisions. A
setting is cited only where every decision follows its present value.
"""

from collections.abc import Iterator, Mapping, Sequence

from crowdtally import __version__
from crowdtally.campaign.reporting.deciding import deciding, listed
from crowdtally.campaign.reporting.flow import decided_by_models
from crowdtally.campaign.reporting.snapshot import Snapshot
from crowdtally.citations.prisma.boxes import caveats
from crowdtally.citations.prisma.flow import Flow
from crowdtally.reports.page import counted
from crowdtally.store import flow as stored
from crowdtally.store import listings, outcomes, pairs
from crowdtally.store.flow import ReadingCount

_IN_WORDS = dict(enumerate(["Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"], 2))
_RANKED = "records were prioritised by the relevance that a text classifier predicted for them"


def methods_paragraph(snapshot: Snapshot, flow: Flow) -> str:
    """Say how the records of `flow` were found, deduplicated and screened."""
    if not flow.identified:
        return "No records have been added yet."
    counts = stored.reading_counts(snapshot.db)
    sentences = [
        *_identification(flow),
        *_removal(snapshot, flow),
        *_reading(snapshot, [count for count in counts if count.readers]),
        *_models(snapshot),
        *deciding(snapshot, counts),
        *_result(flow),
        *(f"[{caveat}]" for caveat in caveats(flow)),
    ]
    return " ".join(" ".join(sentences).split())


def _identification(flow: Flow) -> Iterator[str]:
    ways = {
        "from databases": flow.databases,
        "from registers": flow.registers,
        "by other methods": flow.other_methods,
    }
    parts = [(sum(s.values()), f"{way} ({_sources(s)})") for way, s in ways.items() if s]
    if flow.unrecorded and parts:
        parts.append((flow.unrecorded, "from sources that were not recorded"))
    records = counted(flow.identified, "record")
    if len(parts) > 1:
        yield f"We identified {records}: {listed([f'{n:,} {way}' for n, way in parts])}."
    else:
        yield f"We identified {' '.join([records, *(way for _, way in parts)])}."
    yield f"Records were managed in crowdtally {__version__}."


def _sources(sources: Mapping[str, int]) -> str:
    if len(sources) == 1:
        return next(iter(sources))
    largest_first = sorted(sources.items(), key=lambda source: -source[1])
    return "; ".join(f"{name}, n = {count:,}" for name, count in largest_first)


def _removal(snapshot: Snapshot, flow: Flow) -> Iterator[str]:
    removed = [counted(flow.duplicates, "duplicate")] if flow.duplicates else []
    if flow.empty:
        removed.append(f"{counted(flow.empty, 'record')} with no title or abstract")
    if removed:
        left = flow.screened + flow.unread
        yield f"We removed {listed(removed)}, which left {left:,} to screen."
    if by_hand := stored.joined_by_hand(snapshot.db):
        yield (
            "Duplicates were matched by identifiers and bibliographic details, "
            f"{flow.duplicates - by_hand:,} automatically and {by_hand:,} after a check by hand."
        )
    elif flow.duplicates:
        yield "Duplicates were matched automatically by identifiers and bibliographic details."
    if apart := pairs.count(snapshot.db, "apart"):
        yield f"We judged {counted(apart, 'pair')} of similar records not to be duplicates."


def _reading(snapshot: Snapshot, read: Sequence[ReadingCount]) -> Iterator[str]:
    if not read:
        return
    db, screening = snapshot.db, snapshot.screening
    reviewers, records = len(outcomes.totals(db, "reader")), sum(count.items for count in read)
    screened = f"screened {counted(records, 'record')} by title and abstract"
    if reviewers == 1:
        yield f"One reviewer {screened}."
    else:
        yield f"{_how_many(reviewers)} reviewers independently {screened}, {_coverage(read)}."
    if any(count.readers > 1 for count in read):
        yield "Each record was presented without the other reviewers' answers."
    reasons = outcomes.totals(db, "bought")
    yield from _order(snapshot, reasons)
    if "doubt" in reasons:
        yield "Further readings went to the records whose decision was most likely to benefit."
    if "gold" in reasons or "check" in reasons:
        yield "Records with known answers were mixed in, unmarked, to check the reviewers' work."
    if left_out := stored.readers_set_aside(db):
        yield f"The answers of {counted(left_out, 'further reviewer')} were set aside."
    if screening.maybe:
        yield _maybe(snapshot)


def _models(snapshot: Snapshot) -> Iterator[str]:
    workers = [w for w in listings.models(snapshot.db) if w.readings and not w.set_aside]
    if not workers:
        return
    read = sum(count.items for count in outcomes.read_by_models(snapshot.db))
    names = listed(list(dict.fromkeys(worker.model for worker in workers)))
    if snapshot.settings.in_pairs:
        yield f"Answers were also collected from {names}, and had no part in any decision."
    if not read:
        return
    tools = f"{_how_many(len(workers))} automation tools" if workers[1:] else "An automation tool"
    yield f"{tools} ({names}) screened {counted(read, 'record')}."
    alone = decided_by_models(snapshot)
    if alone["included"] or alone["excluded"]:
        total = counted(alone["included"] + alone["excluded"], "record")
        yield (
            f"The decisions on {total} are model-labelled, with no reading by a person: "
            f"{alone['included']:,} retained and {alone['excluded']:,} excluded."
        )
    else:
        yield "No record was decided without a person."


def _how_many(count: int) -> str:
    return _IN_WORDS.get(count, f"A total of {count:,}")


def _coverage(read: Sequence[ReadingCount]) -> str:
    least, most = min(count.readers for count in read), max(count.readers for count in read)
    if least == most:
        return {1: "each singly", 2: "each in duplicate"}.get(most, f"with {most} for each record")
    if (least, most) == (1, 2):
        once, twice = (sum(c.items for c in read if c.readers == n) for n in (1, 2))
        return f"{twice:,} of them in duplicate and {once:,} singly"
    mean = sum(count.readers * count.items for count in read) / sum(count.items for count in read)
    return f"with {least} to {most} for each record (mean {mean:.1f})"


def _order(snapshot: Snapshot, reasons: Mapping[str, int]) -> Iterator[str]:
    """The adaptive policy does not record its order, so only its present one can be told."""
    settings = snapshot.settings
    used = reasons.keys() - {"training", "gold", "check", "first", "round"}
    if used == {"likeliest"}:
        yield f"{_RANKED.capitalize()}."
    elif "likeliest" in used:
        yield f"For part of the screening, {_RANKED}."
    elif used and used <= {"random", "pair"}:
        yield "Records were offered in random order."
    elif settings.is_adaptive and settings.likeliest_first:
        yield f"Under the final settings, {_RANKED}."


def _maybe(snapshot: Snapshot) -> str:
    screening = snapshot.screening
    maybe, include = f"“{screening.maybe}”", f"“{screening.include}”"
    if not snapshot.settings.readers_decide:
        return f"An answer of {maybe} counted as {include}."
    if not snapshot.settings.in_pairs:
        return f"An answer of {maybe} left the decision to the review lead."
    return f"An answer of {maybe} counted as agreeing with {include}, and otherwise as a conflict."


def _result(flow: Flow) -> Iterator[str]:
    included, excluded = counted(flow.included, "record"), f"{flow.all_excluded:,}"
    if flow.is_provisional:
        yield f"So far we have retained {included} for full-text review and excluded {excluded}."
    else:
        yield f"We retained {included} for full-text review and excluded {excluded}."
    if flow.unread:
        unread = counted(flow.unread, "record")
        yield f"Once recall was certified, we left unscreened {unread} that nobody had read."
