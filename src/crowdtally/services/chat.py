"""A bare client for a server that speaks OpenAI's chat API. It knows nothing of campaigns."""

import os
import re
import threading
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from crowdtally import notices
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.services.addresses import LOOPBACK, shown, web_address
from crowdtally.services.retry_after import Patience, is_passing, when_to_return

KEY_VARIABLE = "CROWDTALLY_CHAT_KEY"

Message = Mapping[str, Any]

_ROUTE = "/chat/completions"
_URL_REMEDY = "Give the address of the server's API, which usually ends in /v1."
_REJECTIONS = (400, 413, 422, 500)
"""llama.cpp answers 500 to some requests that it cannot take."""
_OPTIONAL = {
    "max_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "response_format": "response_format|json_schema|grammar|structured output",
}
"""Fields that not every server takes, each with the words by which it objects."""
_SHORTEST_SECRET = 12
"""A shorter key, such as `ollama`, is a stand-in, and may well be a word of an answer."""


class ChatError(CrowdtallyError):
    """The server cannot be used just now, or not as it was asked."""


class Rejected(ChatError):
    """The server will not take a request, perhaps only because of what its messages hold."""


class Reply(NamedTuple):
    """What a model said.

    Attributes:
        ending: `length` if it was cut off, and `refused` if it declined or was filtered.
        tokens: Those of the input and of the output, if the server said.
    """

    text: str
    ending: str
    tokens: tuple[int, int] | None


