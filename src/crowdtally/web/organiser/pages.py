"""The organiser's pages on the whole campaign: its overview, its survey and its links."""

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign import overview
from crowdtally.campaign.people import roster
from crowdtally.web.organiser.sign_in import OrganiserVisit

router = APIRouter(prefix="/organiser")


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
