"""The organiser's pages on items: finding them, and giving them known answers."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.items import review
from crowdtally.campaign.work.rescoring import Rescored
from crowdtally.data.items import Role
from crowdtally.reports.page import counted
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser")

Run = Literal["", "queue", "unmarked"]
"""The series of items that the organiser is working through, if any."""

_ANSWERED: tuple[Role, ...] = ("training", "gold")


@router.get("/items")
def items(
    visit: OrganiserVisit, search: str = "", kind: Role | Literal[""] = "", page: int = 1
) -> Response:
    found = review.list_items(visit.campaign, search, kind or None, page)
    return visit.page("organiser/items.html", page=found, search=search, role=kind)


@router.get("/queue")
def queue(visit: OrganiserVisit, page: int = 1) -> Response:
    return visit.page("organiser/queue.html", page=review.doubtful_items(visit.campaign, page))


@router.get("/next/{run}")
def next_in_run(visit: OrganiserVisit, run: Run) -> Response:
    if run == "queue":
        waiting, done = review.doubtful_items(visit.campaign), "/organiser/queue"
    else:
        waiting = review.list_items(visit.campaign, role="regular")
        done = "/organiser/items"
    if not waiting.rows:
        return visit.redirect(done)
    return visit.redirect(f"/organiser/items/{waiting.rows[0].id}/mark?run={run}")


@router.get("/items/{item}")
def item_detail(visit: OrganiserVisit, item: int) -> Response:
    return visit.page("organiser/item.html", item=review.item_detail(visit.campaign, item))


@router.get("/items/{item}/image")
def image(visit: OrganiserVisit, item: int) -> Response:
    return FileResponse(review.item_image(visit.campaign, item))


@router.get("/items/{item}/mark")
def mark(visit: OrganiserVisit, item: int, run: Run = "") -> Response:
    found = review.item_detail(visit.campaign, item)
    counts = {role: review.list_items(visit.campaign, role=role).total for role in _ANSWERED}
    draft = visit.digest("organiser", item, found.name)
    return visit.page("organiser/mark.html", item=found, counts=counts, run=run, draft=draft)


@router.post("/items/{item}/mark")
def set_gold(visit: OrganiserVisit, item: int, run: Run = "") -> Response:
    role: Literal["gold", "training"] = "training" if visit.field("kind") == "training" else "gold"
    rescored = review.set_gold(visit.campaign, item, visit.answer(), role, seen=visit.field("seen"))
    saved = "Saved as a training item." if role == "training" else "Saved as gold."
    onward = f"/organiser/next/{run}" if run else f"/organiser/items/{item}"
    return visit.redirect(onward, saved + _effects(rescored))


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