class _Said(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(p.get("text", "")) for p in self.content if p.get("type") == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Said = _Said()
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: Any = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(gt=0)  # A server that does not count may say 0.
    completion_tokens: NonNegativeInt
    total_tokens: int | None = None


class Chat:
    """A connection to one model, which threads may share. The key comes from the environment.

    Args:
        settings: The `temperature` and `max_tokens` of each request.
        timeout: The seconds to wait for each reply.
        stop: Once it is set, nothing waits for another try.
    """

    def __init__(
        self,
        url: str,
        model: str,
        settings: Mapping[str, float],
        timeout: float,
        stop: threading.Event,
    ) -> None:
        self.model, self._key, self._url = model, _key(), _address(url)
        self._settings = {"model": model, **settings}
        self._unwanted: frozenset[str] = frozenset()
        self._patience, self._was_named = Patience(stop), False
        is_local = self._url.host in LOOPBACK
        if self._key and self._url.scheme == "http" and not is_local:
            notices.warn(f"The key goes to {self._url.host} unencrypted. Prefer an https address.")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 15)),
            trust_env=not is_local,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def complete(self, messages: Sequence[Message], schema: Mapping[str, Any]) -> Reply:
        """Ask for a reply in JSON. Not every server holds its model to the schema."""
        wanted = {"name": "answer", "strict": True, "schema": schema}
        fields: dict[str, Any] = self._settings | {"messages": messages}
        fields["response_format"] = {"type": "json_schema", "json_schema": wanted}
        unwanted = self._unwanted
        while not (reply := self._post(_in_dialect(fields, unwanted))).is_success:
            if not (named := _objections(reply) - unwanted):
                raise self._failure(reply)
            unwanted |= named
        for field in sorted(unwanted - self._unwanted - {"max_tokens"}):
            notices.warn(f"The chat server does not take our `{field}`, so it is left out.")
        self._unwanted |= unwanted
        return self._parsed(reply)

    def _post(self, body: Mapping[str, Any]) -> httpx.Response:
        try:
            return self._patience.send(lambda: self._http.post(self._url, json=body))
        except httpx.ReadTimeout:
            problem, remedy = "took too long", "Raise --timeout, or lower --concurrency."
        except httpx.HTTPError as error:
            problem = f"cannot be reached ({self._plain(str(error))})"
            remedy = "Check --url, and that the server is running."
        raise ChatError(f"The chat server at {shown(self._url)} {problem}.", remedy)

    def _parsed(self, reply: httpx.Response) -> Reply:
        try:
            completion = _Completion.model_validate_json(reply.content)
        except ValidationError:
            problem = f"{shown(self._url)} gave no chat completion: {self._complaint(reply)}."
            raise ChatError(problem, _URL_REMEDY) from None
        self._check_name(completion.model or self.model)
        choice = completion.choices[0]
        text, ending = choice.message.text, choice.finish_reason or ""
        if len(self._key) >= _SHORTEST_SECRET:
            text = text.replace(self._key, "[key]")
        is_refused = choice.message.refusal or ending == "content_filter"
        return Reply(text, "refused" if is_refused else ending, _tokens(completion.usage))

    def _check_name(self, served: str) -> None:
        """llama.cpp answers to any name. Others add a date or a tag to the one that was asked."""
        if not self._was_named and self.model.casefold() not in served.casefold():
            notices.warn(
                f"The chat server calls its model {self._plain(served)!r}, "
                f"but the answers are recorded as those of {self.model!r}."
            )
        self._was_named = True

    def _failure(self, reply: httpx.Response) -> ChatError:
        status = reply.status_code
        problem = f"The chat server answered {status}"
        if status in (401, 403):  # Its words are left out, since they may quote part of the key.
            remedy = f"Check that the key in {KEY_VARIABLE} is right, and may use this model."
            remedy = remedy if self._key else f"Put your key in the variable {KEY_VARIABLE}."
            return ChatError(f"{problem}: it does not let us in.", remedy)
        if 300 <= status < 400:
            return ChatError(f"{problem}: a redirect.", "Give the address that it leads to.")
        problem = f"{problem}: {self._complaint(reply)}."
        if status in _REJECTIONS:
            return Rejected(problem, "Check the server, --model and --max-tokens, and run again.")
        if is_passing(reply):
            return ChatError(problem, when_to_return(reply))
        return ChatError(problem, "Check --model, and --url, which usually ends in /v1.")

    def _complaint(self, reply: httpx.Response) -> str:
        try:
            said = reply.json()
        except ValueError:
            said = reply.text
        for wrapper in ("error", "message", "detail"):
            said = said.get(wrapper, said) if isinstance(said, dict) else said
        return self._plain(str(said)) or "no reason given"

    def _plain(self, words: str) -> str:
        """Another's words, on one short line, and without the key."""
        words = words.replace(self._key, "[key]") if self._key else words
        return " ".join(words.split())[:300].rstrip(".")


def _objections(reply: httpx.Response) -> set[str]:
    """The optional fields that a rejection names."""
    said = reply.text if reply.status_code in (400, 422) else ""
    return {field for field, words in _OPTIONAL.items() if re.search(words, said, re.IGNORECASE)}


def _in_dialect(fields: Mapping[str, Any], unwanted: Collection[str]) -> dict[str, Any]:
    """OpenAI's reasoning models take the token limit only under a name that Ollama lacks."""
    body = {name: value for name, value in fields.items() if name not in unwanted}
    if "max_tokens" in unwanted:
        body["max_completion_tokens"] = fields["max_tokens"]
    return body


def _tokens(usage: object) -> tuple[int, int] | None:
    try:
        used = _Usage.model_validate(usage)
    except ValidationError:
        return None
    beyond_input = (used.total_tokens or 0) - used.prompt_tokens  # Some count thinking only there.
    return used.prompt_tokens, max(used.completion_tokens, beyond_input)


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{KEY_VARIABLE} is not a key.", "Put the key alone in this variable.")
    return key


def _address(given: str) -> httpx.URL:
    url = web_address(given, "--url", _URL_REMEDY)
    if url.userinfo:
        remedy = f"Take it out, and put the key in the variable {KEY_VARIABLE}."
        raise InputError("The address holds a name or a password.", remedy, source="--url")
    return url.copy_with(path=url.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)
