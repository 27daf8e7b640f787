"""One request from a browser: its signed cookies, its checked form, and the ways to answer it.

Every page asks for a `Visit`, so no form can skip the check against cross-site requests.
"""

import hmac
import secrets
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, HTTPException, Request
from itsdangerous import BadData, TimestampSigner
from starlette.datastructures import FormData
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.work.answers import Answer
from crowdtally.data.items import Remark
from crowdtally.errors import Refusal
from crowdtally.web.rendering import environment

_DAY = 24 * 3600
COOKIE_SECONDS = {
    "form": 365 * _DAY,
    "worker": 365 * _DAY,
    "organiser": _DAY // 2,
    "arrival": 30 * _DAY,
    "wanted": 3600,
    "notice": 60,
}


def campaign_of(request: Request) -> Campaign:
    """The campaign, with the settings that stood when this request came."""
    campaign: Campaign = request.scope.get("campaign") or request.app.state.campaign
    return campaign


class Visit:
    """A request, with the cookies that its response will set."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.campaign: Campaign = campaign_of(request)
        self.form = FormData()
        self._cookies: dict[str, str | None] = {}
        self._changed: set[str] = set()

    @property
    def address(self) -> str:
        """Where others reach this campaign, without a closing slash."""
        public = self.campaign.settings.recruiting.public_url
        return (public or str(self.request.base_url)).rstrip("/")

    @property
    def query(self) -> str:
        """The query of this request with its question mark, to hand on in a link, or nothing."""
        return f"?{self.request.query_params}" if self.request.query_params else ""

    @property
    def wants_json(self) -> bool:
        """Whether a page's script sent this request."""
        return self.request.headers.get("accept") == "application/json"

    def field(self, name: str) -> str:
        """A field of the form, or nothing."""
        return str(self.form.get(name, ""))

    def answer(self) -> Answer:
        """The answer in the form. Whether it fits its item is for the campaign to judge."""
        task = self.campaign.settings.task
        try:
            return {task.answer_field: task.from_form({n: self.field(n) for n in self.form})}
        except ValueError:
            raise Refusal("invalid", "The answer could not be read.", "Reload the page.") from None

    def remark(self) -> Remark:
        """The reason and the note in the form."""
        return Remark(self.field("reason"), self.field("note"))

    def digest(self, *parts: object) -> str:
        """A name for these values that gives nothing away, and differs between campaigns."""
        return hmac.digest(self.campaign.secret.encode(), ascii(parts).encode(), "sha256").hex()

    def cookie(self, name: str) -> str | None:
        """A cookie's value, if we signed it and it has not expired."""
        if name not in self._cookies:
            self._cookies[name] = None
            key, signer = _signing(self.campaign.secret, name)
            if signed := self.request.cookies.get(key):
                with suppress(BadData):
                    value = signer.unsign(signed, COOKIE_SECONDS[name])
                    self._cookies[name] = unquote(value.decode())
        return self._cookies[name]

    def set_cookie(self, name: str, value: str | None) -> None:
        """Have the response set a cookie, or with None remove it."""
        self._cookies[name] = value
        self._changed.add(name)

    def page(self, template: str, /, http_status: int = 200, **context: Any) -> Response:
        """Answer with a page. Its template can ask this `visit` for the address and campaign."""
        if self.cookie("form") is None:
            self.set_cookie("form", secrets.token_urlsafe(24))
        if notice := self.cookie("notice"):
            self.set_cookie("notice", None)
        html = environment.get_template(template).render(
            settings=self.campaign.settings,
            task=self.campaign.settings.task,
            path=self.request.scope["path"],
            http_status=http_status,
            visit=self,
            notice=notice,
            **context,
        )
        return self._with_cookies(HTMLResponse(html, http_status))

    def redirect(self, path: str, notice: str = "") -> Response:
        """Send the browser on to a page, which will show `notice`."""
        if notice:
            self.set_cookie("notice", notice)
        onward = JSONResponse({"next": path}) if self.wants_json else RedirectResponse(path, 303)
        return self._with_cookies(onward)

    def _with_cookies(self, response: Response) -> Response:
        for name in self._changed:
            value, (key, signer) = self._cookies[name], _signing(self.campaign.secret, name)
            response.set_cookie(
                key,
                signer.sign(quote(value)).decode() if value else "",
                max_age=COOKIE_SECONDS[name] if value else 0,
                secure=self.request.url.scheme == "https",
                httponly=True,
                samesite="lax",
            )
        return response


@lru_cache
def _signing(secret: str, name: str) -> tuple[str, TimestampSigner]:
    """A cookie's full name and its signer. Cookies ignore ports, so campaigns need their own."""
    suffix = hmac.digest(secret.encode(), b"cookies", "sha256").hex()[:8]
    return f"crowdtally-{name}-{suffix}", TimestampSigner(secret, name, digest_method=sha256)


async def _checked_visit(request: Request) -> Visit:
    visit = Visit(request)
    if request.method == "POST":
        token = request.headers.get("x-csrf-token")  # Sent with a body that the route will stream.
        if token is None:
            visit.form = await request.form(max_files=0)
            token = visit.field("csrf")
        expected = visit.cookie("form")
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        matches = hmac.compare_digest(visit.digest(expected), visit.digest(token))
        if foreign or not matches:
            raise HTTPException(
                403,
                "This form is out of date, or your browser refuses cookies here. "
                "Open the page in a tab of its own, and try again.",
            )
    return visit


AnyVisit = Annotated[Visit, Depends(_checked_visit)]
