"""The organiser's pages on the whole campaign: its overview, its survey and its links."""

from fastapi import APIRouter
from starlette.responses import Response

from crowdtally.campaign import overview
from crowdtally.campaign.people import roster, team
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
    invitations, members = roster.invitations(visit.campaign), team.members(visit.campaign)
    return visit.page(
        "organiser/links.html",
        invitations=invitations,
        members=members,
        own_name=team.ORGANISER,
        models_token=roster.models_token(visit.campaign),
    )


@router.post("/links/team")
def add_member(visit: OrganiserVisit) -> Response:
    member, is_new = team.add_member(visit.campaign, visit.field("name"))
    news = "is in the team. Send them their link." if is_new else "is in the team already."
    return visit.redirect("/organiser/links", f"{member.name} {news}")


@router.post("/links/work")
def work(visit: OrganiserVisit) -> Response:
    return visit.redirect(f"/resume/{team.own_token(visit.campaign)}")


@router.post("/links")
def invite(visit: OrganiserVisit) -> Response:
    roster.invite(visit.campaign, visit.field("group"))
    return visit.redirect("/organiser/links", "The invitation is ready to send.")


@router.post("/links/revoke")
def revoke(visit: OrganiserVisit) -> Response:
    roster.revoke(visit.campaign, visit.field("token"))
    return visit.redirect("/organiser/links", "Nobody else can join through that invitation.")
