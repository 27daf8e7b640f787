"""Dropping connections whose request is not arriving. Uvicorn alone would wait for ever."""

import asyncio
import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

KEEP_ALIVE = 130
"""Seconds between requests. A proxy must be the one to close, and Caddy waits for 120."""

PATIENCE = 30.0
"""Seconds for a request to arrive in, before its bytes earn it more; also its longest pause."""

SLOWEST_RATE = 500
"""So many bytes earn a request one more second, so a large one takes as long as it needs."""

LONGEST_HEAD = 64 * 1024
"""Bytes of address and headers that may wait for their end. The parser itself has no limit."""

_PATIENCE_AT_SHUTDOWN = 5.0
_UPGRADE = re.compile(rb"\r\nupgrade:", re.IGNORECASE)
"""Some clients offer HTTP/2 with every request. The parser would take that for done, and drop the
body, so it must not see the offer."""


class DeadlineProtocol(HttpToolsProtocol):
    """HTTP with a deadline that runs whenever the client owes all or part of a request."""

    _due = 0.0
    _timer: asyncio.TimerHandle | None = None
    _is_owed = True
    _is_in_body = False
    _unfinished = 0
    """The bytes that have come since the parser last got to the end of anything."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._due = min(self._due + len(data) / SLOWEST_RATE, self.loop.time() + PATIENCE)
        self._unfinished += len(data)
        self._is_owed |= self.timeout_keep_alive_task is not None  # Even blank lines cancel it.
        if not self._is_in_body:
            head, gap, rest = data.partition(b"\r\n\r\n")
            data = _UPGRADE.sub(b"\r\nx-upgrade:", head) + gap + rest
        super().data_received(data)
        if self.transport.is_closing():
            return
        if self._unfinished > LONGEST_HEAD:
            self.send_400_response("The request's headers are too long.")
        elif self._is_owed and self._timer is None:
            self._start_timer()

    def on_message_begin(self) -> None:
        self._is_owed = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._is_in_body, self._unfinished = True, 0

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._stop_timer()
        self._is_in_body, self._unfinished = False, 0
        # After an early refusal, the rest of the body has ended the wait between requests.
        self._is_owed = self.cycle.response_complete
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        """A broken body may come before or after the application's reply. Only one can be sent."""
        if self.cycle is not None:
            self.cycle.disconnected = True
        if self._is_in_body and self.cycle.response_started:
            self.transport.close()
        else:
            super().send_400_response(msg)

    def shutdown(self) -> None:
        """A request that is still arriving must end before Uvicorn cancels it with a traceback."""
        super().shutdown()
        self.loop.call_later(_PATIENCE_AT_SHUTDOWN, self._drop_if_arriving)

    def _start_timer(self) -> None:
        self._due = self.loop.time() + PATIENCE
        self._timer = self.loop.call_at(self._due, self._check)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _check(self) -> None:
        if self.flow.read_paused:  # It is the server that is behind.
            self._start_timer()
        elif self._due > self.loop.time():
            self._timer = self.loop.call_at(self._due, self._check)
        else:
            self.transport.abort()

    def _drop_if_arriving(self) -> None:
        if self._timer is not None:
            self.transport.abort()
