"""The organiser's sign-in. There is no default password: `serve` prints a link to choose one."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from starlette.responses import Response

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import passwords
from crowdtally.web.rendering import duration
from crowdtally.web.visit import AnyVisit, Visit

MIN_PASSWORD = 10
MAX_ATTEMPTS = 10
ATTEMPT_SECONDS = 15 * 60

router = APIRouter(prefix="/organiser")


def new_set_up_path(campaign: Campaign) -> str:
    """Forget any password, and return the path of a link that chooses a new one, once."""
    return f"/organiser/welcome/{passwords.new_set_up_token(campaign)}"


def _session(visit: Visit) -> str:
    """What a signed-in browser's cookie holds. A new password ends every session."""
    return visit.digest("organiser", passwords.stored_hash(visit.campaign))


def _organiser_visit(visit: AnyVisit) -> Visit:
    if not hmac.compare_digest(visit.cookie("organiser") or "", _session(visit)):
        raise HTTPException(401, "You are signed out. Nothing was saved.")
    return visit


OrganiserVisit = Annotated[Visit, Depends(_organiser_visit)]


def ask_first(visit: Visit) -> Response:
    """Send a browser to sign in, and remember the page that it wanted."""
    if visit.request.method == "GET":
        url = visit.request.url
        visit.set_cookie("wanted", f"{url.path}?{url.query}".removesuffix("?"))
    return visit.redirect("/organiser/sign-in")


@router.get("/sign-in")
def sign_in_page(visit: AnyVisit) -> Response:
    return _sign_in_page(visit)


@router.post("/sign-in")
def sign_in(visit: AnyVisit) -> Response:
    campaign, client = visit.campaign, visit.request.client
    key = f"sign-in {visit.digest(client and client.host)}"
    if wait := passwords.take_attempt(campaign, key, MAX_ATTEMPTS, ATTEMPT_SECONDS):
        response = _sign_in_page(visit, 429, f"Too many attempts. Try again in {duration(wait)}.")
        response.headers["Retry-After"] = str(int(wait) + 1)
        return response
    if not passwords.is_password(campaign, visit.field("password")):
        return _sign_in_page(visit, 401, "That is not the password.")
    passwords.clear_attempts(campaign, key)
    visit.set_cookie("organiser", _session(visit))
    wanted = visit.cookie("wanted")
    visit.set_cookie("wanted", None)
    return visit.redirect(wanted or "/organiser")


def _sign_in_page(visit: Visit, status: int = 200, problem: str = "") -> Response:
    ready = passwords.has_password(visit.campaign)
    return visit.page("organiser/sign_in.html", status, problem=problem, ready=ready)


@router.post("/sign-out")
def sign_out(visit: AnyVisit) -> Response:
    visit.set_cookie("organiser", None)
    return visit.redirect("/organiser/sign-in")


@router.api_route("/welcome/{token}", methods=["GET", "POST"])
def choose_password(visit: AnyVisit, token: str) -> Response:
    if not passwords.is_set_up_token(visit.campaign, token):
        return visit.redirect("/organiser")
    password, problem = visit.field("password"), ""
    if visit.request.method == "POST":
        if len(password) < MIN_PASSWORD:
            problem = f"Use at least {MIN_PASSWORD} characters."
        elif password != visit.field("again"):
            problem = "The two passwords differ."
        else:
            passwords.set_password(visit.campaign, password)
            visit.set_cookie("organiser", _session(visit))
            return visit.redirect("/organiser")
    status = 422 if problem else 200
    return visit.page("organiser/welcome.html", status, problem=problem, shortest=MIN_PASSWORD)
