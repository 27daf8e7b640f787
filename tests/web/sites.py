"""A running campaign for tests, and short ways through the steps that a test is not about."""

import json
import re
import socket
import ssl
import threading
import tomllib
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import tomlkit
import uvicorn

from crowdtally import notices
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import Campaign, open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.results import table
from crowdtally.campaign.setup.starting import open_or_start
from crowdtally.campaign.work import path
from crowdtally.store.outcome_table import Filter
from crowdtally.web.app import create_app
from crowdtally.web.organiser.sign_in import new_set_up_path

PASSWORD = "a long enough password"

AWKWARD = (
    "👩‍👩‍👧 𝛼 <script>alert`1`</script> cafe\u0301  糖尿\r\n"
    "Case {}: cystic fibrosis (CF), then gout. Nothing more &amp; no less."
)
"""Text in which code points, UTF-16 units and what a reader sees all count differently."""


class Site(NamedTuple):
    url: str
    campaign: Campaign

    @property
    def quiz_key(self):
        return [question.answer for question in self.campaign.settings.quiz.questions]

    def qualified(self, name):
        """Take a worker past the survey, and return them with their resume link."""
        worker, token = joining.join(self.campaign, {"worker": name})
        path.consent(self.campaign, worker)
        path.answer_quiz(self.campaign, worker, self.quiz_key)
        path.answer_survey(self.campaign, worker, {"occupation": "<b>Baker</b>"})
        return worker, f"{self.url}/resume/{token}"

    def item(self, name):
        (found,) = table.list_items(self.campaign, Filter(search=name)).rows
        return review.item_detail(self.campaign, found.id)

    def set_gold(self, name, phrases, role="gold"):
        item = self.item(name)
        review.set_gold(self.campaign, item.id, {"spans": marking(item.text, *phrases)}, role)

    def workers(self):
        return roster.list_workers(self.campaign).rows

    def set_up_link(self):
        return self.url + new_set_up_path(self.campaign)


def marking(text, *phrases, label="Disease"):
    starts = {phrase: text.index(phrase) for phrase in phrases}
    return [{"start": s, "end": s + len(p), "label": label} for p, s in starts.items()]


def make_campaign(folder, template="disease-mentions", documents=(), **changes):
    """`documents` replace the samples, and are named doc-00, doc-01 and so on."""
    create_campaign(folder, template).close()
    settings = tomllib.loads((folder / "campaign.toml").read_text(encoding="utf-8"))
    for name, value in changes.items():
        settings[name] = settings.get(name, {}) | value if isinstance(value, dict) else value
    (folder / "campaign.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    if documents:
        lines = (json.dumps({"doc": f"doc-{n:02}", "text": t}) for n, t in enumerate(documents))
        (folder / "documents.jsonl").write_text("\n".join(lines))
        with open_campaign(folder) as campaign, notices.collecting(quiet=True):
            add_items(campaign, folder / "documents.jsonl")


def running(folder, *what, **changes):
    make_campaign(folder, *what, **changes)
    return serving(folder)


@contextmanager
def serving(folder):
    config = uvicorn.Config(create_app(folder), log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, open_or_start(folder) as campaign:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield Site(url, campaign)
        finally:
            server.should_exit = True
            thread.join()


class Visitor(httpx.Client):
    """A browser without scripts, which sends its forms with their token."""

    def __init__(self, url, first="/"):
        # The sites speak plain HTTP, and loading certificates is slow.
        trusting_nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        super().__init__(
            base_url=url, follow_redirects=True, timeout=60, trust_env=False, verify=trusting_nobody
        )
        self.first = self.get(first)
        self.token = re.search(r'name="csrf" value="(.+?)"', self.get("/organiser").text)[1]

    def send_form(self, path, **fields):
        return self.post(path, data={"csrf": self.token, **fields})

    def submit(self, page, **fields):
        """Answer the reading that `page` shows."""
        return self.send_form(re.search(r"/work/readings/\d+", page.text)[0], **fields)


def organiser(site):
    visitor = Visitor(site.url)
    visitor.send_form(site.set_up_link(), password=PASSWORD, again=PASSWORD)
    return visitor
