"""A stand-in for a chat server on a loopback port, and a model that knows a template's answers."""

import base64
import json
import threading
import time
import tomllib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from crowdtally.campaign.template_list import template_folder
from crowdtally.data.brackets import without_marks

USAGE = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}


class Raw(NamedTuple):
    """A reply as it goes over the wire. With no status, the connection is dropped."""

    status: int | None
    body: object = ""
    headers: tuple = ()


def completion(content, finish_reason="stop", usage=USAGE, model="fake", **more):
    message = {"role": "assistant", "content": content, **more}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Raw(200, {"model": model, "choices": [choice], "usage": usage})


def error(status, message, **headers):
    sent = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Raw(status, {"error": {"message": message}}, sent)


class Request(NamedTuple):
    body: dict
    headers: dict
    path: str
    time: float

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def item(self):
        """The last item in the conversation, with the bytes of its `images`. None in a quiz."""
        for turn in reversed(self.messages):
            if turn["role"] == "user":
                with suppress(ValueError):
                    return item_in(turn)
        return None


def item_in(turn):
    if isinstance(turn["content"], str):
        return json.loads(turn["content"])
    *images, text = turn["content"]
    urls = [part["image_url"]["url"].partition(";base64,") for part in images]
    assert all(kind in ("data:image/jpeg", "data:image/png") for kind, _, _ in urls)
    return json.loads(text["text"]) | {"images": [base64.b64decode(data) for *_, data in urls]}


class FakeChat(ThreadingHTTPServer):
    """`model` turns a request into a `Raw`, text or JSON. Replies in `script` are given first."""

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model, self.script, self.requests = model, [], []

    def reply_to(self, request):
        self.requests.append(request)
        reply = (self.script.pop(0) if self.script else None) or self.model(request)
        if isinstance(reply, Raw):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply))

    def handle_error(self, *arguments):
        """A client that was killed leaves a broken pipe."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(Request(body, self.headers, self.path, time.monotonic()))
        if reply.status is not None:
            content = (
                reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            ).encode()
            self.send_response(reply.status)
            for name, value in (*reply.headers, ("Content-Length", str(len(content)))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def fake_chat(model=None):
    with FakeChat(model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Expert:
    """A model that looks its answers up in a template's files."""

    def __init__(self, template):
        self.folder = template_folder(template)
        self.samples = tomllib.loads((self.folder / "samples.toml").read_text("utf-8"))["samples"]
        self.settings = tomllib.loads((self.folder / "campaign.toml").read_text("utf-8"))

    def __call__(self, request):
        if request.item is None:
            key = self.settings["quiz"]["questions"]
            return {"true": {str(n): each["answer"] for n, each in enumerate(key, 1)}}
        return self.reply(request.item)

    def reply(self, item):
        if "A" in item:
            return self._better([item[letter]["text"] for letter in "AB"])
        sample = next(each for each in self.samples if self._is(each, item))
        if "labels" in self.settings:
            text, spans = without_marks(sample["text"], "Disease")
            places = [(text[s.start : s.end], text[: s.start], text[s.end :]) for s in spans]
            keys = "quote", "before", "after"
            return {"spans": [dict(zip(keys, p, strict=True), label="Disease") for p in places]}
        if "scales" in self.settings:
            return {"ratings": sample["answers"]}
        questions = self.settings["questions"]
        answers = {q["name"]: sample["answers"].get(q["name"]) for q in questions}
        answers = {name: ["None of these"] if a == [] else a for name, a in answers.items()}
        return {"answers": answers} | ({"reason": None} if "reasons" in questions[0] else {})

    def _is(self, sample, item):
        if "image" in sample:
            return item["images"] == [(self.folder / sample["image"]).read_bytes()]
        shown = item.get("title", ""), item.get("text", "")
        return shown == (sample.get("title", ""), without_marks(sample.get("text", ""), "")[0])

    def _better(self, texts):
        for sample in self.samples:
            own = [entry["text"] for entry in sample["payload"]["entries"]]
            if sorted(own) == sorted(texts):
                letters = dict(
                    zip(("first", "second"), "AB" if own == texts else "BA", strict=True)
                )
                return {"better": letters.get(sample["answers"]["better"], "tie")}
        return {"better": "tie"}


def fits(value, schema):
    """Whether JSON fits a schema, which must keep to the rules of OpenAI's strict mode."""
    if "anyOf" in schema:
        return any(fits(value, each) for each in schema["anyOf"])
    match schema["type"], value:
        case "object", dict():
            parts = schema["properties"]
            assert schema["additionalProperties"] is False and schema["required"] == list(parts)
            return value.keys() == parts.keys() and all(fits(value[k], parts[k]) for k in parts)
        case "array", list():
            is_enough = len(value) >= schema.get("minItems", 0)
            return is_enough and all(fits(each, schema["items"]) for each in value)
        case "string", str():
            return value in schema.get("enum", [value])
        case ("integer", int()) | ("number", int() | float()):
            return schema["minimum"] <= value <= schema["maximum"]
        case ("boolean", bool()) | ("null", None):
            return True
    return False
