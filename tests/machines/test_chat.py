"""The chat client, against the ways in which servers differ and fail."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crowdtally import InputError
from crowdtally.services.chat import KEY_VARIABLE, Chat, ChatError, Rejected
from tests.machines.conftest import KEY
from tests.machines.fake_chat import Raw, completion, error, fake_chat


@pytest.fixture
def server():
    with fake_chat(lambda request: "{}") as server:
        yield server


def connect(url, timeout=30):
    return Chat(url, "fake", {"temperature": 0, "max_tokens": 50}, timeout, threading.Event())


def ask(chat):
    return chat.complete([{"role": "user", "content": "Hello"}], {"type": "object"})


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_the_request(server, monkeypatch, ending):
    ask(connect(server.url + ending))
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    ask(connect(f"{server.url}{ending}?api-version=1"))
    without, with_key = server.requests
    assert (without.path, without.headers["Authorization"]) == ("/v1/chat/completions", None)
    assert with_key.path == "/v1/chat/completions?api-version=1"
    assert with_key.headers["Authorization"] == f"Bearer {KEY}"


def test_fields_that_a_server_objects_to_are_left_out_from_then_on(server, warnings):
    objections = {
        "max_tokens": "'max_tokens' is not supported here. Use 'max_completion_tokens'.",
        "temperature": "'temperature' cannot be 0 with this model.",
        "response_format": "This model has no 'json_schema'.",
    }
    server.model = lambda request: next(
        (error(400, words) for field, words in objections.items() if field in request.body), "{}"
    )
    chat = connect(server.url)
    assert [ask(chat).text, ask(chat).text, len(server.requests)] == ["{}", "{}", 5]
    assert server.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens"}
    assert len(warnings) == 2


def test_a_field_is_kept_if_leaving_it_out_did_not_help(server):
    chat = connect(server.url)
    server.script = [
        error(400, "This is too long for 'max_tokens' or 'max_completion_tokens'.")
    ] * 2
    with pytest.raises(Rejected, match="too long"):
        ask(chat)
    ask(chat)
    assert server.requests[-1].body["max_tokens"] == 50


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (None, None),
        ({}, None),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": 9, "completion_tokens": None}, None),
        ({"prompt_tokens": 9, "completion_tokens": 2}, (9, 2)),
        ({"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 40}, (9, 31)),
    ],
)
def test_usage(server, usage, tokens):
    server.script = [completion("{}", usage=usage)]
    assert ask(connect(server.url)).tokens == tokens


def test_thoughts_in_their_own_fields_are_no_part_of_the_text(server):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "{}"}]
    server.script = [completion(parts), completion(None, reasoning_content="{}")]
    chat = connect(server.url)
    assert [ask(chat).text, ask(chat).text] == ["{}", ""]


def test_a_server_that_answers_as_another_model_is_noticed(server, warnings):
    server.script = [completion("{}", model=name) for name in ("Fake-2026-01-01", "other.gguf")]
    ask(connect(server.url))
    assert warnings == []
    ask(connect(server.url))
    assert "calls its model 'other.gguf'" in warnings[0]


def test_passing_failures_are_tried_again(server):
    server.script = [error(503, "Loading model"), Raw(None)]
    assert ask(connect(server.url)).text == "{}"


def test_retry_after_holds_back_every_thread(server):
    chat = connect(server.url)
    server.script = [error(429, "Slow down", Retry_After="0.3")]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask, chat)
        while not chat._patience._not_before:
            time.sleep(0.005)
        ask(chat), first.result()
    refused, *later = server.requests
    assert [request.time - refused.time >= 0.3 for request in later] == [True, True]


@pytest.mark.parametrize(
    ("reply", "fault", "tries"),
    [
        (error(401, f"Wrong key: {KEY[:12]}***"), f"401.*key in {KEY_VARIABLE}", 1),
        (error(404, f"No model for {KEY}"), r"404: No model for \[key\].*--model", 1),
        (error(429, "Out of credit"), "429: Out of credit", 3),
        (error(429, "Come back", Retry_After="7200"), "wait of 120 minutes", 1),
        (Raw(502, f"<html>{'.' * 280}{KEY}"), "502", 3),
        (Raw(200, f"<html>{KEY}"), "no chat completion", 1),
        (Raw(200, {"choices": []}), "no chat completion", 1),
        (Raw(307, "", (("Location", "/elsewhere"),)), "a redirect", 1),
    ],
)
def test_failures_are_clear_and_never_show_the_key(server, monkeypatch, reply, fault, tries):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    server.model = lambda request: reply
    with pytest.raises(ChatError, match=fault) as failure:
        ask(connect(server.url))
    assert KEY[:6] not in str(failure.value) and len(server.requests) == tries


def test_a_server_that_is_down_or_silent():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/v1?key=secret"
        with pytest.raises(ChatError, match=r"completions cannot be reached"):
            ask(connect(url))
        bound.listen()
        with pytest.raises(ChatError, match="took too long"):
            ask(connect(url, timeout=0.05))


@pytest.mark.parametrize("url", ["localhost:80/v1", "http://", "http://me:secret@localhost/v1"])
def test_bad_addresses_are_refused_and_not_repeated(url):
    with pytest.raises(InputError, match=r"^--url") as refusal:
        connect(url)
    assert "secret" not in str(refusal.value)


def test_a_key_that_no_header_can_hold(server, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "two secret\nlines")
    with pytest.raises(InputError, match=f"^{KEY_VARIABLE} is not a key") as refusal:
        connect(server.url)
    assert "secret" not in str(refusal.value)
