"""The organiser's pages about the whole campaign."""

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign import overview
from crowdtally.campaign.people import access
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser")


@router.get("")
def front(visit: OrganiserVisit) -> Response:
    state = overview.Overview(visit.campaign)
    return visit.page("organiser/overview.html", state=state, address=visit.address)


@router.post("/pause")
def pause(visit: OrganiserVisit) -> Response:
    overview.set_paused(visit.campaign, visit.field("paused") == "true")
    return visit.redirect("/organiser")


@router.get("/survey")
def survey(visit: OrganiserVisit) -> Response:
    return visit.page("organiser/survey.html", summary=overview.survey_summary(visit.campaign))


@router.get("/links")
def links(visit: OrganiserVisit) -> Response:
    invitations = access.invitations(visit.campaign)
    return visit.page("organiser/links.html", invitations=invitations, address=visit.address)


@router.post("/links")
def invite(visit: OrganiserVisit) -> Response:
    access.invite(visit.campaign, visit.field("group"))
    return visit.redirect("/organiser/links", "The invitation is ready to send.")


@router.post("/links/revoke")
def revoke(visit: OrganiserVisit) -> Response:
    access.revoke(visit.campaign, visit.field("token"))
    return visit.redirect("/organiser/links", "Nobody else can join through that invitation.")
