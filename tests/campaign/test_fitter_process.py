"""Real servers and fitters, which are killed. It needs Linux, to find a server's children."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.overview import Overview
from tests.campaign.helpers import SCREENING, studies, truth_of
from tests.campaign.live import server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")


def until(found):
    deadline = time.monotonic() + 200
    while not (result := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def fitters_of(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    return [int(pid) for pid in children if is_fitter(pid)]


def is_fitter(pid):
    try:
        return b"fitting.child" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


def read_all(address):
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        client.headers["Authorization"] = f"Bearer {client.post('/workers').json()['token']}"
        client.post("/consent")
        while (step := client.get("/next").json())["stage"] == "reading":
            answer = {"answers": truth_of(step["text"])}
            client.post(f"/readings/{step['lease']}", json=answer).raise_for_status()
        return step["progress"]["readings"]


def get(address, path, **headers):
    return httpx.get(address.replace("/api/v1", path), headers=headers, timeout=60, trust_env=False)


def test_a_fitter_that_dies_is_started_again_and_never_outlives_its_server(make):
    folder = make(studies(6), questions=SCREENING).folder
    with server(folder) as (process, address), open_campaign(folder) as campaign:
        until(lambda: get(address, "/healthz").json()["fitter"] == "running")
        (first,) = fitters_of(process)
        os.kill(first, signal.SIGKILL)
        assert read_all(address) == 6
        until(lambda: Overview(campaign).fitter_died_at)
        until(lambda: Overview(campaign).refitted_at)
        (second,) = fitters_of(process)
        process.kill()
        process.wait()
        until(lambda: not is_fitter(second))


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_servers_without_a_fitter_use_one_that_runs_apart_and_share_their_metrics(
    make, monkeypatch, tmp_path
):
    folder = make(studies(6), questions=SCREENING).folder
    monkeypatch.setenv("CROWDTALLY_METRICS_TOKEN", "sesame")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (copy := tmp_path / "copy").mkdir()
    (copy / "campaign.toml").write_text((folder / "campaign.toml").read_text())
    with server(folder, 2, "--no-fitter") as (process, address), open_campaign(folder) as campaign:
        assert read_all(address) == read_all(address) == 6 and not fitters_of(process)
        for _ in range(4):
            text = get(address, "/metrics", authorization="Bearer sesame").text
            samples = [each for f in text_string_to_metric_families(text) for each in f.samples]
            counts = [s for s in samples if s.name == "crowdtally_request_seconds_count"]
            assert [s.value for s in counts if "readings" in s.labels["route"]] == [12]
        assert get(address, "/healthz").json() == {"status": "ok", "fitter": "stopped"}
        command = [sys.executable, "-m", "crowdtally", "fit", copy]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as fitter:
            try:
                until(lambda: Overview(campaign).refitted_at)
                assert get(address, "/healthz").json()["fitter"] == "running"
            finally:
                fitter.terminate()
            assert fitter.communicate()[1] == b""
        assert get(address, "/healthz").json()["fitter"] == "stopped"
