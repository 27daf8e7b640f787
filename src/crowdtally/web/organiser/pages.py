"""The organiser's pages: the whole campaign, its links, its workers and its items."""

from typing import Literal

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign import overview
from crowdtally.campaign.items import review
from crowdtally.campaign.people import roster
from crowdtally.data.items import Role
from crowdtally.web.organiser.results import discard_report
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser")

Run = Literal["", "queue", "unmarked"]
"""The series of items that the organiser is working through, if any."""

_ANSWERED: tuple[Role, ...] = ("training", "gold")


@router.get("")
def front(visit: OrganiserVisit) -> Response:
    return visit.page("organiser/overview.html", state=overview.Overview(visit.campaign))


@router.post("/pause")
def pause(visit: OrganiserVisit) -> Response:
    overview.set_paused(visit.campaign, visit.field("paused") == "true")
    return visit.redirect("/organiser")


@router.get("/survey")
def survey(visit: OrganiserVisit) -> Response:
    return visit.page("organiser/survey.html", summary=overview.survey_summary(visit.campaign))


@router.get("/links")
def links(visit: OrganiserVisit) -> Response:
    return visit.page("organiser/links.html", invitations=roster.invitations(visit.campaign))


@router.post("/links")
def invite(visit: OrganiserVisit) -> Response:
    roster.invite(visit.campaign, visit.field("group"))
    return visit.redirect("/organiser/links", "The invitation is ready to send.")


@router.post("/links/revoke")
def revoke(visit: OrganiserVisit) -> Response:
    roster.revoke(visit.campaign, visit.field("token"))
    return visit.redirect("/organiser/links", "Nobody else can join through that invitation.")


@router.get("/workers")
def workers(visit: OrganiserVisit, search: str = "", page: int = 1) -> Response:
    found = roster.list_workers(visit.campaign, search, page)
    return visit.page("organiser/workers.html", page=found, search=search)


@router.get("/workers/{worker}")
def worker_detail(visit: OrganiserVisit, worker: int, page: int = 1) -> Response:
    summary, readings = roster.worker_detail(visit.campaign, worker, page)
    return visit.page("organiser/worker.html", worker=summary, page=readings)


@router.post("/workers/{worker}/block")
def block(visit: OrganiserVisit, worker: int) -> Response:
    roster.block(visit.campaign, worker)
    return visit.redirect(f"/organiser/workers/{worker}", "Blocked. Their work is kept and paid.")


@router.post("/workers/{worker}/unblock")
def unblock(visit: OrganiserVisit, worker: int) -> Response:
    roster.unblock(visit.campaign, worker)
    return visit.redirect(f"/organiser/workers/{worker}", "Unblocked. They can carry on.")


@router.post("/workers/{worker}/reset")
def reset_link(visit: OrganiserVisit, worker: int) -> Response:
    token = roster.reset_link(visit.campaign, worker)
    summary, _ = roster.worker_detail(visit.campaign, worker)
    return visit.page("organiser/new_link.html", worker=summary, token=token)


@router.post("/workers/{worker}/erase")
def erase(visit: OrganiserVisit, worker: int) -> Response:
    roster.erase(visit.campaign, worker)
    discard_report(visit.campaign)
    return visit.redirect(f"/organiser/workers/{worker}", "Their personal data is erased.")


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
    draft = visit.digest("organiser", item, found.name, found.gold)
    return visit.page("organiser/mark.html", item=found, counts=counts, run=run, draft=draft)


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
