"""How long a service has asked its client to wait, and waiting that long on every thread."""

import re
import threading
import time
from collections.abc import Callable

import httpx
from werkzeug.http import parse_date

from crowdtally import notices

BACKOFF = (1.0, 2.0, 4.0, 8.0, 16.0)
"""The seconds between tries, where a server that fails does not say how long to wait."""
LONGEST_WAIT = 600.0
"""The most seconds that one request waits in all, however politely it is asked to."""
_SILENT_WAIT = 20.0


class Abandoned(Exception):
    """The client was told to stop while a request waited for its turn."""


def asked_wait(reply: httpx.Response) -> float:
    """The seconds in `Retry-After`, which may hold a number or a date. Without one, zero."""
    asked = reply.headers.get("Retry-After", "")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked)
    date = parse_date(asked)
    return 0.0 if date is None else max(date.timestamp() - time.time(), 0.0)


def is_passing(reply: httpx.Response) -> bool:
    """Whether a failure may be over by the next try."""
    return reply.status_code in (408, 429) or reply.is_server_error


class Patience:
    """Repeats the requests to one server. When one has to wait, so do those of all other threads.

    Args:
        stop: Once it is set, a request that would have to wait raises `Abandoned`.
    """

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._lock = stop, threading.Lock()
        self._not_before = 0.0
        self._was_reached = False

    def send(self, request: Callable[[], httpx.Response]) -> httpx.Response:
        """The first reply that is no passing failure, or else the last.

        A server that has never been reached gets one try, since its address is likely wrong.
        """
        backoff, waited = iter(BACKOFF), 0.0
        while True:
            self._wait()
            try:
                reply = request()
            except httpx.TransportError:
                if not self._was_reached or (wait := next(backoff, None)) is None:
                    raise
            else:
                self._was_reached = True
                if not is_passing(reply):
                    return reply
                wait = asked_wait(reply) or next(backoff, None)
                if wait is None or waited + wait > LONGEST_WAIT:
                    self._put_off(asked_wait(reply))
                    return reply
                if wait > _SILENT_WAIT:
                    notices.warn(f"{reply.url.host} asks for a wait of {wait:.0f} seconds.")
            waited += wait
            self._put_off(wait)

    def _put_off(self, seconds: float) -> None:
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _wait(self) -> None:
        while (left := self._not_before - time.monotonic()) > 0:
            if self._stop.wait(min(left, LONGEST_WAIT)):
                raise Abandoned


def when_to_return(reply: httpx.Response) -> str:
    """The remedy for a passing failure that did not pass."""
    minutes = round(asked_wait(reply) / 60)
    return f"It asks for a wait of {minutes:,} minutes." if minutes > 1 else "Try again later."
