"""The addresses of servers that users name."""

import httpx

from crowdtally.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
"""This machine, which is never reached through a proxy, and needs no encryption."""


def web_address(given: str, source: str, remedy: str) -> httpx.URL:
    """Read an http or https address. An error does not repeat it, since it may hold a secret."""
    try:
        url = httpx.URL(given.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InputError("This is not an http or https address.", remedy, source=source)


def shown(url: httpx.URL) -> str:
    """An address without the parts that may be secret."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))
