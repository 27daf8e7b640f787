"""The organiser's pages about workers."""

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign.people import roster
from crowdtally.web.organiser.result_pages import discard_report
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser/workers")


@router.get("")
def workers(visit: OrganiserVisit, search: str = "", page: int = 1) -> Response:
    found = roster.list_workers(visit.campaign, search, page)
    return visit.page("organiser/workers.html", page=found, search=search)


@router.get("/{worker}")
def detail(visit: OrganiserVisit, worker: int, page: int = 1) -> Response:
    summary, readings = roster.worker_detail(visit.campaign, worker, page)
    return visit.page("organiser/worker.html", worker=summary, page=readings)


@router.post("/{worker}/block")
def block(visit: OrganiserVisit, worker: int) -> Response:
    roster.block(visit.campaign, worker)
    return visit.redirect(f"/organiser/workers/{worker}", "Blocked. Their work is kept and paid.")


@router.post("/{worker}/unblock")
def unblock(visit: OrganiserVisit, worker: int) -> Response:
    roster.unblock(visit.campaign, worker)
    return visit.redirect(f"/organiser/workers/{worker}", "Unblocked. They can carry on.")


@router.post("/{worker}/reset")
def reset_link(visit: OrganiserVisit, worker: int) -> Response:
    link = f"{visit.address}/resume/{roster.reset_link(visit.campaign, worker)}"
    summary, _ = roster.worker_detail(visit.campaign, worker)
    return visit.page("organiser/new_link.html", worker=summary, link=link)


@router.post("/{worker}/erase")
def erase(visit: OrganiserVisit, worker: int) -> Response:
    roster.erase(visit.campaign, worker)
    discard_report(visit.campaign)
    return visit.redirect(f"/organiser/workers/{worker}", "Their personal data is erased.")
