"""Dropping connections whose request is not arriving. Uvicorn alone would wait for ever."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

KEEP_ALIVE = 130
"""Seconds between requests. A proxy must be the one to close, and Caddy waits for 120."""

PATIENCE = 30.0
"""Seconds for a request to arrive in, before its bytes earn it more; also its longest pause."""

SLOWEST_RATE = 500
"""So many bytes earn a request one more second, so a large one takes as long as it needs."""

_PATIENCE_AT_SHUTDOWN = 5.0


class DeadlineProtocol(H11Protocol):
    """HTTP with a deadline that runs whenever the client owes all or part of a request."""

    _due = 0.0
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._due = min(self._due + len(data) / SLOWEST_RATE, self.loop.time() + PATIENCE)
        super().data_received(data)

    def handle_events(self) -> None:
        super().handle_events()
        between_requests = self.timeout_keep_alive_task is not None
        if between_requests or self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._stop_timer()
        elif self._timer is None:
            self._start_timer()

    def send_400_response(self, msg: str) -> None:
        """A broken body may come before or after the application's reply. Only one can be sent."""
        if self.cycle is not None:
            self.cycle.disconnected = True
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            super().send_400_response(msg)
        else:
            self.transport.close()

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
