"""A real campaign and a fake chat server, both on loopback."""

import csv
import json
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from crowdtally import notices
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.people import roster
from crowdtally.machines.work import work
from crowdtally.services import retry_after
from crowdtally.services.chat import KEY_VARIABLE
from tests.machines.fake_chat import Expert, FakeChat, fake_chat
from tests.web.sites import Site, make_campaign, serving

KEY = "sk-not-a-real-key-0123456789"


class Stage(NamedTuple):
    site: Site
    chat: FakeChat

    @property
    def link(self):
        return f"{self.site.url}/?invitation={roster.models_token(self.site.campaign)}"

    @property
    def command(self):
        return "work", self.link, "--model", "fake", "--url", self.chat.url

    def work(self, link=None, **options):
        return work(link or self.link, **{"model": "fake", "url": self.chat.url} | options)

    def exported(self, name):
        folder = self.site.campaign.folder.parent / "export"
        export_campaign(self.site.campaign, folder)
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def items_asked(self):
        return [json.dumps(request.item, default=repr) for request in self.chat.requests]


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    """The folder in which workers' tokens are kept."""
    folder = tmp_path / "state"
    monkeypatch.setattr("crowdtally.machines.memory.user_state_path", lambda name: folder / name)
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setattr(retry_after, "BACKOFF", (0.01, 0.01))
    return folder


@pytest.fixture(autouse=True)
def warnings():
    with notices.collecting(quiet=True) as gathered:
        yield gathered


@pytest.fixture
def stage(tmp_path):
    """Serve a template, or a ready folder, with a chat model that knows the template's answers."""
    with ExitStack() as running:

        def start(template="citation-screening", *documents, folder=None, **changes):
            if folder is None:
                make_campaign(folder := tmp_path / "campaign", template, documents, **changes)
            site = running.enter_context(serving(folder))
            return Stage(site, running.enter_context(fake_chat(Expert(template))))

        yield start
