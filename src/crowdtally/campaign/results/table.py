"""The table of every item with its outcome, and the queue of those that wait to be settled."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from pydantic_core import to_json

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import catch_up, catch_up_briefly, model_labelled
from crowdtally.formats.output import append_csv
from crowdtally.store import outcome_table, outcomes
from crowdtally.store.database import Row
from crowdtally.store.listings import Page
from crowdtally.store.outcome_table import Filter, Order
from crowdtally.store.outcomes import Count
from crowdtally.task import Task

EVERY_ITEM = Filter()

_COLUMNS = {
    **dict.fromkeys(("item", "title", "authors", "year", "answer"), pl.String()),
    "probability": pl.Float64(),
    **dict.fromkeys(("settled_by", "reason", "note", "votes"), pl.String()),
    "readings": pl.Int64(),
    **dict.fromkeys(("role", "stage", "whole_answer", "model_labelled"), pl.String()),
}
_TITLE_LETTERS = 200


class Summary(NamedTuple):
    """How many items there are of each sort. If it `is_behind`, some are still to be counted."""

    counts: list[Count]
    is_behind: bool

    def total(self, **chosen: Any) -> int:
        """How many items pass the `Filter` that has these fields."""
        return sum(count.items for count in filter(Filter(**chosen).admits, self.counts))

    def by(self, field: str, **chosen: Any) -> dict[str, int]:
        """The same for each value of a field that some have, commonest first."""
        found: Counter[str] = Counter()
        for count in filter(Filter(**chosen).admits, self.counts):
            found[getattr(count, field)] += count.items
        return {value: total for value, total in found.most_common() if value}


def summary(campaign: Campaign) -> Summary:
    """Count the items, without looking at them all."""
    catch_up_briefly(campaign)
    with campaign.database.read() as db:
        return Summary(outcomes.counts(db), outcomes.is_far_behind(db))


def list_items(
    campaign: Campaign,
    chosen: Filter = EVERY_ITEM,
    order: Order = "added",
    *,
    descending: bool = False,
    page: int = 1,
) -> Page:
    """A page of the chosen items."""
    catch_up_briefly(campaign)
    with campaign.database.read() as db:
        return outcome_table.page(db, chosen, order, descending, page)


def queued_items(campaign: Campaign, page: int = 1) -> Page:
    """Conflicts or doubts: finished items first, the most doubtful first, and skipped ones last."""
    catch_up_briefly(campaign)
    with campaign.database.read() as db:
        return outcome_table.page_of_queue(db, page)


def write_items(
    campaign: Campaign, chosen: Filter, order: Order, descending: bool, path: Path
) -> None:
    """Write all of the chosen items as CSV."""
    catch_up(campaign)
    task = campaign.settings.task
    with path.open("wb") as file, campaign.database.read() as db:
        append_csv(pl.DataFrame(schema=_COLUMNS), file, header=True)
        for rows in outcome_table.every(db, chosen, order, descending):
            cells = [_cells(task, row) for row in rows]
            append_csv(pl.DataFrame(cells, _COLUMNS, orient="row"), file, header=False)


def title_of(item: Row) -> str:
    """What to call an item in a list: its title, or the start of its text, or its name."""
    named = (item.text[start:end] for start, end, kind in item.passages[:1] if kind == "title")
    title = " ".join((item.title or next(named, item.text[: _TITLE_LETTERS + 1])).split())
    is_cut = not item.title and len(title) > _TITLE_LETTERS
    return (title[:_TITLE_LETTERS] + "…" if is_cut else title) or str(item.name)


def _cells(task: Task, row: Row) -> list[object]:
    whole = None if row.whole_answer is None else to_json(task.as_sent(row.whole_answer)).decode()
    chance = None if row.probability is None else round(row.probability, 4)
    own = {"item": row.name, "title": title_of(row), "probability": chance, "whole_answer": whole}
    own["model_labelled"] = model_labelled(row)
    return [own[name] if name in own else getattr(row, name) for name in _COLUMNS]
