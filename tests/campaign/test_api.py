"""The workers' JSON API."""

import re
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

from crowdtally.store.database import StorageError
from crowdtally.web.app import create_api
from crowdtally.web.worker import api
from tests.campaign.helpers import QUIZ, documents

MANUAL = Path(__file__).parents[2] / "docs" / "worker-api.md"


@pytest.fixture
def client(make):
    app = create_api(make(documents(training=1), quiz={"questions": QUIZ}, survey={}))
    with TestClient(app, base_url="http://testserver/api/v1") as client:
        yield client


def qualify(client):
    token = client.post("/workers", json={"worker": "bot"}).json()["token"]
    client.headers["Authorization"] = f"Bearer {token}"
    for stage, body in (("consent", None), ("quiz", {"answers": [True] * 5}), ("survey", {})):
        assert client.get("/next").json()["stage"] == stage
        assert client.post(f"/{stage}", json=body).status_code == 200
    return client.get("/next").json()


def test_a_program_takes_part(client):
    assert set(client.get("/campaign").json()) == {
        *("title", "description", "labels", "questions", "consent", "instructions"),
        *("keywords", "notes", "unaided_share"),
    }
    step = qualify(client)
    assert (step["reward"], step["progress"]["earned"]) == ("0.06", "0.06")
    address = f"/readings/{step['lease']}"
    result = client.post(address, json={"spans": [{"start": 0, "end": 6}]}).json()
    assert (result["kind"], result["score"]) == ("training", 1)
    assert client.get(address).json() == result
    assert client.post(address, json={"spans": []}).status_code == 409
    client.post("/sittings/stop")
    assert client.get("/next").json()["outcome"] == "finished"
    client.post("/sittings")
    assert client.get("/next").json()["stage"] == "reading"


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer bot", "Basic abc"])
def test_knowing_an_id_is_not_enough(client, header):
    qualify(client)
    response = client.get("/next", headers={"Authorization": header})
    assert (response.status_code, response.json()["error"]) == (401, "unknown_token")


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b'{"spans": [{"start": "0", "end": 6}]}',
        b'{"spans": [{"start": 0.5, "end": NaN}]}',
        b'{"spans": [{"start": 0, "end": 6, "label": "\\ud800"}]}',
        b'{"spans": [], "\\ud800": 1}',
    ],
)
def test_bad_bodies_get_a_json_error(client, body):
    address = f"/readings/{qualify(client)['lease']}"
    response = client.post(address, content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]) == (422, "invalid")


def test_a_failed_database_asks_a_program_to_try_again(client, monkeypatch, caplog):
    def fail():
        raise StorageError("The disk is full.")

    monkeypatch.setattr(client.app.state.campaign.database, "write", fail)
    response = client.post("/workers")
    assert (response.status_code, response.json()["error"]) == (503, "unavailable")
    assert "disk is full" in caplog.text and "disk" not in response.text


def test_every_route_and_error_is_documented():
    manual = MANUAL.read_text()
    routes = [f"{min(r.methods)} {r.path.removeprefix('/api/v1')}" for r in api.router.routes]
    assert [name for name in (*routes, *api.STATUS) if f"`{name}`" not in manual] == []


def test_the_manuals_program_works(client, monkeypatch):
    monkeypatch.setattr(httpx, "Client", lambda base_url: client)
    program = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], program)
    end = program["take_part"]("", [True] * 5)
    assert (end["outcome"], end["progress"]["earned"]) == ("finished", "0.30")
