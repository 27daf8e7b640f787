"""Requests that stop half way, sent through bare sockets to the server as `serve` sets it up."""

import asyncio
import http.client
import select
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from crowdtally.web import deadlines
from crowdtally.web.app import create_app
from crowdtally.web.server import configure
from tests.web.sites import make_campaign

PATIENCE = 0.5
WHOLE = b"GET /api/v1/campaign HTTP/1.1\r\nHost: here\r\n\r\n"
HALF_HEADERS = b"GET / HTTP/1.1\r\nHost: here\r\nX-Long: "


def half_body(path, content_type):
    head = f"POST {path} HTTP/1.1\r\nHost: here\r\nContent-Type: {content_type}\r\n"
    return f"{head}Content-Length: 900000\r\n\r\n--x\r\n".encode()


HALF_BODIES = {
    "json": half_body("/api/v1/workers", "application/json"),
    "form": half_body("/join", "application/x-www-form-urlencoded"),
    "multipart": half_body("/organiser/sign-in", "multipart/form-data; boundary=x"),
}
HALVES = HALF_BODIES | {
    "headers": HALF_HEADERS,
    "already refused": half_body("/nowhere", "text/plain"),
    "after a whole one": WHOLE + HALF_BODIES["form"],
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(deadlines, "PATIENCE", PATIENCE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    make_campaign(folder := tmp_path_factory.mktemp("campaign"))
    return folder


@pytest.fixture
def connected(capsys, caplog):
    """Serve an application and connect to it. The server must log nothing."""

    @contextmanager
    def connect(app, lifespan="on"):
        config = configure(lambda: app)
        config.lifespan = lifespan
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            client = socket.create_connection(listener.getsockname(), timeout=20)
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            try:
                yield client, server
            finally:
                client.close()
                server.should_exit = True
                thread.join()
        assert capsys.readouterr().err == "" and "Traceback" not in caplog.text

    return connect


def reply(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def is_dropped(client, seconds):
    """Read on until the connection ends, or is silent for so long."""
    with suppress(ConnectionError):
        while select.select([client], [], [], seconds)[0]:
            if not client.recv(65536):
                return True
        return False
    return True


@pytest.mark.parametrize("sent", [b"", *HALVES.values()], ids=["nothing", *HALVES])
def test_a_request_that_stops_is_dropped(folder, connected, sent):
    with connected(create_app(folder)) as (client, _):
        client.sendall(sent)
        assert is_dropped(client, 20)


@pytest.mark.parametrize("sent", HALVES.values(), ids=HALVES)
def test_a_request_that_trickles_is_dropped(folder, connected, sent):
    with connected(create_app(folder)) as (client, _), pytest.raises(ConnectionError):
        client.sendall(sent)
        for _ in range(400):
            client.sendall(b"x")
            is_dropped(client, PATIENCE / 10)


@pytest.mark.parametrize("sent", HALF_BODIES.values(), ids=HALF_BODIES)
def test_a_client_that_leaves_half_way_is_not_logged(folder, connected, sent):
    with connected(create_app(folder)) as (client, _):
        client.sendall(sent)
        client.shutdown(socket.SHUT_WR)
        assert is_dropped(client, 20)


@pytest.mark.parametrize("after_the_reply", [False, True])
def test_a_body_that_breaks_off_into_nonsense_logs_one_line(
    folder, connected, capsys, after_the_reply
):
    head = b"POST /api/nowhere HTTP/1.1\r\nHost: here\r\nTransfer-Encoding: chunked\r\n\r\n"
    with connected(create_app(folder)) as (client, _):
        client.sendall(head if after_the_reply else head + b"nonsense\r\n")
        if after_the_reply:
            assert reply(client)[0] == 404
            client.sendall(b"nonsense\r\n")
        assert is_dropped(client, 20)
        assert capsys.readouterr().err == "WARNING:  Invalid HTTP request received.\n"


def test_a_request_that_is_half_sent_at_shutdown_is_not_logged(folder, connected, monkeypatch):
    monkeypatch.setattr(deadlines, "PATIENCE", 1000)
    monkeypatch.setattr(deadlines, "_PATIENCE_AT_SHUTDOWN", 0)
    with connected(create_app(folder)) as (client, server):
        client.sendall(HALVES["after a whole one"])
        assert reply(client)[0] == 200
        server.should_exit = True
        assert is_dropped(client, 20)


def test_an_idle_connection_outlasts_caddys_and_then_has_a_deadline_again(folder, connected):
    with connected(create_app(folder)) as (client, server):
        assert server.config.timeout_keep_alive > 120
        client.sendall(WHOLE)
        assert reply(client)[0] == 200
        assert not is_dropped(client, 3 * PATIENCE)
        client.sendall(HALF_HEADERS)
        assert is_dropped(client, 20)


def test_a_long_upload_to_a_slow_server_is_left_to_finish(connected, monkeypatch):
    monkeypatch.setattr(deadlines, "PATIENCE", 1)

    async def count_slowly(scope, receive, send):
        await asyncio.sleep(1.5)
        body = await Request(scope, receive).body()
        await asyncio.sleep(1.5)
        await PlainTextResponse(str(len(body)))(scope, receive, send)

    with connected(count_slowly, lifespan="off") as (client, _):
        client.sendall(b"POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 6000000\r\n\r\n")
        for _ in range(60):
            client.sendall(bytes(100_000))
            assert not is_dropped(client, 0.05)
        assert reply(client) == (200, b"6000000")


@pytest.mark.parametrize("start", [HALF_HEADERS, b"GET /"], ids=["headers", "address"])
def test_a_head_that_never_ends_is_refused(folder, connected, monkeypatch, capsys, start):
    monkeypatch.setattr(deadlines, "PATIENCE", 1000)
    with connected(create_app(folder)) as (client, _):
        client.sendall(start + b"x" * (deadlines.LONGEST_HEAD - len(start) + 1))
        assert reply(client)[0] == 400 and is_dropped(client, 20)


def test_an_offer_of_http_2_is_passed_over_and_the_body_is_read(folder, connected):
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
    head = f"POST /api/v1/workers HTTP/1.1\r\nHost: here\r\n{offer}Content-Length: 17\r\n"
    with connected(create_app(folder)) as (client, _):
        client.sendall(f'{head}Content-Type: application/json\r\n\r\n{{"worker": "Ada"}}'.encode())
        status, body = reply(client)
        assert status == 201 and b'"Ada"' in body
