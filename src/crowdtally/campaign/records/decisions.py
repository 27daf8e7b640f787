"""What the organiser sees of duplicates, and how they decide them."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.records import studies
from crowdtally.campaign.records.differences import FieldPair, compare
from crowdtally.campaign.records.turns import short_turn
from crowdtally.campaign.results.outcomes import refresh
from crowdtally.errors import Refusal
from crowdtally.formats.citations.citation import Field
from crowdtally.formats.citations.records import fields_of
from crowdtally.store import leases, pairs, records
from crowdtally.store.database import Row, Transaction
from crowdtally.store.pairs import PairState

_PAGE_SIZES = {"doubtful": 1, "joined": 25, "apart": 25}


class Pair(NamedTuple):
    """Two whole records, and why they were taken to be, or perhaps to be, one study."""

    id: int
    state: PairState
    by_hand: bool
    reason: str
    first: Row
    second: Row

    def compared(self) -> list[FieldPair]:
        """Their fields, with the differences marked."""
        return compare(self.first, self.second)


class Pairs(NamedTuple):
    """One page of the pairs in a state, and how many pairs each state has. None is cut."""

    rows: list[Pair]
    number: int
    pages: int
    counts: dict[PairState, int]
    is_cut: bool = False


class Member(NamedTuple):
    """A record of a study, with every field as it came, and the join that holds it there."""

    record: Row
    fields: list[Field]
    join: Pair | None


class Study(NamedTuple):
    """The `item` that stands for a study, its records with the shown one first, and its doubts."""

    item: int
    members: list[Member]
    doubtful: list[Pair]


def list_pairs(campaign: Campaign, state: PairState, page: int = 1) -> Pairs:
    """The pairs in a state, latest first. Doubtful ones come one to a page."""
    with campaign.database.read() as db:
        counts = {each: pairs.count(db, each) for each in get_args(PairState)}
        size = _PAGE_SIZES[state]
        pages = max(1, -(-counts[state] // size))
        number = min(max(page, 1), pages)
        rows = _whole(db, pairs.latest(db, state, (number - 1) * size, size))
    return Pairs(rows, number, pages, counts)


def find_pair(campaign: Campaign, pair_id: int) -> Pair | None:
    """One pair, unless there is none with this id."""
    with campaign.database.read() as db:
        pair = pairs.get(db, pair_id)
        return None if pair is None else _whole(db, [pair])[0]


def records_of(campaign: Campaign, item_id: int) -> Study:
    """The study of an item, whether that is live or retired. It may have no records."""
    with campaign.database.read() as db:
        item = records.live_item(db, item_id)
        found = {record.id: record for record in records.of_study(db, item)}
        around = _whole(db, pairs.touching(db, found))
    members = [Member(r, fields_of(r.fields), None) for r in found.values() if r.shown]
    for member in members:  # This walks the tree of joins outwards, as the list grows.
        for pair in around:
            if pair.state == "joined" and pair is not member.join:
                ends = {pair.first.id: pair.second, pair.second.id: pair.first}
                if other := ends.get(member.record.id):
                    members.append(Member(other, fields_of(other.fields), pair))
    return Study(item, members, [pair for pair in around if pair.state == "doubtful"])


def decide(campaign: Campaign, pair_id: int, state: PairState, *, seen: str = "") -> None:
    """Join a pair's studies, keep them apart, or put the pair in doubt again.

    Args:
        seen: The state that the organiser was looking at. If given, it must still hold.
    """
    with short_turn(campaign), campaign.database.write() as db:
        pair = pairs.get(db, pair_id)
        if pair is None or (seen and pair.state not in (seen, state)):
            raise Refusal(
                "already_answered",
                "Somebody decided this pair after you opened it, so nothing was changed.",
                "Look under Joined and Kept apart, where a decision can be reversed.",
            )
        if pair.state != state:
            _change(campaign, db, pair, state)


def _change(campaign: Campaign, db: Transaction, pair: Row, state: PairState) -> None:
    one, other = (r.item_id for r in records.some(db, (pair.first_id, pair.second_id)).values())
    if pair.state == "joined":
        studies.split(campaign, db, one, pair.id)
    else:
        pairs.remove(db, (p.id for p in _between(db, one, other) if p.id != pair.id))
        if state == "joined":
            settings = campaign.settings_in_force(db)
            leases.release_overdue(db, campaign.clock())
            refresh(settings, db, [one, other])  # Their outcomes say which one stays.
            studies.join(settings, db, one, other)
    pairs.change(db, pair.id, state=state, by_hand=state != "doubtful", changed_at=campaign.clock())


def _between(db: Transaction, one: int, other: int) -> list[Row]:
    """Earlier joins can leave several pairs between two studies. One decision answers them all."""
    ours, theirs = ({record.id for record in records.of_study(db, item)} for item in (one, other))
    return [pair for pair in pairs.touching(db, ours) if {pair.first_id, pair.second_id} & theirs]


def _whole(db: Transaction, found: Sequence[Row]) -> list[Pair]:
    whole = records.some(db, {end for pair in found for end in (pair.first_id, pair.second_id)})
    return [
        Pair(p.id, p.state, p.by_hand, p.reason, whole[p.first_id], whole[p.second_id])
        for p in found
    ]
