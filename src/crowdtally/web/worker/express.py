"""A short way to the two routes of every reading. FastAPI's own adds a tenth to its cost."""

import json
import re
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crowdtally.web.worker import api

_USUAL = re.compile(
    rf"GET {api.router.prefix}/next|POST {api.router.prefix}/readings/(?P<lease>[0-9]{{1,10}})"
)
_ROUTES = {getattr(route, "endpoint", None): route for route in api.router.routes}

OnError = Callable[[Request, Exception], Awaitable[Response]]


class Express:
    """Calls their functions directly. Whatever is at all unusual goes the long way.

    Args:
        expected: The errors that `on_error` answers. Any other is raised.
    """

    def __init__(
        self, app: ASGIApp, expected: tuple[type[Exception], ...], on_error: OnError
    ) -> None:
        self.app, self._expected, self._on_error = app, expected, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        usual = _USUAL.fullmatch(f"{scope.get('method')} {scope.get('path')}")
        if usual is None or scope["query_string"]:
            return await self.app(scope, receive, send)
        request, lease = Request(scope, receive), usual["lease"]
        scope["route"] = _ROUTES[api.submit if lease else api.next_step]
        try:
            if not lease:
                response = await api.next_step(request)
            elif body := await _reading_in(request):
                response = await api.submit(request, int(lease), body)
            else:
                return await self.app(scope, _again(await request.body()), send)
        except self._expected as error:
            response = await self._on_error(request, error)
        return await response(scope, receive, send)


async def _reading_in(request: Request) -> api.Reading | None:
    if request.headers.get("content-type") != "application/json":
        return None
    try:
        return api.Reading.model_validate(json.loads(await request.body()))
    except (ValueError, RecursionError):
        return None


def _again(body: bytes) -> Receive:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return receive
