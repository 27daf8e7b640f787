"""The web application of one campaign: the workers' pages and API, and the organiser's pages."""

import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from crowdtally.campaign.fitting.fitter import refitting
from crowdtally.campaign.fitting.following import following
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.setup.starting import open_or_start
from crowdtally.errors import InputError, Refusal
from crowdtally.files import StrPath
from crowdtally.kinds import TASKS
from crowdtally.store.database import StorageError
from crowdtally.web import monitoring
from crowdtally.web.batches import Batches
from crowdtally.web.following import Following
from crowdtally.web.guard import Guard
from crowdtally.web.organiser import routes, sign_in
from crowdtally.web.visit import Visit
from crowdtally.web.worker import api
from crowdtally.web.worker import pages as worker_pages
from crowdtally.web.worker.express import Express

_WITH_STATIC_FILES = ("crowdtally.web", "crowdtally.web.worker", "crowdtally.web.organiser")
_ERRORS = (
    Refusal,
    InputError,
    StorageError,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
)
"""Any other is answered too, but is logged with a traceback."""
_ERROR_CODES = {
    401: "signed_out",
    404: "not_found",
    413: "too_large",
    500: "server_error",
    503: "unavailable",
}
_NO_SUCH_PAGE = "There is no such page. Check that the whole link was copied."


def create_app(folder: StrPath, *, fits: bool = True) -> ASGIApp:
    """Serve the campaign in a folder, which is open while the app runs.

    Args:
        fits: Refit the model on a thread. False leaves that to a fitter in another process.
    """

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with (
            open_or_start(folder) as campaign,
            following(campaign),
            refitting(campaign) if fits else nullcontext(),
        ):
            app.state.campaign = campaign
            yield

    app = create_api(lifespan=lifespan)
    app.router.routes += [*worker_pages.router.routes, *routes.router.routes]
    app.router.routes += monitoring.router.routes
    for kind, task in TASKS.items():
        app.mount(f"/static/{kind}", _PublicFiles(directory=task.browser / "static"))
    app.mount("/static", _PublicFiles(packages=[(name, "static") for name in _WITH_STATIC_FILES]))
    app.mount("/images", _PublicFiles(directory=Path(folder) / "images", check_dir=False))
    app.add_middleware(Following)
    return monitoring.timed(Guard(app))


def create_api(campaign: Campaign | None = None, **options: Any) -> FastAPI:
    """The workers' JSON API alone, for a campaign that is open or that a `lifespan` will open."""
    handlers: Any = dict.fromkeys((*_ERRORS, Exception), _answer)
    app = FastAPI(openapi_url=None, exception_handlers=handlers, **options)
    app.add_middleware(Express, expected=_ERRORS, on_error=_answer)
    app.state.campaign, app.state.batches = campaign, Batches()
    app.router.routes += api.router.routes  # `include_router` would analyse each one again.
    return app


class _PublicFiles(StaticFiles):
    """Files that a browser may keep for ten minutes, since every page needs them."""

    async def check_config(self) -> None:
        """The folder may appear later."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "max-age=600"
        return response


async def _answer(request: Request, error: Exception) -> Response:
    """Tell a program or a script what went wrong in JSON, and a person on a page."""
    visit = Visit(request)
    path = request.url.path
    in_api = path.startswith("/api/")
    status, message = _describe(error, in_api)
    code = error.code if isinstance(error, Refusal) else _ERROR_CODES.get(status, "invalid")
    headers = {"WWW-Authenticate": "Bearer"} if in_api and status == 401 else {}
    if isinstance(error, Refusal) and error.retry_seconds:
        headers["Retry-After"] = str(math.ceil(error.retry_seconds))
    if in_api or visit.wants_json:
        message = message.encode(errors="replace").decode()
        return JSONResponse({"error": code, "message": message}, status, headers)
    if status == 401 and path.startswith("/organiser"):
        return sign_in.ask_first(visit)
    if code == "wrong_stage" and path.startswith("/work/"):  # A form was sent twice.
        return visit.redirect("/work")
    page = visit.page("problem.html", status, message=message)
    page.headers.update(headers)
    return page


def _describe(error: Exception, in_api: bool) -> tuple[int, str]:
    match error:
        case Refusal(code=code):
            return api.STATUS[code], str(error)
        case InputError(problem=problem, remedy=remedy):
            return 422, f"{problem} {remedy}"
        case HTTPException(status_code=status, detail=detail):
            return status, _NO_SUCH_PAGE if status == 404 else detail
        case RequestValidationError() if in_api:
            fault = error.errors()[0]
            return 422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
        case RequestValidationError():
            return 404, _NO_SUCH_PAGE
        case ClientDisconnect():
            return 400, "The request did not arrive whole."
        case StorageError():
            logging.getLogger(__name__).error("%s", error)
            if in_api:
                return 503, "Nothing was stored. Try again shortly."
    return 500, "Something went wrong on our side. Work that was accepted is safe."
