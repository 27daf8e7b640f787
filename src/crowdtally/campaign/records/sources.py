"""The sources that have been added: listing them, renaming one, and taking one back."""

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.intake import SourceKind, checked_source_name
from crowdtally.campaign.records import studies
from crowdtally.campaign.records.turns import long_turn, short_turn
from crowdtally.errors import Refusal
from crowdtally.reports.page import counted
from crowdtally.store import leases, pairs, records, sources, state
from crowdtally.store.batches import batches
from crowdtally.store.database import Row, Transaction

_THROUGH_ANOTHER = "Both matched a third record"


def list_sources(campaign: Campaign) -> list[Row]:
    """Each source with its counts, oldest first."""
    with campaign.database.read() as db:
        return sources.complete(db)


def version_of(source: Row) -> str:
    """What changes when a source is renamed, or when a new source takes its id."""
    return ascii([source.name, source.kind, source.added_at])


def rename_source(
    campaign: Campaign, source_id: int, name: str, kind: SourceKind, *, seen: str = ""
) -> None:
    """Give a source another name and kind. If `seen` is given, that version must still hold."""
    name = checked_source_name(name)
    with campaign.database.write() as db:
        source = sources.get(db, source_id)
        if source is None or (source.name, source.kind) != (name, kind):
            _check_unchanged(source, seen)
            sources.change(db, [source_id], name=name, kind=kind)


def remove_source(campaign: Campaign, source_id: int, *, seen: str = "") -> None:
    """Take back a source whose items nobody has read. A study that another source has stays.

    It counts no more when this returns, and `tidy` then deletes it.
    """
    with short_turn(campaign):
        with campaign.database.read() as db:
            if (source := sources.get(db, source_id)) is None:
                return
            _check_unchanged(source, seen)
            _check_removable(campaign, db, source)
            shared = records.shared_studies(db, source_id)
        for batch in batches(shared, studies.BATCH):
            with campaign.database.background_write() as db:
                leases.release_overdue(db, campaign.clock())
                for item in batch:
                    _do_without(campaign, db, item, source_id)
        with campaign.database.write() as db:
            _check_removable(campaign, db, source)
            leases.release_overdue(db, campaign.clock())  # An open one would take a late reading.
            sources.withdraw(db, source_id)
            state.revise(db)


def tidy(campaign: Campaign) -> None:
    """Delete what is left of removed sources."""
    with long_turn(campaign):
        pass


def _check_unchanged(source: Row | None, seen: str) -> None:
    if source is None or seen not in ("", version_of(source)):
        raise Refusal(
            "already_answered",
            "Somebody changed or removed this source after you opened the page.",
            "Nothing was changed. Look at the list, and try again.",
        )


def _check_removable(campaign: Campaign, db: Transaction, source: Row) -> None:
    if sources.has_older_items(db, source.id):
        raise Refusal("invalid", "These items were added before sources were kept, so they stay.")
    if used := sources.count_used(db, source.id, campaign.clock()):
        raise _in_use(counted(used, "item"))


def _in_use(what: str) -> Refusal:
    return Refusal("invalid", f"This source stays, because work on it has begun: {what} so far.")


def _do_without(campaign: Campaign, db: Transaction, item: int, source: int) -> None:
    """Let a study hold together, and keep an item and its decisions, without a source's records."""
    members = records.of_study(db, item)
    staying = {record.id: record for record in members if record.source_id != source}
    anchor = next((record for record in staying.values() if record.shown), None)
    if anchor is None:
        if (found := records.progress(db, item)).is_read or found.is_held:
            raise _in_use("1 item")
        anchor = studies.pass_on(campaign, db, item, list(staying.values()))
    leaving = {record.id for record in members} - staying.keys()
    around = pairs.touching(db, (record.id for record in members))
    loose = [pair for pair in around if {pair.first_id, pair.second_id} & leaving]
    for pair in loose:
        if pair.state != "joined":
            outside = pair.second_id if pair.first_id in leaving else pair.first_id
            ends = {"first_id": outside, "second_id": anchor.id, "source_id": anchor.source_id}
            pairs.change(db, pair.id, **ends)
    parts = studies.linked(pair for pair in around if pair not in loose)
    if len({parts.study(record) for record in staying}) > 1:
        pairs.remove(db, (pair.id for pair in loose if pair.state == "joined"))
        heads = {parts.study(record.id): record for record in members}
        del heads[parts.study(anchor.id)]
        link = {"first_id": anchor.id, "state": "joined", "reason": _THROUGH_ANOTHER}
        link["changed_at"] = campaign.clock()
        pairs.add(
            db, [link | {"second_id": r.id, "source_id": r.source_id} for r in heads.values()]
        )
