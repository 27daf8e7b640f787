"""What the diagram says. The boxes' labels are those of the PRISMA 2020 template."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crowdtally.citations.prisma.flow import NO_REASON, Flow
from crowdtally.reports.page import counted

VIA_DATABASES = "Identification of studies via databases and registers"
VIA_OTHER_METHODS = "Identification of studies via other methods"

_CREDIT = (
    "Adapted from Page MJ, et al. The PRISMA 2020 statement. BMJ 2021;372:n71. "
    "doi:10.1136/bmj.n71 (CC BY 4.0)."
)
_MOST_LISTED = 40
_LONGEST_NAME = 160
_BLANK = "\N{NO-BREAK SPACE}" * 8


class Entry(NamedTuple):
    """A label in a box, and its `n` as it is written. A `part` belongs to an entry above it."""

    label: str
    n: str = ""
    part: bool = False


Box = list[Entry]


class Row(NamedTuple):
    """A box on the main path, and one at its side for the records that leave. Either may be empty.

    Attributes:
        joins: The side box holds records that join the path instead.
        pending: The side box will be gone when screening ends.
    """

    main: Box
    side: Box
    joins: bool = False
    pending: bool = False


def phases(flow: Flow) -> dict[str, list[Row]]:
    """The rows of the diagram from the top down, under the names of its three phases."""
    later = flow.full_text
    included = [
        _entry("Studies included in review", later.studies),
        _entry("Reports of included studies", later.reports),
    ]
    return {
        "Identification": _identification(flow),
        "Screening": [*_screening(flow), *_full_text(flow)],
        "Included": [Row(included, [])],
    }


def caveats(flow: Flow) -> list[str]:
    """Why this diagram is not yet one to publish."""
    found = ["These are sample records, not those of a search."] if flow.samples else []
    undecided = [counted(flow.awaiting, "record")] if flow.awaiting else []
    if flow.doubtful_pairs:
        undecided.append(f"{counted(flow.doubtful_pairs, 'pair')} of possible duplicates")
    if undecided:
        found.append(f"Provisional: {' and '.join(undecided)} still to be decided.")
    return found


def footnotes(flow: Flow) -> list[str]:
    """The small print under the diagram."""
    pooled = "Records from other methods were deduplicated and screened together with the rest."
    return [pooled, _CREDIT] if flow.other_methods else [_CREDIT]


def _identification(flow: Flow) -> list[Row]:
    heading = Entry("Records identified from:")
    identified = [heading]
    if flow.databases or flow.registers or not flow.unrecorded:
        for kind, sources in ("Databases", flow.databases), ("Registers", flow.registers):
            identified += [_entry(kind, sum(sources.values())), *_parts(sources)]
    if flow.unrecorded:
        identified.append(_entry("Source not recorded", flow.unrecorded))
    removed = [
        Entry("Records removed before screening:"),
        _entry("Duplicate records removed", flow.duplicates),
        _entry("Records marked as ineligible by automation tools", 0),
        _entry("Records removed for other reasons", flow.empty),
        *_parts({"No title or abstract": flow.empty} if flow.empty else {}),
    ]
    if not flow.other_methods:
        return [Row(identified, removed)]
    total = _entry("Other methods", sum(flow.other_methods.values()))
    others = [heading, total, *_parts(flow.other_methods)]
    return [Row(identified, others, joins=True), Row([], removed)]


def _screening(flow: Flow) -> Iterator[Row]:
    if flow.unread and flow.certified_recall is not None:
        recall = f"{100 * flow.certified_recall:g}%"
        why = Entry(f"Left unread once a recall of at least {recall} was certified", part=True)
        yield Row([], [_entry("Records not screened", flow.unread), why])
    reasons = {reason: count for reason, count in flow.excluded.items() if reason != NO_REASON}
    excluded = [_entry("Records excluded", flow.all_excluded), *_parts(reasons)]
    if reasons and (unexplained := flow.excluded.get(NO_REASON)):
        excluded += _parts({"No reason recorded": unexplained})
    if flow.excluded_by_models:
        excluded += [
            _entry("Of these, read by a person", flow.all_excluded - flow.excluded_by_models),
            _entry("Of these, by automation tools alone", flow.excluded_by_models),
        ]
    yield Row([_entry("Records screened", flow.screened)], excluded)
    if flow.awaiting:
        yield Row([], [_entry("Records awaiting a decision", flow.awaiting)], pending=True)


def _full_text(flow: Flow) -> Iterator[Row]:
    later = flow.full_text
    yield Row(
        [_entry("Reports sought for retrieval", flow.included)],
        [_entry("Reports not retrieved", later.not_retrieved)],
    )
    if later.excluded or later.reports is not None:
        total = _entry("Reports excluded", sum(later.excluded.values()))
        excluded = [total, *_parts(later.excluded)]
    else:
        blanks = (_entry(f"Reason {number}", None, part=True) for number in (1, 2, 3))
        excluded = [Entry("Reports excluded:"), *blanks]
    yield Row([_entry("Reports assessed for eligibility", flow.assessed)], excluded)


def _entry(label: str, count: int | None, *, part: bool = False) -> Entry:
    return Entry(label, f"(n = {_BLANK if count is None else format(count, ',')})", part)


def _parts(counts: Mapping[str, int]) -> list[Entry]:
    """List names from the largest count down. The end of a very long list is summed."""
    listed = sorted(counts.items(), key=lambda pair: -pair[1])
    if len(listed) > _MOST_LISTED:
        listed, rest = listed[: _MOST_LISTED - 1], listed[_MOST_LISTED - 1 :]
        listed.append((f"{len(rest):,} others", sum(count for _, count in rest)))
    return [_entry(_legible(name), count, part=True) for name, count in listed]


def _legible(name: str) -> str:
    """Cut a user's text to length, without the characters that XML forbids."""
    cut = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in cut)
