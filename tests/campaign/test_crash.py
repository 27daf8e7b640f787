"""A real server, killed under load."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people.joining import worker_for
from tests.campaign.helpers import (
    RIGHT,
    assert_counters_match_evidence,
    documents,
    on_both,
    stored,
    work,
)
from tests.campaign.live import kill, server


@on_both
def test_acknowledged_readings_survive_kill_9(make, database_url, tmp_path):
    campaign = make(documents(60, gold=3), work={"readings": 5})
    acknowledged, tokens, progress = [], [], threading.Semaphore(0)

    def play(address, name):
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            tokens.append(token := client.post("/workers", json={"worker": name}).json()["token"])
            client.headers["Authorization"] = f"Bearer {token}"
            with suppress(httpx.TransportError):
                client.post("/consent")
                while (step := client.get("/next").json())["stage"] == "reading":
                    client.post(f"/readings/{step['lease']}", json=RIGHT).raise_for_status()
                    acknowledged.append((name, step["text"].split()[-1]))
                    progress.release()

    def wait_for(count):
        assert all(progress.acquire(timeout=60) for _ in range(count))

    with (
        ThreadPoolExecutor(8) as pool,
        server(campaign.folder, 2 if database_url else 1) as running,
    ):
        players = [pool.submit(play, running[1], f"w{n}") for n in range(8)]
        wait_for(40)
        before_backup = set(acknowledged)
        back_up(campaign, tmp_path / "backup.zip")
        campaign.close()  # So that recovery starts from the files alone.
        wait_for(40)
        kill(running[0])
    assert [player.exception() for player in players] == [None] * 8

    restore(tmp_path / "backup.zip", tmp_path / "restored", database="sqlite")
    for folder, expected in (
        (tmp_path / "restored", before_backup),
        (campaign.folder, acknowledged),
    ):
        with open_campaign(folder) as survivor:
            assert set(expected) <= {(r.worker, r.item) for r in stored(survivor)}
            assert_counters_match_evidence(survivor)

    with open_campaign(campaign.folder) as survivor:
        for token in tokens:
            work(survivor, worker_for(survivor, token))
        counts = Counter(r.item for r in stored(survivor) if r.role == "regular")
    assert max(counts.values()) == 5 and len(counts) == 60
