"""The organiser's pages on items: the table of them, the queue, and giving them answers."""

import time
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from starlette.responses import FileResponse, Response

from crowdtally.campaign.items import review
from crowdtally.campaign.items.review import AnsweredRole
from crowdtally.campaign.records.decisions import records_of
from crowdtally.campaign.results import table
from crowdtally.campaign.work.rescoring import Rescored
from crowdtally.data.items import Role
from crowdtally.reports.page import counted
from crowdtally.store.outcome_table import Filter, Order, State
from crowdtally.web.downloads import download
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser")

Run = Literal["", "queue", "unmarked"]
"""The series of items that the organiser is working through, if any."""

_SAVED: dict[AnsweredRole, str] = {
    "gold": "Saved as gold.",
    "training": "Saved as a training item.",
    "settled": "Settled.",
}


def _filter(
    search: str = "",
    kind: Role | Literal[""] = "",
    answer: str = "",
    state: State = "",
    reason: str = "",
) -> Filter:
    return Filter(search, kind, answer, state, reason)


Chosen = Annotated[Filter, Depends(_filter)]


@router.get("/items")
def items(
    visit: OrganiserVisit,
    chosen: Chosen,
    sort: Order = "added",
    descending: bool = False,
    page: int = 1,
) -> Response:
    return visit.page(
        "organiser/items.html",
        page=table.list_items(visit.campaign, chosen, sort, descending=descending, page=page),
        summary=table.summary(visit.campaign),
        chosen=chosen,
        sort=sort,
        descending=descending,
    )


@router.get("/items.csv")
def items_as_csv(
    visit: OrganiserVisit, chosen: Chosen, sort: Order = "added", descending: bool = False
) -> Response:
    write = partial(table.write_items, visit.campaign, chosen, sort, descending)
    return download(time.strftime("items-%Y-%m-%d.csv"), "text/csv", write)


@router.get("/queue")
def queue(visit: OrganiserVisit, page: int = 1) -> Response:
    found, summary = table.queued_items(visit.campaign, page), table.summary(visit.campaign)
    return visit.page("organiser/queue.html", page=found, summary=summary)


@router.get("/next/{run}")
def next_in_run(visit: OrganiserVisit, run: Run, since: float = 0) -> Response:
    """Go on with a run. In the queue, it ends at the first item skipped `since` it began."""
    since = since or visit.campaign.clock()
    if run == "queue":
        waiting, done = table.queued_items(visit.campaign), "/organiser/queue"
    else:
        waiting, done = table.list_items(visit.campaign, Filter(role="regular")), "/organiser/items"
    if not waiting.rows:
        return visit.redirect(done)
    first = waiting.rows[0]
    if run == "queue" and (first.skipped_at or 0) >= since:
        return visit.redirect(done, "Only those that you skipped are left.")
    return visit.redirect(f"/organiser/items/{first.id}/mark?run={run}&since={since}")


@router.get("/items/{item}")
def item_detail(visit: OrganiserVisit, item: int) -> Response:
    found, study = review.item_detail(visit.campaign, item), records_of(visit.campaign, item)
    return visit.page("organiser/item.html", item=found, study=study)


@router.get("/items/{item}/image")
def image(visit: OrganiserVisit, item: int, number: int = 0) -> Response:
    return FileResponse(review.item_image(visit.campaign, item, number))


@router.get("/items/{item}/mark")
def mark(visit: OrganiserVisit, item: int, run: Run = "", since: float = 0) -> Response:
    found = review.item_detail(visit.campaign, item)
    return visit.page(
        "organiser/mark.html",
        item=found,
        summary=table.summary(visit.campaign),
        run=run,
        query=f"?run={run}&since={since or visit.campaign.clock()}" if run else "",
        draft=visit.digest("organiser", item, found.name),
    )


@router.post("/items/{item}/mark")
def set_gold(visit: OrganiserVisit, item: int, run: Run = "", since: float = 0) -> Response:
    role: AnsweredRole = next((role for role in _SAVED if role == visit.field("kind")), "gold")
    rescored = review.set_gold(
        visit.campaign, item, visit.answer(), role, seen=visit.field("seen"), remark=visit.remark()
    )
    onward = f"/organiser/next/{run}?since={since}" if run else f"/organiser/items/{item}"
    return visit.redirect(onward, _SAVED[role] + _effects(rescored))


@router.post("/items/{item}/skip")
def skip(visit: OrganiserVisit, item: int, since: float = 0) -> Response:
    since = since or visit.campaign.clock()
    review.skip(visit.campaign, item)
    return visit.redirect(f"/organiser/next/queue?since={since}", "Skipped, until the end.")


@router.post("/items/{item}/unmark")
def clear_gold(visit: OrganiserVisit, item: int) -> Response:
    rescored = review.clear_gold(visit.campaign, item, seen=visit.field("seen"))
    notice = "This is an ordinary item again." + _effects(rescored)
    return visit.redirect(f"/organiser/items/{item}", notice)


def _effects(rescored: Rescored) -> str:
    if not rescored.scores:
        return ""
    unblocked = f", which unblocks {rescored.unblocked:,}" if rescored.unblocked else ""
    return f" That changes the score of {counted(rescored.scores, 'worker')}{unblocked}."
