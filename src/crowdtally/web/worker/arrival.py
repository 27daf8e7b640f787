"""Arriving by a link, agreeing to take part, coming back, and signing out."""

import secrets

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path
from crowdtally.campaign.work.steps import Worker
from crowdtally.errors import Refusal
from crowdtally.web.visit import AnyVisit, Visit
from crowdtally.web.worker.identity import caller, known_worker

router = APIRouter()


@router.get("/")
def welcome(visit: AnyVisit) -> Response:
    """Nothing is bound to an id until its worker agrees, so a link preview cannot use it up."""
    known = known_worker(visit)
    if known and _is_own_link(visit, known):
        return _carry_on(visit, known)
    return _welcome_page(visit, known)


@router.post("/join")
def join(visit: AnyVisit) -> Response:
    _require_agreement(visit)
    known = known_worker(visit)
    if known and _is_own_link(visit, known):
        return _carry_on(visit, known)
    if known and visit.field("replaces") != known.name:
        return _welcome_page(visit, known)  # The form that they sent did not warn them.
    campaign, link, client = visit.campaign, visit.request.query_params, visit.request.client
    worker, token = joining.join(
        campaign,
        link,
        link.get("invitation"),
        address=client and client.host,
        token=_token_on_arrival(visit),
    )
    path.consent(campaign, worker)
    visit.set_cookie("arrival", None)
    visit.set_cookie("worker", token)
    return visit.redirect("/start")


@router.post("/work/consent")
def consent(visit: AnyVisit) -> Response:
    campaign, worker = caller(visit)
    _require_agreement(visit)
    path.consent(campaign, worker)
    return visit.redirect("/start")


@router.get("/resume/{token}")
def resume(visit: AnyVisit, token: str) -> Response:
    worker, known = joining.worker_for(visit.campaign, token), known_worker(visit)
    visit.set_cookie("worker", token)
    if known in (None, worker):
        return visit.redirect("/work")
    notice = "Somebody else was signed in here, and is signed out. Their resume link still works."
    return visit.redirect("/work", notice)


@router.post("/account/leave")
def sign_out(visit: AnyVisit) -> Response:
    visit.set_cookie("worker", None)
    return visit.redirect("/instructions", "You are signed out. Your resume link brings you back.")


def _token_on_arrival(visit: Visit) -> str | None:
    """The token that this browser gets from this link, however often it asks before a reply."""
    link, arrival = visit.request.query_params, visit.cookie("arrival")
    name = joining.link_id(visit.campaign, link)
    return arrival and visit.digest("arrival", arrival, name, link.get("invitation"))[:40]


def _is_own_link(visit: Visit, worker: Worker) -> bool:
    """Whether the link has neither another's id nor a live invitation to another group."""
    link = visit.request.query_params
    if name := joining.link_id(visit.campaign, link):
        return name == worker.name
    invitation = link.get("invitation")
    try:
        return not invitation or joining.group_for(visit.campaign, invitation) == worker.group
    except Refusal:
        return True


def _carry_on(visit: Visit, worker: Worker) -> Response:
    link = visit.request.query_params
    if joining.link_id(visit.campaign, link):
        joining.start_sitting(visit.campaign, worker, link)
    return visit.redirect("/work")


def _welcome_page(visit: Visit, replaces: Worker | None) -> Response:
    campaign, link = visit.campaign, visit.request.query_params
    name = joining.link_id(campaign, link)
    group = joining.group_for(campaign, link.get("invitation"))
    if shortage := path.shortage_for(campaign, group):
        recruiting = campaign.settings.recruiting
        way = recruiting.exit("no_work")
        back = way.address(name, link.get(recruiting.parameters[2], ""))
        return visit.page("worker/no_work.html", shortage=shortage, code=way.code, redirect=back)
    visit.set_cookie("arrival", visit.cookie("arrival") or secrets.token_urlsafe(24))
    return visit.page("worker/consent.html", name=name, group=group, replaces=replaces)


def _require_agreement(visit: Visit) -> None:
    if not visit.field("agree"):
        raise Refusal("invalid", "You have not agreed to take part.", "Go back, and tick the box.")
