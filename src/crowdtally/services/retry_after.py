"""How long a service has asked its client to wait."""

import time

import httpx
from werkzeug.http import parse_date


def asked_wait(reply: httpx.Response) -> float:
    """The seconds in `Retry-After`, which may hold a number or a date. Without one, zero."""
    asked = reply.headers.get("Retry-After", "")
    if asked.isdecimal():
        return float(asked)
    date = parse_date(asked)
    return 0.0 if date is None else max(date.timestamp() - time.time(), 0.0)
