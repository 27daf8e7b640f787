"""Storing an add unseen, in transactions too short to hold workers up, then showing it whole."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import polars as pl

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.records import studies
from crowdtally.campaign.records.planning import NewSource, Plan
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work.rescoring import rescore
from crowdtally.data.items import Item
from crowdtally.errors import InputError
from crowdtally.store import items, pairs, records, sources, stand_ins, state, totals
from crowdtally.store.batches import BATCH, batches
from crowdtally.store.database import Transaction, go_alone
from crowdtally.store.schema.records import FIELDS

_Step = tuple[int, Callable[[Transaction], None]]
"""A number of rows, and what stores them."""


def store(campaign: Campaign, plan: Plan, chosen: Sequence[Item]) -> list[Item]:
    """Store a plan, and return the samples that it replaced. The caller has the turn.

    Args:
        chosen: Its items with their roles, and any stored items that are to be training or gold.
    """
    writer = _Writer(campaign, plan, chosen)
    if writer.rows <= BATCH:
        with campaign.database.write() as db:
            samples = _remove_samples(db)
            writer.start(db)
            for _, step in writer.steps():
                step(db)
            writer.finish(db)
        return samples
    with campaign.database.write() as db:
        writer.start(db)
    with notices.progress("Storing", writer.rows) as advance:
        for rows, step in writer.steps():
            with campaign.database.background_write("storing") as db:
                step(db)
            advance(rows)
    with campaign.database.write_in_bulk() as db:
        samples = _remove_samples(db)
        writer.finish(db)
    return samples


def show_fuller(campaign: Campaign, fuller: dict[int, Item]) -> int:
    """Replace each unread item whose study has gained a fuller record, and count them."""
    count = 0
    for batch in batches(fuller, studies.BATCH):
        with campaign.database.background_write() as db:
            for record in records.some(db, batch).values():
                old = records.progress(db, record.item_id)
                if old.role == "regular" and not (old.taken or old.is_read):
                    studies.hand_over(campaign, db, record, fuller[record.id])
                    count += 1
    return count


class _Writer:
    def __init__(self, campaign: Campaign, plan: Plan, chosen: Sequence[Item]) -> None:
        self._campaign, self._plan, self._chosen = campaign, plan, chosen
        self._new = [item for item in chosen if item.name in plan.items]
        self._links = {"joined": plan.studies.joined, "doubtful": plan.studies.doubtful[::-1]}
        self._item_ids, self._new_ids = dict(plan.stored), range(0)
        self._sources: dict[int, NewSource] = {}
        counts = (source.counts()["records"] for source in plan.sources)
        self.rows = len(self._new) + sum(counts) + sum(map(len, self._links.values()))

    def start(self, db: Transaction) -> None:
        """Store the sources as incomplete, and give each item its id."""
        for source in self._plan.sources:
            file, now = source.file, self._campaign.clock()
            name = file.path.name.encode(errors="replace").decode()
            about = {"name": file.source, "kind": file.kind, "file_name": name, "added_at": now}
            number = sources.start(db, digest=source.digest, **about, **source.counts())
            self._sources[number] = source
        first = items.next_id(db)
        self._new_ids = range(first, first + len(self._new))
        self._item_ids |= {item.name: n for n, item in enumerate(self._new, first)}
        items.free_names(db, self._plan.items.keys() & (self._plan.samples or ()))

    def steps(self) -> Iterator[_Step]:
        """Each step's rows are made ready before its transaction starts."""
        source_of = {name: n for n, source in self._sources.items() for name in source.items}
        for batch in batches(self._new):
            yield len(batch), partial(self._stage, new=batch, source_of=source_of)
        tables = {n: s.records for n, s in self._sources.items() if s.records is not None}
        for number, table in tables.items():
            for part in table.iter_slices(BATCH):
                yield part.height, partial(records.add, rows=self._record_rows(number, part))
        numbers, starts = list(tables), [table["id"][0] for table in tables.values()]
        now = self._campaign.clock()
        for kind, links in self._links.items():
            rows = (
                {"first_id": first, "second_id": second, "state": kind, "reason": reason}
                | {"source_id": numbers[bisect(starts, second) - 1], "changed_at": now}
                for first, second, reason in links
            )
            for batch_of_rows in batches(rows):
                yield len(batch_of_rows), partial(pairs.add, rows=batch_of_rows)

    def finish(self, db: Transaction) -> None:
        """Make it all count."""
        items.publish(db, self._new_ids)
        before, now = self._campaign.settings, self._campaign.settings_in_force(db)
        answers = (item.gold for item in self._chosen if item.gold is not None)
        if now.task.kind != before.task.kind or any(any(now.task.outdated(a)) for a in answers):
            problem = "The campaign's questions were changed meanwhile, so nothing was added."
            raise InputError(problem, "Add the files again.")
        if quota(now) != quota(before):
            items.apply_quota(db, quota(now))
        sources.change(db, list(self._sources), complete=True)
        if heirs := self._plan.studies.heirs:
            stand_ins.give_way(db, list(heirs))
        for number, source in self._sources.items():
            if source.is_adopted:
                sources.hand_back(db, number)
        for item in self._chosen:
            number = self._plan.stored.get(item.name, 0)
            if number and (old := items.get(db, number)) and old.role == "regular":
                items.set_gold(db, number, item.role, item.gold)
                rescore(now, db, number, old._replace(gold=item.gold))
        state.revise(db)

    def _stage(self, db: Transaction, new: Sequence[Item], source_of: dict[str, int]) -> None:
        by_id = {self._item_ids[item.name]: item for item in new}
        items.stage(db, by_id, quota(self._campaign.settings), self._campaign.random)
        sources.attribute(db, {number: source_of[item.name] for number, item in by_id.items()})

    def _record_rows(self, source: int, part: pl.DataFrame) -> list[dict[str, object]]:
        ids = pl.Series([self._item_ids.get(name) for name in part["study"]], dtype=pl.Int64)
        own = pl.when("shown").then(ids)
        links: dict[str, pl.Expr | pl.Series] = {"item_id": ids, "own_item_id": own}
        return part.select(
            "id", "shown", "line", *FIELDS, name="item", source_id=source, **links
        ).to_dicts()


def _remove_samples(db: Transaction) -> list[Item]:
    if not state.get(db).samples:
        return []
    go_alone(db)
    samples = [item for _, item in items.every(db)]
    if count := sum(totals.reasons(db).values()):
        notices.warn(f"Readings of the samples, removed with them: {count:,}. Their pay stands.")
    items.remove_all(db)
    state.change(db, samples=False)
    return samples
