"""The statuses and JSON keys of the workers' API, along the path of each kind of campaign."""

import re

from tests.released.files import INPUTS
from tests.released.product import Worker, run, serving
from tests.released.surface.facts import note_json

_PROTOCOL = """
[quiz]
tries = 2
questions = [{ text = "True?", answer = true, explanation = "It is." }]
[training]
items = 1
[gold]
share = 0.5
block_below = 0
[work]
readings = 2
[recruiting.no_work]
code = "NONE"
redirect = "https://recruiter.example/{code}"
"""
_KINDS = {
    "spans": {
        "task": 'labels = ["Disease"]',
        "files": ("documents.jsonl", "span_gold.csv"),
        "answer": {"spans": [{"start": 0, "end": 3, "label": "Disease"}]},
    },
    "labels": {
        "task": 'questions = [{ name = "q", text = "Keep?", choices = ["Include", "Exclude"] }]',
        "files": ("items.csv", "label_gold.csv"),
        "answer": {"answers": {"q": "Include"}},
    },
}
_DISEASES = re.compile("asthma|gout|cystic fibrosis|type 2 diabetes|Sjögren syndrome|measles")


def observe(scratch):
    facts = {}
    for kind, own in _KINDS.items():
        folder = scratch / kind
        folder.mkdir()
        (folder / "campaign.toml").write_text(f'title = "Path"\n{own["task"]}\n{_PROTOCOL}')
        _add_a_few(folder, *own["files"])
        with serving(folder) as browser:
            for name in ("first", "second"):
                _walk(_Witness(browser, kind, facts), name, own["answer"])
    return facts


def _add_a_few(folder, items, gold):
    """Eight items, of which a few have gold."""
    for name, length in (items, 9), (gold, 5):
        lines = (INPUTS / name).read_text(encoding="utf-8").splitlines(keepends=True)
        (folder / name).write_text("".join(lines[:length]), encoding="utf-8")
    run("add", folder, folder / items, "--gold", folder / gold)


class _Witness(Worker):
    """A worker who notes the shape of every reply."""

    def __init__(self, browser, kind, facts):
        super().__init__(browser, "nobody")
        self.kind, self.facts = kind, facts

    def call(self, method, path, body=None):
        reply = self.request(method, path, body)
        content = reply.json()
        case = content.get("stage") or content.get("kind") or content.get("error") or "ok"
        name = f"{self.kind} {method} {re.sub('[0-9]+', '{}', path)} ({case})"
        self.facts[name] = reply.status_code
        note_json(self.facts, name, content)
        return content


def _walk(worker, name, answer):
    worker.call("GET", "/campaign")
    worker.call("GET", "/next")
    arrival = {"worker": name, "study": "study", "submission": name}
    worker.token = worker.call("POST", "/workers", arrival)["token"]
    worker.call("POST", "/workers", arrival)
    worker.call("POST", "/workers", {"invitation": "none"})
    worker.call("POST", "/quiz", {"answers": [True]})
    for path, body in (
        ("/consent", {}),
        ("/quiz", {"answers": "yes"}),
        ("/quiz", {"answers": [False]}),
        ("/quiz", {"answers": [True]}),
        ("/survey", {"answers": {"occupation": "baker"}}),
        ("/sittings/stop", {}),
        ("/sittings", {"study": "study", "submission": f"{name} again"}),
    ):
        worker.call("GET", "/next")
        worker.call("POST", path, body)
    while (step := worker.call("GET", "/next")).get("stage") == "reading":
        _read(worker, step, answer)
    worker.call("GET", "/readings/999999")


def _read(worker, step, answer):
    """With spans, one is right, one wrong and one missed, so that no list of feedback is empty."""
    path, other = f"/readings/{step['lease']}", {"answers": {"q": "Exclude"}}
    if "spans" in answer:
        start, end = _DISEASES.search(step["text"]).span()
        answer, other = {"spans": [*answer["spans"], {"start": start, "end": end}]}, {"spans": []}
    worker.post(path, **answer)
    worker.call("POST", path, answer)
    worker.call("GET", path)
    worker.call("POST", path, other)
