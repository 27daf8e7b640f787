"""The `serve` command, as a real process."""

import re
import signal
import socket
import subprocess
import sys

import pytest

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview
from crowdtally.demo import live as sample
from tests.web.sites import PASSWORD, Visitor, make_campaign


@pytest.mark.parametrize("processes", ["1", "2"])
def test_the_printed_links_lead_to_work_and_to_the_organisers_pages(tmp_path, processes):
    make_campaign(tmp_path)
    command = [sys.executable, "-m", "crowdtally", "serve", tmp_path, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--processes", processes], **pipes) as server:
        try:
            workers, organiser = (server.stdout.readline().split()[-1] for _ in range(2))
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", workers)
            visitor = Visitor(workers)
            visitor.headers["Connection"] = "close"  # So that any process may answer.
            visitor.send_form("/join?worker=ada", agree="on")
            visitor.send_form(organiser, password=PASSWORD, again=PASSWORD)
            assert all(">ada<" in visitor.get("/organiser/workers").text for _ in range(6))
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0


def test_a_busy_port_is_a_clear_error(tmp_path, cli):
    make_campaign(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        run = cli("serve", tmp_path, "--port", busy.getsockname()[1])
    assert run.status == 2
    assert "--port" in run.err


def test_a_folder_that_is_no_campaign_is_a_clear_error(tmp_path, cli):
    (tmp_path / "thesis.txt").touch()
    run = cli("serve", tmp_path)
    assert run.status == 2
    assert "not a campaign" in run.err and "crowdtally init" in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_the_sample_campaign_has_been_read_and_has_work_left(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "serve", lambda *arguments, **options: None)
    for _ in range(2):
        sample.open_sample(tmp_path, print)
    with open_campaign(tmp_path) as campaign:
        state = Overview(campaign)
    assert (state.readings_done, state.readings_left) == (25, 50)
