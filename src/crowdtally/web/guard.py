"""The middleware around every request: protective headers, and a limit on the body."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 1_000_000
"""Bytes in one request: room for about 10,000 marks."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_LIMIT = "crowdtally.body_limit"


class _Limit:
    size = MAX_BODY
    refusal = f"A request may hold at most {MAX_BODY:,} bytes."


def allow_body(request: Request, size: int, refusal: str) -> None:
    """Let one request, whose sender is known, be so large. One that says it is larger ends here."""
    limit = request.scope[_LIMIT]
    limit.size, limit.refusal = size, refusal
    if int(request.headers.get("content-length", 0)) > size:
        raise HTTPException(413, refusal)


class Guard:
    """Add the headers that a response has not set itself, and refuse an oversized body."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0
        limit = scope[_LIMIT] = _Limit()

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit.size:
                raise HTTPException(413, limit.refusal)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                added = [header for header in _HEADERS.items() if header[0] not in own]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        return await self.app(scope, receive_within_limit, send_with_headers)
