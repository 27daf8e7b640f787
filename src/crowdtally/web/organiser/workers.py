"""The organiser's pages on workers: finding them, and acting on one or on many."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from starlette.responses import Response

from crowdtally.campaign.people import roster
from crowdtally.reports.page import counted
from crowdtally.store.listings import Selection, WorkerOrder
from crowdtally.store.schema import MAX_ID
from crowdtally.web.organiser.sign_in import OrganiserVisit
from crowdtally.web.visit import Visit

router = APIRouter(prefix="/organiser/workers")

_Id = Annotated[int, Query(ge=0, le=MAX_ID)]


def _selection(
    search: str = "",
    only: Literal["", "flagged", "newcomers", "models"] = "",
    origin: str = "",
    first: _Id = 0,
    last: _Id = MAX_ID,
) -> Selection:
    return Selection(search, only, origin, first, last)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("")
def workers(
    visit: OrganiserVisit,
    selection: Selected,
    sort: WorkerOrder = "joined_at",
    descending: bool = False,
    page: int = 1,
) -> Response:
    batch = roster.batch_of(visit.campaign, selection)
    found = roster.list_workers(
        visit.campaign, batch.selection, sort, descending=descending, page=page
    )
    return visit.page(
        "organiser/workers.html",
        page=found,
        selection=selection,
        batch=batch,
        sort=sort,
        descending=descending,
    )


@router.post("")
def block_all(visit: OrganiserVisit, selection: Selected) -> Response:
    set_aside = bool(visit.field("set_aside"))
    batch = roster.Batch(selection, visit.field("seen"))
    count = roster.block_all(visit.campaign, batch, set_aside=set_aside)
    more = ", and set their readings aside" if set_aside else ""
    return visit.redirect("/organiser/workers", f"Blocked {counted(count, 'worker')}{more}.")


@router.get("/{worker}")
def worker_detail(visit: OrganiserVisit, worker: int, page: int = 1) -> Response:
    summary, readings = roster.worker_detail(visit.campaign, worker, page)
    prompt, skips = roster.model_detail(visit.campaign, worker)
    return visit.page(
        "organiser/worker.html", worker=summary, page=readings, prompt=prompt, skips=skips
    )


@router.post("/{worker}/block")
def block(visit: OrganiserVisit, worker: int) -> Response:
    roster.block(visit.campaign, worker)
    return _back(visit, worker, "Blocked. Their work is kept and paid.")


@router.post("/{worker}/unblock")
def unblock(visit: OrganiserVisit, worker: int) -> Response:
    roster.unblock(visit.campaign, worker)
    return _back(visit, worker, "Unblocked. They can carry on.")


@router.post("/{worker}/set-aside")
def set_aside(visit: OrganiserVisit, worker: int) -> Response:
    roster.block(visit.campaign, worker, set_aside=True)
    return _back(visit, worker, "Their readings are set aside, and those items are open again.")


@router.post("/{worker}/restore")
def restore_readings(visit: OrganiserVisit, worker: int) -> Response:
    roster.restore_readings(visit.campaign, worker)
    return _back(visit, worker, "Their readings count again.")


@router.post("/{worker}/trust")
def trust(visit: OrganiserVisit, worker: int) -> Response:
    roster.trust(visit.campaign, worker)
    return _back(visit, worker, "They no longer count as a newcomer.")


@router.post("/{worker}/reset")
def reset_link(visit: OrganiserVisit, worker: int) -> Response:
    token = roster.reset_link(visit.campaign, worker)
    summary, _ = roster.worker_detail(visit.campaign, worker)
    return visit.page("organiser/new_link.html", worker=summary, token=token)


@router.post("/{worker}/erase")
def erase(visit: OrganiserVisit, worker: int) -> Response:
    roster.erase(visit.campaign, worker)
    return _back(visit, worker, "Their personal data is erased.")


def _back(visit: Visit, worker: int, notice: str) -> Response:
    return visit.redirect(f"/organiser/workers/{worker}", notice)
