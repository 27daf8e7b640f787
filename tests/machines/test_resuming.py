"""The same command goes on as the same worker, and pays for nothing twice."""

import signal
import subprocess
import sys
import threading
from time import monotonic

import httpx
import pytest

from crowdtally import CrowdtallyError
from tests.machines.test_work import PRICES, progress
from tests.web.sites import make_campaign


def test_examples_survive_and_the_token_is_private(stage, state):
    stage = stage()
    first, second = stage.work(limit=3), stage.work(stage.link.replace("/?", "?"))
    assert first.worker == second.worker and second.ending == "no_work"
    assert len(set(stage.items_asked())) == len(stage.chat.requests) == progress(stage).readings
    assert [len(request.messages) for request in stage.chat.requests[:6]] == [2, 4, 6, 8, 10, 10]
    assert stage.chat.requests[3].messages[:5] == stage.chat.requests[2].messages[:5]
    kept = [path for path in state.rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o077 for path in kept} == {0}
    assert not any(path.name.startswith("answer") for path in kept)


def test_another_model_or_prompt_is_another_worker(stage):
    stage = stage()
    workers = [stage.work(limit=1).worker, stage.work(limit=1, model="other").worker]
    (stage.site.campaign.folder / "instructions.md").write_text("Include it all.")
    workers.append(stage.work(limit=1).worker)
    assert workers == ["fake", "other", "fake-2"]


@pytest.fixture
def on_the_way(monkeypatch):
    """Let a function change each request on its way to a server, or answer in its place."""

    def intercept(change):
        send = httpx.HTTPTransport.handle_request
        monkeypatch.setattr(
            httpx.HTTPTransport, "handle_request", lambda t, r: change(r) or send(t, r)
        )

    return intercept


def test_two_campaigns_that_take_turns_at_one_address(stage, tmp_path, on_the_way, warnings):
    make_campaign(tmp_path / "other", "citation-screening")
    one, other = stage(), stage(folder=tmp_path / "other")
    address, serving = httpx.URL(one.site.url), []

    def reroute(request):
        if request.url.port == address.port:
            request.url = request.url.copy_with(port=httpx.URL(serving[-1].site.url).port)

    on_the_way(reroute)
    for each in (one, other, one):
        serving.append(each)
        each.work(one.site.url, limit=1)
    assert (progress(one).readings, progress(other).readings) == (2, 1)
    assert len(other.chat.requests[-1].messages) == 2
    assert len(warnings) == 1 and "joins anew" in warnings[0]


def test_an_answer_that_could_not_be_sent_is_not_bought_again(stage, on_the_way):
    stage, is_down = stage(), [True]

    def fail(request):
        if is_down and "readings" in request.url.path:
            raise httpx.ConnectError("down")

    on_the_way(fail)
    with pytest.raises(CrowdtallyError, match="cannot be reached"):
        stage.work(**PRICES)
    is_down.clear()
    assert stage.work(limit=1, **PRICES).readings == len(stage.chat.requests) == 1
    assert progress(stage).input_tokens == 1000


def test_the_campaigns_retry_after_is_honoured(stage, on_the_way):
    stage, joins = stage(), []

    def busy(request):
        if request.url.path.endswith("workers"):
            joins.append(monotonic())
            return None if joins[1:] else httpx.Response(429, headers={"Retry-After": "0.2"})
        return None

    on_the_way(busy)
    assert stage.work(limit=1).readings == 1 and joins[1] - joins[0] >= 0.2


def test_a_second_run_takes_over(stage):
    stage, later = stage(), []
    model = stage.chat.model

    def start_another(request):
        stage.chat.model = model
        later.append(stage.work(limit=2))
        return model(request)

    stage.chat.model = start_another
    assert stage.work().ending == "replaced"
    assert later[0].readings == progress(stage).readings == 2


@pytest.mark.usefixtures("terminal_signals")
@pytest.mark.parametrize(("number", "paid_twice"), [(signal.SIGINT, 0), (signal.SIGKILL, 2)])
def test_ctrl_c_loses_nothing_and_a_kill_only_the_replies_under_way(stage, number, paid_twice):
    stage = stage()
    model, held, released = stage.chat.model, threading.Semaphore(0), threading.Event()

    def slow_after_training(request):
        if len(request.messages) == 10:
            held.release()
            released.wait(60)
        return model(request)

    stage.chat.model = slow_after_training
    command = [sys.executable, "-m", "crowdtally", *stage.command, "--concurrency", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert held.acquire(timeout=60) and held.acquire(timeout=60)
            process.send_signal(number)
            said = process.stderr.readline()
        finally:
            released.set()
        said += process.stderr.read()
    if number == signal.SIGINT:
        assert process.returncode == 130 and "Readings: 6." in said and "Traceback" not in said
    assert stage.work().ending == "no_work"
    assert len(stage.chat.requests) == progress(stage).readings + paid_twice
    assert len(stage.chat.requests[-1].messages) == 10
