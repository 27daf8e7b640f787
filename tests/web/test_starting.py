"""From an empty folder to a running campaign, with real server processes."""

import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager

import pytest
from starlette.testclient import TestClient

from crowdtally.campaign.folder import URL_VARIABLE
from crowdtally.campaign.reloading import reload
from crowdtally.campaign.setup.starting import open_or_start, start_from, version_of
from crowdtally.errors import InputError
from crowdtally.web.app import create_app
from tests.web.forms import SETTINGS, OpenForm, choose_template
from tests.web.sites import PASSWORD, Visitor, organiser


@contextmanager
def served(folder, processes):
    """Yield the two printed links."""
    command = [sys.executable, "-m", "crowdtally", "serve", folder, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--processes", str(processes)], **pipes) as server:
        try:
            yield [server.stdout.readline().split()[-1] for _ in range(2)]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]


def everywhere(visitor, name):
    """What the API says, over enough new connections to reach each process."""
    replies = (visitor.get("/api/v1/campaign", headers={"Connection": "close"}) for _ in range(12))
    return {reply.json().get(name) for reply in replies}


def test_a_campaign_is_set_up_across_a_restart_and_follows_edits_in_two_processes(tmp_path):
    folder = tmp_path / "new" / "review"
    with served(folder, 1) as (url, link):
        owner = Visitor(url)
        assert owner.first.status_code == 503 and "Not open yet" in owner.first.text
        refused = owner.send_form(f"{SETTINGS}/template", template="team-screening")
        assert refused.url.path == "/organiser/sign-in"
        assert "What do you want" in owner.send_form(link, password=PASSWORD, again=PASSWORD).text
    (folder / ".DS_Store").touch()
    with served(folder, 2) as (url, link):
        owner = Visitor(url)
        assert link.endswith("/organiser") and everywhere(owner, "error") == {"unavailable"}
        owner.send_form("/organiser/sign-in", password=PASSWORD)
        choose_template(owner, "citation-screening")
        assert OpenForm(owner, "about").send({"title": "By form"}).is_saved
        assert everywhere(owner, "title") == {"By form"}
        file = folder / "campaign.toml"
        file.write_text(file.read_text().replace("By form", "By hand"))
        owner.get("/")
        file.write_text("title = ")
        assert everywhere(owner, "title") == {"By hand"}
        assert "not valid TOML" in owner.get("/organiser").text


def test_the_environments_database_is_used_and_never_taken_over(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, postgres())
    with open_or_start(tmp_path / "a") as first, open_or_start(tmp_path / "a") as second:
        assert first.secret == second.secret and not any(first.folder.iterdir())
        start_from(first, "disease-mentions", version_of(first))
        reload(second)
        assert second.is_set_up and second.settings.task.labels == ("Disease",)
    assert not (tmp_path / "a" / "campaign.db").exists()
    with pytest.raises(InputError, match="holds a campaign"):
        open_or_start(tmp_path / "b")


def test_a_campaign_that_lost_its_settings_is_not_started_afresh(tmp_path, cli):
    cli("init", tmp_path, "--template", "team-screening")
    for file in tmp_path.glob("*.[tm][od]*"):
        file.unlink()
    with pytest.raises(InputError, match="holds a campaign"), TestClient(create_app(tmp_path)):
        pass


def test_another_template_replaces_the_samples_and_keeps_what_is_in_use(serve):
    site = serve("citation-screening", pay={"currency": "EUR"})
    owner, ada = organiser(site), Visitor(site.url, site.qualified("ada")[1])
    assert ada.get("/images/example-bar.jpg").status_code == 404
    stale = owner.send_form(f"{SETTINGS}/template", template="galaxy-questions", seen="earlier")
    assert stale.status_code == 409
    assert owner.send_form(f"{SETTINGS}/template", template="../web").status_code == 422
    choose_template(owner, "galaxy-questions")
    again = owner.send_form(f"{SETTINGS}/template", template="galaxy-questions", seen="earlier")
    assert again.status_code == ada.get("/images/example-bar.jpg").status_code == 200
    assert "smooth, or a disk" in ada.get("/work").text
    values = tomllib.loads((site.campaign.folder / "campaign.toml").read_text())
    assert (values["pay"]["currency"], values["groups"]) == ("EUR", {"novice": {}})
    choose_template(owner, "disease-mentions")
    assert not any((site.campaign.folder / "items").iterdir())


def test_real_items_keep_the_template_and_the_labels_that_they_use(serve):
    site = serve("disease-mentions", ["Gout hurts."])
    site.set_gold("doc-00", ["Gout"])
    owner, file = organiser(site), site.campaign.folder / "campaign.toml"
    before, page = file.read_bytes(), owner.get(f"{SETTINGS}/template")
    assert "keeps its template" in page.text
    assert owner.send_form(page.url.path, template="team-screening").status_code == 409
    form = OpenForm(owner, "task").send({"labels": "Illness"})
    assert "Stored answers use the label 'Disease'" in form.text
    assert (form.sent["labels"], file.read_bytes()) == (["Illness"], before)
    assert form.send({"labels": "Gene\nDisease"}).is_saved
