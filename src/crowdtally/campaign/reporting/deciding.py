"""The methods' sentences on who decided: the reviewers or the model, and then the review lead.

What the reviewers or the model concluded is counted as it was before the lead looked, so that a
check takes nothing from their credit. What the lead confirmed and changed is told afterwards.
"""

from collections.abc import Iterable, Iterator, Sequence

from crowdtally.campaign.reporting.snapshot import Snapshot
from crowdtally.campaign.settings import Settings
from crowdtally.reports.page import counted
from crowdtally.store.flow import ReadingCount


def deciding(snapshot: Snapshot, counts: Sequence[ReadingCount]) -> Iterator[str]:
    """Say how the readings became decisions, and what the review lead and any audit did."""
    settings = snapshot.settings
    merged = [count for count in counts if count.is_merged]
    conflicts = [count for count in counts if settings.in_pairs and count.in_conflict]
    others = [count for count in counts if count not in (*merged, *conflicts)]
    how, answers, answer = _merging(settings, merged)

    def lead(by: str) -> list[str]:
        deeds = []
        if checked := _total(merged, by):
            changed = _total((count for count in merged if count.is_changed), by)
            deeds += [f"confirmed {_some(checked - changed)} of {answers}"]
            deeds += [f"changed {_some(changed)}"]
        if by == "audit" and (resolved := _total(conflicts, by)):
            deeds.append(f"resolved {_share_of_conflicts(resolved, _total(conflicts))}")
        if decided := _total(others, by):
            is_first = not (merged or conflicts or (by == "audit" and _total(others, "organiser")))
            deeds.append(f"decided {counted(decided, 'record' if is_first else 'further record')}")
        return deeds

    if known := _total(counts, "gold"):
        yield f"The decision on {counted(known, 'record')} was supplied before screening."
    if merged:
        yield how
    if conflicts:
        yield _conflicts(_total(conflicts), _total(conflicts, ""))
    if deeds := lead("organiser"):
        yield f"The review lead {'also ' * bool(conflicts)}{listed(deeds)}."
    yield snapshot.findings.methods
    if deeds := lead("audit"):
        yield f"In auditing, the review lead {listed(deeds)}."
    if _total(merged, "audit") and (standing := _total(merged, "readers", "model")):
        unchecked = counted(standing, "record")
        yield f"{answer} stands for {unchecked} that the review lead did not check."


def listed(parts: Sequence[str]) -> str:
    """Join phrases as a sentence would: a, b and c."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _merging(settings: Settings, merged: Sequence[ReadingCount]) -> tuple[str, str, str]:
    """A sentence on how readings gave answers, a name for those answers, and a name for one."""
    records = counted(_total(merged), "record")
    if not settings.readers_decide:
        cost = settings.miss_cost
        weighing = f", counting a wrong exclusion as {cost:g} times as costly as a wrong inclusion"
        how = (
            f"The answers on {records} were merged by a statistical model that estimates each "
            f"reviewer's error rates{weighing * (cost != 1)}."
        )
        return how, "the model's decisions", "The model's decision"
    if alone := _total(count for count in merged if not count.readers):
        how = f"The answers of automation tools decided {counted(alone, 'record')}"
        if rest := _total(merged) - alone:
            how += f", and those of reviewers {rest:,}"
        return f"{how}.", "these decisions", "The first decision"
    if all(count.readers == 1 for count in merged):
        how = f"A single reviewer's answer decided {records}."
        return how, "the single-reviewer decisions", "The reviewer's decision"
    return f"The reviewers agreed on {records}.", "the agreed decisions", "The agreed decision"


def _conflicts(total: int, waiting: int) -> str:
    if not waiting:
        ending = "which the review lead resolved"
    elif waiting < total:
        ending = f"of which the review lead has resolved {total - waiting:,}"
    else:
        ending = "which the review lead has yet to resolve"
    return f"There {'was' if total == 1 else 'were'} {counted(total, 'conflict')}, {ending}."


def _share_of_conflicts(resolved: int, total: int) -> str:
    if total == 1:
        return "the conflict"
    return "all of the conflicts" if resolved == total else f"{resolved:,} of the conflicts"


def _total(counts: Iterable[ReadingCount], *settlers: str) -> int:
    """The records that any of these settled, or all of them if none is named."""
    return sum(count.items for count in counts if not settlers or count.settled_by in settlers)


def _some(count: int) -> str:
    return f"{count:,}" if count else "none"
