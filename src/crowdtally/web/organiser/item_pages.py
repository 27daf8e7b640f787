"""The organiser's pages about items: reading them, settling them, and marking gold."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.items import review
from crowdtally.data.items import Role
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
        waiting, done = review.list_items(visit.campaign, role="regular"), "/organiser/items"
    if not waiting.rows:
        return visit.redirect(done)
    return visit.redirect(f"/organiser/items/{waiting.rows[0].id}/mark?run={run}")


@router.get("/items/{item}")
def detail(visit: OrganiserVisit, item: int) -> Response:
    return visit.page("organiser/item.html", item=review.item_detail(visit.campaign, item))


@router.get("/items/{item}/image")
def image(visit: OrganiserVisit, item: int) -> Response:
    return FileResponse(review.item_image(visit.campaign, item))


@router.get("/items/{item}/mark")
def mark(visit: OrganiserVisit, item: int, run: Run = "") -> Response:
    campaign = visit.campaign
    found = review.item_detail(campaign, item)
    counts = {role: review.list_items(campaign, role=role).total for role in _ANSWERED}
    short = run == "unmarked" and counts["training"] < campaign.settings.training.items
    return visit.page(
        "organiser/mark.html",
        item=found,
        start=found.consensus if found.gold is None else found.gold,
        as_training=short or found.role == "training",
        counts=counts,
        run=run,
        draft=visit.digest("organiser", item, found.name, found.gold),
    )


@router.post("/items/{item}/mark")
def set_gold(visit: OrganiserVisit, item: int, run: Run = "") -> Response:
    training = visit.field("kind") == "training"
    review.set_gold(visit.campaign, item, visit.answer(), "training" if training else "gold")
    return visit.redirect(
        f"/organiser/next/{run}" if run else f"/organiser/items/{item}",
        "Saved as a training item." if training else "Saved as gold.",
    )


@router.post("/items/{item}/unmark")
def clear_gold(visit: OrganiserVisit, item: int) -> Response:
    review.clear_gold(visit.campaign, item)
    return visit.redirect(f"/organiser/items/{item}", "This is an ordinary item again.")
