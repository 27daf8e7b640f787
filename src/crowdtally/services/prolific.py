"""A bare client for Prolific's API. It knows nothing of campaigns.

A request is repeated only when that is harmless: it is a read, or it certainly had no effect.
"""

import itertools
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, Self, TypeVar
from urllib.parse import parse_qsl

import httpx
from pydantic import BaseModel, ValidationError

from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.services.addresses import LOOPBACK
from crowdtally.services.prolific_replies import (
    ID,
    Bonuses,
    Cost,
    Entry,
    ListedStudy,
    Page,
    Quote,
    Study,
    Submission,
)
from crowdtally.services.retry_after import asked_wait

TOKEN_VARIABLE = "PROLIFIC_TOKEN"
URL_VARIABLE = "CROWDTALLY_PROLIFIC_URL"
BATCH = 200
"""The most people in one request."""

_URL = "https://api.prolific.com/api/v1/"
_TRIES = 6
_LONGEST_WAIT = 60.0
_REFUSALS = (400, 401, 402, 403, 404, 405, 422)

_Reply = TypeVar("_Reply", bound=BaseModel)


class ProlificError(CrowdtallyError):
    """A request failed. Unless it is a `NoEffect`, Prolific may have acted on it."""


class NoEffect(ProlificError):
    """Prolific refused a request or never received it, so nothing has changed there."""


class NotFound(NoEffect):
    """Prolific has no such thing, or none that this token may see."""


