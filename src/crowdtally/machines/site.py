"""A model's side of the workers' API, which docs/worker-api.md describes."""

import base64
import threading
from collections.abc import Collection
from typing import Any, Self

import httpx

from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.machines.reader import Json
from crowdtally.services.addresses import LOOPBACK, shown, web_address
from crowdtally.services.retry_after import Patience, is_passing, when_to_return

WHERE_THE_LINK_IS = "`serve` prints the models' link, and the organiser's Links page has it."

_API = "api/v1/"
_LINK_REMEDY = f"Copy the whole link. {WHERE_THE_LINK_IS}"


class Refused(CrowdtallyError):
    """The campaign will not do what was asked. `code` and `message` are its own."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"The campaign refused: {message}")
        self.code, self.message = code, message


class Site:
    """A connection to a campaign, which threads may share.

    Args:
        link: A link for workers, with or without an invitation.
        stop: Once it is set, nothing waits for another try.

    Attributes:
        link: What tells this link from others, however it was written.
    """

    def __init__(self, link: str, stop: threading.Event) -> None:
        url = web_address(link, "LINK", _LINK_REMEDY)
        if {"resume", "organiser"} & set(url.path.split("/")):
            raise InputError("This link is somebody's own.", WHERE_THE_LINK_IS, source="LINK")
        self._arrival = {name: url.params.get(name, "") for name in ("invitation", "worker")}
        self._root = shown(url).rstrip("/") + "/"
        self.link = [self._root, *self._arrival.values()]
        self._patience = Patience(stop)
        self._http = httpx.Client(
            base_url=self._root, timeout=60, trust_env=url.host not in LOOPBACK
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def describe(self) -> Json:
        """The campaign's instructions and task."""
        return self._call("GET", "campaign")

    def join(self, name: str, prompt: str) -> Json:
        """Become a new worker, and give its `worker`, `group` and `token`."""
        model = {"name": name, "prompt": prompt}
        return self._call("POST", "workers", json=self._arrival | {"model": model})

    def sit_down(self, token: str) -> bool:
        """Go on as this token's worker, in a new sitting if need be. Say if the token is known."""
        self._http.headers["Authorization"] = f"Bearer {token}"
        try:
            self._call("POST", "sittings", json={})
        except Refused as refusal:
            if refusal.code != "unknown_token":
                raise
            return False
        return True

    def leave(self) -> None:
        """End the sitting, which frees the items in hand, and whoever waits for the model."""
        self._call("POST", "sittings/stop")

    def next_step(self, holding: Collection[int]) -> Json:
        """What to do beside these leases."""
        query = {"holding": ",".join(map(str, holding))} if holding else {}
        return self._call("GET", "next", params=query)

    def answer_quiz(self, body: Json) -> None:
        """A repeat would use up a try, so this is sent once. The next step shows how it went."""
        try:
            reply = self._http.post(_API + "quiz", json=body)
        except httpx.HTTPError as error:
            raise self._out_of_reach(error) from None
        self._checked(reply)

    def submit(self, lease: int, body: Json) -> Json:
        """Send an answer, and give the feedback."""
        return self._call("POST", f"readings/{lease}", json=body)

    def skip(self, lease: int, body: Json) -> None:
        """Pass over an item."""
        self._call("POST", f"readings/{lease}/skip", json=body)

    def feedback(self, lease: int) -> Json:
        """The feedback on an earlier answer."""
        return self._call("GET", f"readings/{lease}")

    def image(self, lease: int, number: int) -> str:
        """One of an item's images, as a data URL."""
        return self.picture(f"{_API}readings/{lease}/image?number={number}")

    def picture(self, path: str) -> str:
        """An image at a path of this site, as a data URL."""
        reply = self._send("GET", path)
        media_type = reply.headers.get("Content-Type", "").partition(";")[0]
        return f"data:{media_type};base64,{base64.b64encode(reply.content).decode()}"

    def _call(self, method: str, route: str, **arguments: Any) -> Json:
        if (reply := _object_in(self._send(method, _API + route, **arguments))) is None:
            raise CrowdtallyError(f"There is no campaign at {self._root}.", _LINK_REMEDY)
        return reply

    def _send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        try:
            reply = self._patience.send(lambda: self._http.request(method, path, **arguments))
        except httpx.HTTPError as error:
            raise self._out_of_reach(error) from None
        return self._checked(reply)

    def _checked(self, reply: httpx.Response) -> httpx.Response:
        if reply.is_success:
            return reply
        problem = f"The campaign at {self._root} answered {reply.status_code}."
        match _object_in(reply):
            case {"message": str(message)} if is_passing(reply):
                raise CrowdtallyError(f"{problem} {message}", when_to_return(reply))
            case {"error": str(code), "message": str(message)}:
                raise Refused(code, message)
        raise CrowdtallyError(problem, when_to_return(reply) if is_passing(reply) else _LINK_REMEDY)

    def _out_of_reach(self, error: httpx.HTTPError) -> CrowdtallyError:
        problem = f"The campaign at {self._root} cannot be reached ({error})."
        return CrowdtallyError(problem, "Check the link, and that `crowdtally serve` is running.")


def _object_in(reply: httpx.Response) -> Json | None:
    try:
        value = reply.json()
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
