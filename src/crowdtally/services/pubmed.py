"""A bare client for PubMed's E-utilities, which keeps within NCBI's limits."""

import os
from collections.abc import Callable, Sequence
from time import sleep
from typing import Self, TypeVar

import httpx

from crowdtally import notices
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.services.retry_after import asked_wait

BATCH = 200
"""The most ids in one request."""

_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_WAITS = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
_QUIET_WAIT = 4
_LONGEST_WAIT = 15 * 60
_REPLY_CHARACTERS = 2**28

T = TypeVar("T")


class PubMedError(CrowdtallyError):
    """A batch could not be fetched."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(f"PubMed did not send the abstracts ({fault}).", remedy)


class _Passing(Exception):
    """A fault that may be gone after a wait, of at least `asked` seconds."""

    def __init__(self, fault: str, asked: float = 0) -> None:
        self.fault = fault
        self.asked = asked


class PubMed:
    """A connection to NCBI, or to the server in CROWDTALLY_PUBMED_URL.

    Each request carries the address in NCBI_EMAIL, if the user has set one.

    Args:
        api_key: The user's NCBI key, which raises the rate from 3 requests a second to 10. By
            default, the environment's NCBI_API_KEY.
    """

    def __init__(self, api_key: str | None = None) -> None:
        self.url = f"{(os.environ.get('CROWDTALLY_PUBMED_URL') or _URL).rstrip('/')}/efetch.fcgi"
        own = {
            "api_key": api_key or os.environ.get("NCBI_API_KEY", ""),
            "email": os.environ.get("NCBI_EMAIL", "").strip(),
        }
        self._fields = {"db": "pubmed", "retmode": "xml", "tool": "crowdtally"}
        self._fields |= {name: value for name, value in own.items() if value}
        self._interval = 1 / 10 if own["api_key"] else 1 / 3
        self._has_asked = False
        self._http = httpx.Client(timeout=60)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def fetch(self, pmids: Sequence[str], parse: Callable[[str], T]) -> T:
        """Ask for at most `BATCH` articles, and again ever more slowly if it is turned away.

        `parse` reads the reply's XML. If it raises an `InputError`, they are asked for again.
        """
        if self._has_asked:
            sleep(self._interval)
        self._has_asked = True
        waits = list(_WAITS)
        while True:
            try:
                return self._ask(pmids, parse)
            except _Passing as passing:
                if not waits:
                    remedy = "Check the connection and try later, or export them as a file."
                    raise PubMedError(passing.fault, remedy) from None
                _wait(passing.fault, max(waits.pop(0), passing.asked))

    def _ask(self, pmids: Sequence[str], parse: Callable[[str], T]) -> T:
        fields = self._fields | {"id": ",".join(pmids)}
        try:
            with self._http.stream("POST", self.url, data=fields) as reply:
                if reply.is_success:
                    return parse(_xml(reply))
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise PubMedError("its address is not valid", "Check CROWDTALLY_PUBMED_URL.") from None
        except httpx.HTTPError as error:
            raise _Passing(type(error).__name__) from None
        except InputError as error:
            raise _Passing(error.problem.rstrip(".")) from None
        fault = f"status {reply.status_code}"
        if reply.status_code in (408, 429) or reply.is_server_error:
            raise _Passing(fault, asked_wait(reply))
        raise PubMedError(fault, "Check NCBI_API_KEY, or export them from PubMed as a file.")


def _wait(fault: str, seconds: float) -> None:
    if seconds > _LONGEST_WAIT:
        raise PubMedError(fault, f"It asks you to wait for {seconds / 60:,.0f} minutes.")
    if seconds > _QUIET_WAIT:
        notices.warn(f"PubMed is not answering ({fault}). Trying again in {seconds:.0f} seconds.")
    sleep(seconds)


def _xml(reply: httpx.Response) -> str:
    text = ""
    for piece in reply.iter_text():
        text += piece
        if len(text) > _REPLY_CHARACTERS:
            raise InputError("the reply is too long")
    if "<PubmedArticleSet" not in text:  # NCBI reports some faults with status 200.
        raise InputError("the reply is not PubMed XML")
    return text
