"""The organiser's sign-in. There is no default password: `serve` prints a link to choose one."""

import hashlib
import hmac
import secrets
import unicodedata
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from starlette.responses import Response

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import access
from crowdtally.web.rendering import duration
from crowdtally.web.visit import AnyVisit, Detour, Visit

MIN_PASSWORD = 10
MAX_ATTEMPTS = 10
ATTEMPT_SECONDS = 15 * 60

# What the campaign stores is `kind$salt$digest`, of either the password or the set-up link.
_PASSWORD, _SET_UP = "scrypt1", "setup1"

router = APIRouter(prefix="/organiser")


def has_password(campaign: Campaign) -> bool:
    """Whether the organiser has chosen a password."""
    return (access.password_hash(campaign) or "").startswith(f"{_PASSWORD}$")


def new_set_up_path(campaign: Campaign) -> str:
    """Forget any password, and return the path of a link that chooses a new one, once."""
    token = secrets.token_urlsafe(24)
    access.set_password_hash(campaign, _hashed(_SET_UP, token, secrets.token_hex(16)))
    return f"/organiser/welcome/{token}"


def _hashed(kind: str, secret: str, salt: str) -> str:
    data = unicodedata.normalize("NFKC", secret).encode(errors="replace")
    if kind == _PASSWORD:
        data = hashlib.scrypt(data, salt=salt.encode(), n=2**14, r=8, p=5)
    return f"{kind}${salt}${hashlib.sha256(data).hexdigest()}"


def _matches(campaign: Campaign, kind: str, secret: str) -> bool:
    stored = access.password_hash(campaign) or "$$"
    return hmac.compare_digest(stored, _hashed(kind, secret, stored.split("$")[1]))


def _session(visit: Visit) -> str:
    """What a signed-in browser's cookie holds. A new password ends every session."""
    return visit.digest("organiser", access.password_hash(visit.campaign))


def _organiser_visit(visit: AnyVisit) -> Visit:
    if not hmac.compare_digest(visit.cookie("organiser") or "", _session(visit)):
        if visit.wants_json:
            raise HTTPException(401, "You are signed out. Your marks are kept.")
        raise Detour("/organiser/sign-in")
    return visit


OrganiserVisit = Annotated[Visit, Depends(_organiser_visit)]


@router.get("/sign-in")
def sign_in_page(visit: AnyVisit) -> Response:
    return _sign_in_page(visit)


@router.post("/sign-in")
def sign_in(visit: AnyVisit) -> Response:
    campaign, client = visit.campaign, visit.request.client
    key = f"sign-in {visit.digest(client and client.host)}"
    if wait := access.take_attempt(campaign, key, MAX_ATTEMPTS, ATTEMPT_SECONDS):
        response = _sign_in_page(visit, 429, f"Too many attempts. Try again in {duration(wait)}.")
        response.headers["Retry-After"] = str(int(wait) + 1)
        return response
    if not _matches(campaign, _PASSWORD, visit.field("password")):
        return _sign_in_page(visit, 401, "That is not the password.")
    access.clear_attempts(campaign, key)
    visit.set_cookie("organiser", _session(visit))
    return visit.redirect("/organiser")


def _sign_in_page(visit: Visit, status: int = 200, problem: str = "") -> Response:
    ready = has_password(visit.campaign)
    return visit.page("organiser/sign_in.html", status, problem=problem, ready=ready)


@router.post("/sign-out")
def sign_out(visit: AnyVisit) -> Response:
    visit.set_cookie("organiser", None)
    return visit.redirect("/organiser/sign-in")


@router.api_route("/welcome/{token}", methods=["GET", "POST"])
def choose_password(visit: AnyVisit, token: str) -> Response:
    if not _matches(visit.campaign, _SET_UP, token):
        return visit.redirect("/organiser")
    password, problem = visit.field("password"), ""
    if visit.request.method == "POST":
        if len(password) < MIN_PASSWORD:
            problem = f"Use at least {MIN_PASSWORD} characters."
        elif password != visit.field("again"):
            problem = "The two passwords differ."
        else:
            hashed = _hashed(_PASSWORD, password, secrets.token_hex(16))
            access.set_password_hash(visit.campaign, hashed)
            visit.set_cookie("organiser", _session(visit))
            return visit.redirect("/organiser")
    status = 422 if problem else 200
    return visit.page("organiser/welcome.html", status, problem=problem, shortest=MIN_PASSWORD)
