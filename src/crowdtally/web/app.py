"""The web application of one campaign: the workers' pages and API, and the organiser's pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from crowdtally.campaign.fitting.refit import refitting
from crowdtally.campaign.folder import open_campaign
from crowdtally.errors import InputError, Refusal
from crowdtally.files import StrPath
from crowdtally.kinds import TASKS
from crowdtally.web.guard import Guard
from crowdtally.web.organiser import item_pages, overview_pages, result_pages, roster_pages, sign_in
from crowdtally.web.visit import Detour, Visit
from crowdtally.web.worker import api
from crowdtally.web.worker import pages as worker_pages

_PAGES = (worker_pages, sign_in, overview_pages, roster_pages, item_pages, result_pages)
_WITH_STATIC_FILES = ("crowdtally.web", "crowdtally.web.worker", "crowdtally.web.organiser")
_ERROR_CODES = {404: "not_found", 413: "too_large", 500: "server_error"}
_NO_SUCH_PAGE = "There is no such page. Check that the whole link was copied."


def create_app(folder: StrPath) -> ASGIApp:
    """Serve the campaign in a folder. It is open, and its model refits, while the app runs."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with open_campaign(folder) as campaign, refitting(campaign):
            app.state.campaign = campaign
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.include_router(api.router)
    for pages in _PAGES:
        app.include_router(pages.router)
    for kind, task in TASKS.items():
        app.mount(f"/static/{kind}", _PublicFiles(directory=task.browser / "static"))
    app.mount("/static", _PublicFiles(packages=[(name, "static") for name in _WITH_STATIC_FILES]))
    if (images := Path(folder) / "images").is_dir():
        app.mount("/images", _PublicFiles(directory=images))
    for error in (Detour, Refusal, InputError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(error, _answer_error)
    return Guard(app)


class _PublicFiles(StaticFiles):
    """Files that a browser may keep for ten minutes, since every page needs them."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "max-age=600"
        return response


async def _answer_error(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    if isinstance(error, Detour):
        return visit.redirect(error.path)
    status, message = _describe(error)
    if request.url.path.startswith("/api/") or visit.wants_json:
        code = error.code if isinstance(error, Refusal) else _ERROR_CODES.get(status, "invalid")
        return JSONResponse({"error": code, "message": message}, status)
    repeated = isinstance(error, Refusal) and error.code == "wrong_stage"
    if repeated and request.url.path.startswith("/work/"):
        return visit.redirect("/work")
    return visit.page("problem.html", status, message=message, known=visit.cookie("worker"))


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case Refusal(code=code):
            return api.STATUS[code], str(error)
        case InputError(problem=problem, remedy=remedy):
            return 422, f"{problem} {remedy}"
        case HTTPException(status_code=status, detail=detail):
            return status, _NO_SUCH_PAGE if status == 404 else detail
        case RequestValidationError():
            return 404, _NO_SUCH_PAGE
        case _:
            return 500, "Something went wrong on our side. Work that was accepted is safe."