class Prolific:
    """A connection to Prolific, with the token and address that the environment gives.

    Args:
        timeout: The seconds to wait for each answer.
        sleep: Waits for so many seconds, between tries.
    """

    def __init__(self, *, timeout: float = 30, sleep: Callable[[float], None] = time.sleep) -> None:
        self._token, url = _token(), _address()
        self._sleep = sleep
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Token {self._token}"},
            timeout=timeout,
            trust_env=url.host not in LOOPBACK,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def create_study(self, fields: Mapping[str, Any]) -> Study:
        """Make a draft, which nobody sees and which costs nothing until it is published."""
        return _parse(Study, self._request("POST", "studies/", json=fields))

    def studies(self) -> list[ListedStudy]:
        """Read every page of the account's studies."""
        return self._list(Page[ListedStudy], "studies")

    def study(self, study: str) -> Study:
        """Read a study."""
        return _parse(Study, self._request("GET", f"studies/{_checked(study)}/"))

    def cost(self, study: str, *, projected: bool) -> Cost:
        """Read what a study has cost so far, or what it will once every place is taken."""
        path = f"studies/{_checked(study)}/cost/"
        return _parse(Cost, self._request("GET", path, params={"is_projected": projected}))

    def submissions(self, study: str) -> list[Submission]:
        """Read every page of a study's submissions."""
        return self._list(Page[Submission], "submissions", study=_checked(study))

    def bonuses(self, submission: Submission) -> list[Decimal] | None:
        """The bonuses paid on a submission, or None if Prolific does not say.

        Its reference promises them only on the submission's own route, and not in the list.
        """
        if submission.bonus_payments is not None:
            return submission.bonus_payments
        try:
            reply = self._request("GET", f"submissions/{submission.id}/")
        except NotFound:
            return None
        return _parse(Bonuses, reply).bonus_payments

    def approve(self, submissions: Sequence[str]) -> None:
        """Approve submissions, which pays their reward. Prolific takes a few minutes to show it."""
        for first in range(0, len(submissions), BATCH):
            batch = {"submission_ids": submissions[first : first + BATCH]}
            self._request("POST", "submissions/bulk-approve/", json=batch)

    def approve_one(self, submission: str) -> None:
        """Approve one submission by its own route, which says at once if it cannot be."""
        self._request("POST", f"submissions/{submission}/transition/", json={"action": "APPROVE"})

    def quote_bonuses(self, study: str, amounts: Mapping[str, Decimal]) -> Quote:
        """Set up bonuses for at most `BATCH` participants. No money moves."""
        lines = "\n".join(f"{participant},{amount:.2f}" for participant, amount in amounts.items())
        fields = {"study_id": study, "csv_bonuses": lines}
        return _parse(Quote, self._request("POST", "submissions/bonus-payments/", json=fields))

    def pay_bonuses(self, quote: Quote) -> None:
        """Pay bonuses that were set up. Prolific pays again each time that this is called."""
        self._request("POST", f"bulk-bonus-payments/{quote.id}/pay/")

    def _list(self, model: type[Page[Entry]], what: str, **only: str) -> list[Entry]:
        found: dict[str, Entry] = {}
        expected = 0
        for page in self._pages(model, what, only):
            known, expected = len(found), max(expected, page.meta.count or 0)
            found |= {entry.id: entry for entry in page.results}
            if len(found) == known or len(found) == expected:
                break
        if len(found) < expected:
            problem = f"Prolific listed {len(found):,} of {expected:,} {what}."
            raise ProlificError(problem, "Try again.")
        return list(found.values())

    def _pages(
        self, model: type[Page[Entry]], what: str, only: dict[str, str]
    ) -> Iterator[Page[Entry]]:
        """Only the query of a link is followed, so the token never goes to another address."""
        query = {"page": "1", "page_size": str(BATCH)}
        is_guess = False
        for number in itertools.count(2):
            try:
                reply = self._request("GET", f"{what}/", params=query | only)
            except NotFound:
                if is_guess:
                    return
                raise
            yield (page := _parse(model, reply))
            if is_guess := not page.is_linked:
                query["page"] = str(number)
            elif page.next_link:
                query = dict(parse_qsl(page.next_link.partition("?")[2]))
            else:
                return

    def _request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        failure: ProlificError
        for attempt in range(_TRIES):
            wait = 2.0**attempt
            try:
                reply = self._http.request(method, path, **arguments)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                failure = NoEffect("Prolific cannot be reached.", "Check the connection.")
            except httpx.HTTPError:
                failure = ProlificError("Prolific did not answer.", "Try again later.")
            else:
                if reply.is_success:
                    return reply
                if reply.status_code in _REFUSALS:
                    raise self._refusal(reply)
                error_type = NoEffect if reply.status_code == 429 else ProlificError
                problem = f"Prolific answered {reply.status_code} {_phrase(reply)}."
                failure = error_type(problem, "Try again later.")
                wait = asked_wait(reply) or wait
            harmless = method == "GET" or isinstance(failure, NoEffect)
            if not harmless or wait > _LONGEST_WAIT or attempt == _TRIES - 1:
                break
            self._sleep(wait)
        raise failure

    def _refusal(self, reply: httpx.Response) -> NoEffect:
        reason = " ".join(reply.text.replace(self._token, "[token]").split())[:400]
        remedies = {
            401: f"Check the token in {TOKEN_VARIABLE}.",
            403: f"Check that the token in {TOKEN_VARIABLE} is for this study's workspace.",
            404: f"Check the study's id, and the token in {TOKEN_VARIABLE}.",
        }
        problem = f"Prolific refused the request ({reply.status_code} {_phrase(reply)}): {reason}"
        error_type = NotFound if reply.status_code in (403, 404) else NoEffect
        return error_type(problem, remedies.get(reply.status_code, ""))


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            f"{TOKEN_VARIABLE} is {'not a token' if token else 'not set'}.",
            "Make an API token on Prolific's site, and put it alone in this environment variable.",
        )
    return token


def _address() -> httpx.URL:
    unsafe = InputError(
        f"{URL_VARIABLE} must be an https address, or an http one on this machine.",
        "Unset it to use Prolific itself.",
    )
    try:
        url = httpx.URL(os.environ.get(URL_VARIABLE, _URL))
    except httpx.InvalidURL:
        raise unsafe from None
    if url.host and (url.scheme == "https" or (url.scheme == "http" and url.host in LOOPBACK)):
        return url
    raise unsafe


def _checked(study: str) -> str:
    if not re.fullmatch(ID, study):
        remedy = "Copy the letters and digits at the end of the study's address on Prolific."
        raise InputError(f"{study!r} is not a study's id.", remedy)
    return study


def _phrase(reply: httpx.Response) -> str:
    return httpx.codes.get_reason_phrase(reply.status_code)


def _parse(model: type[_Reply], reply: httpx.Response) -> _Reply:
    try:
        return model.model_validate_json(reply.content)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the whole answer"
        raise ProlificError(
            f"Prolific's answer is not as expected (at {place}).",
            "Its API may have changed. Upgrade crowdtally, or use Prolific's site.",
        ) from None
