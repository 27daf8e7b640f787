"""The middleware that gives each request the campaign as its files now stand."""

import logging
from copy import copy

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from crowdtally.campaign.reloading import is_edited, reload
from crowdtally.store.database import StorageError
from crowdtally.web import monitoring
from crowdtally.web.visit import Visit

TEMPLATES_PATH = "/organiser/settings/template"

_BEFORE_SET_UP = (
    "/static/",
    "/organiser/welcome/",
    "/organiser/sign-",
    TEMPLATES_PATH,
    *monitoring.PATHS,
)
_NOT_OPEN = "The organiser is still setting this campaign up. Please come back later."


class Following:
    """Take up any edit, and hand on a copy that keeps its settings to the end of the request."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        shared = scope["app"].state.campaign
        if is_edited(shared):
            try:
                await run_in_threadpool(reload, shared)
            except StorageError as error:
                logging.getLogger(__name__).warning("%s", error)
        campaign = scope["campaign"] = copy(shared)
        if campaign.is_set_up or scope["path"].startswith(_BEFORE_SET_UP):
            return await self.app(scope, receive, send)
        return await _not_set_up(Visit(Request(scope)))(scope, receive, send)


def _not_set_up(visit: Visit) -> Response:
    path = visit.request.url.path
    if path.startswith("/organiser"):
        return visit.redirect(TEMPLATES_PATH)
    if path.startswith("/api/"):
        return JSONResponse({"error": "unavailable", "message": _NOT_OPEN}, 503)
    return visit.page("problem.html", 503, heading="Not open yet", message=_NOT_OPEN)
