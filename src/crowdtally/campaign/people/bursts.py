"""Noticing that many workers joined at once. It may be a class, or one person many times over."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crowdtally.campaign.people.origins import ANY_ADDRESS
from crowdtally.campaign.settings import Settings
from crowdtally.store import newcomers
from crowdtally.store.database import Row, Transaction
from crowdtally.store.listings import Selection

_RECENT_SECONDS = 3 * 24 * 3600
_FROM_ONE_ORIGIN = (10, 600.0)
_FROM_ANYWHERE = (50, 60.0)
"""The fewest joins in a burst, and the longest gap in seconds between two of them."""


class Burst(NamedTuple):
    """A run of joins, from one origin or from any address."""

    selection: Selection
    workers: int
    newcomers: int
    began_at: float
    seconds: float


def recent_bursts(settings: Settings, db: Transaction, now: float) -> list[Burst]:
    """The bursts of the last three days, largest first, but for workers who are blocked."""
    arrivals = newcomers.arrivals(db, now - _RECENT_SECONDS)
    by_origin = defaultdict(list)
    for arrival in arrivals:
        by_origin[arrival.origin].append(arrival)
    runs = [
        (origin, run)
        for origin, joins in by_origin.items()
        if origin is not None
        for run in _runs(joins, *_FROM_ONE_ORIGIN)
    ]
    if settings.recruiting.service != "prolific":  # There, every study starts with a rush.
        known = {arrival.id for _, run in runs for arrival in run}
        uninvited = [a for a in arrivals if (a.origin or "").startswith(ANY_ADDRESS)]
        for run in _runs(uninvited, *_FROM_ANYWHERE):
            if sum(arrival.id not in known for arrival in run) >= _FROM_ANYWHERE[0]:
                runs.append((ANY_ADDRESS, run))
    bursts = [_burst(origin, run) for origin, run in runs]
    return sorted(bursts, key=lambda burst: -burst.workers)


def _runs(joins: Sequence[Row], fewest: int, gap: float) -> Iterator[Sequence[Row]]:
    gaps = (later.joined_at - earlier.joined_at for earlier, later in pairwise(joins))
    breaks = [place for place, seconds in enumerate(gaps, 1) if seconds > gap]
    for start, end in pairwise([0, *breaks, len(joins)]):
        if end - start >= fewest:
            yield joins[start:end]


def _burst(origin: str, run: Sequence[Row]) -> Burst:
    first, last = run[0], run[-1]
    return Burst(
        selection=Selection(origin=origin, first=first.id, last=last.id),
        workers=len(run),
        newcomers=sum(arrival.newcomer for arrival in run),
        began_at=first.joined_at,
        seconds=last.joined_at - first.joined_at,
    )
