"""Simulated workers who never pause, against a real server on loopback. It needs Linux."""

import http.client
import json
import os
import queue
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

CONNECTIONS = 50
PATIENCE = 300
"""Seconds after which a server that keeps us waiting stops the benchmark."""

_DISEASE = re.compile(r"\w+(itis|oma| syndrome)(?=,)")


class Player:
    """A worker on one kept-alive connection. Any reply but success stops the benchmark."""

    def __init__(self, address, name):
        self.name = name
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)
        self.headers = {"Content-Type": "application/json"}

    def call(self, method, path, body=None):
        payload = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/api/v1/{path}", payload, self.headers)
        response = self.connection.getresponse()
        reply = response.read()
        assert response.status < 300, (response.status, reply)
        return json.loads(reply)

    def qualify(self, invitation, key):
        token = self.call("POST", "workers", {"worker": self.name, "invitation": invitation})[
            "token"
        ]
        self.headers["Authorization"] = f"Bearer {token}"
        for path, body in (("consent", {}), ("quiz", {"answers": key}), ("survey", {})):
            self.call("POST", path, body)

    def join(self):
        """Become a new worker of a campaign that has no quiz, and return their token."""
        self.act_as(token := self.call("POST", "workers")["token"])
        while (stage := self.call("GET", "next")["stage"]) in ("consent", "survey"):
            self.call("POST", stage, {})
        return token

    def act_as(self, token):
        self.headers["Authorization"] = f"Bearer {token}"


class Crowd:
    """Workers of mixed skill in a campaign of `big_campaign`, who take turns on 50 connections.

    Attributes:
        readings: When each was acknowledged, and how long its two requests took.
    """

    def __init__(self, address, size):
        self._address, self._turns, self.readings = address, queue.SimpleQueue(), []
        joining = Player(address, "")
        for number in range(size):
            self._turns.put((number, joining.join()))

    def work(self, is_over):
        """Read until `is_over()`, or until everybody has been sent away."""
        self.readings, over = [], threading.Event()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            threads = [pool.submit(self._take_turns, over) for _ in range(CONNECTIONS)]
            while not (is_over() or all(thread.done() for thread in threads)):
                time.sleep(0.2)
            over.set()
        for thread in threads:
            thread.result()
        return self.readings

    def _take_turns(self, over):
        player = Player(self._address, "")
        while not over.is_set():
            try:
                number, token = self._turns.get_nowait()
            except queue.Empty:
                return
            player.act_as(token)
            started = time.monotonic()
            step = player.call("GET", "next")
            if step["stage"] == "reading":
                player.call("POST", f"readings/{step['lease']}", answer(number, step))
                self.readings.append((now := time.monotonic(), now - started))
            elif step["stage"] == "end":
                continue
            else:
                over.wait(step["retry_seconds"])
            self._turns.put((number, token))


def answer(worker, step):
    """A worker gives an item the same answer in every run."""
    skill, random = Random(worker).betavariate(8, 1.5), Random(f"{worker}/{step['title']}")
    if step["questions"]:
        is_included = (int(step["title"][1:]) % 4 == 0) == (random.random() < skill)
        return {"answers": {"include": "Include" if is_included else "Exclude"}}
    found = (match for match in _DISEASE.finditer(step["text"]) if random.random() < skill)
    return {"spans": [{"start": match.start(), "end": match.end()} for match in found]}


def cpu_seconds(group):
    """The user and system time of every process in a group."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += (int(fields[11]) + int(fields[12])) * (int(fields[2]) == group)
    return ticks / os.sysconf("SC_CLK_TCK")
