"""A bare client for PubMed's E-utilities, which keeps within NCBI's limits."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import httpx

from crowdtally.errors import CrowdtallyError, InputError

BATCH = 200
"""The most ids in one request."""

_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_TRIES = 5
_LONGEST_WAIT = 60.0
_REPLY_CHARACTERS = 2**28

T = TypeVar("T")


def fetch_batches(
    pmids: Sequence[str], parse: Callable[[str], T], api_key: str | None = None
) -> Iterator[T]:
    """Ask NCBI, or the server in CROWDTALLY_PUBMED_URL, for each `BATCH` of articles in turn.

    Args:
        pmids: The ids.
        parse: Reads a reply's XML. If it raises an `InputError`, the batch is asked for again.
        api_key: The user's NCBI key, which raises the rate from 3 requests a second to 10. By
            default, the environment's NCBI_API_KEY.
    """
    api_key = api_key or os.environ.get("NCBI_API_KEY")
    interval = 1 / 10 if api_key else 1 / 3
    fields = {"db": "pubmed", "retmode": "xml", "tool": "crowdtally"}
    fields |= {"api_key": api_key} if api_key else {}
    with httpx.Client(timeout=60) as client:
        for start in range(0, len(pmids), BATCH):
            time.sleep(interval if start else 0)
            fields["id"] = ",".join(pmids[start : start + BATCH])
            yield _fetch(client, fields, parse, interval)


def _fetch(
    client: httpx.Client, fields: dict[str, str], parse: Callable[[str], T], interval: float
) -> T:
    """Send one request, and try again ever more slowly if it is turned away."""
    url = f"{(os.environ.get('CROWDTALLY_PUBMED_URL') or _URL).rstrip('/')}/efetch.fcgi"
    wait = 0.0
    for attempt in range(_TRIES):
        time.sleep(min(wait, _LONGEST_WAIT))
        wait = interval * 2 ** (attempt + 1)
        try:
            with client.stream("POST", url, data=fields) as reply:
                if reply.is_success:
                    return parse(_xml(reply))
            fault = f"status {reply.status_code}"
            if reply.status_code != 429 and not reply.is_server_error:
                break
            if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                wait = max(wait, float(asked))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fault = type(error).__name__
        except InputError as error:
            fault = error.problem.rstrip(".")
    remedy = "Check the connection and NCBI_API_KEY, or export them from PubMed as a file."
    raise CrowdtallyError(f"PubMed did not send the abstracts ({fault}).", remedy)


def _xml(reply: httpx.Response) -> str:
    text = ""
    for piece in reply.iter_text():
        text += piece
        if len(text) > _REPLY_CHARACTERS:
            raise InputError("the reply is too long")
    if "<PubmedArticleSet" not in text:  # NCBI reports some faults with status 200.
        raise InputError("the reply is not PubMed XML")
    return text
