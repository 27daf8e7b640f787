"""Chromium, Firefox and WebKit, each started on a screen of its own and sent WebDriver commands.

Playwright drives only its own builds of WebKit, so the system's browsers need their own drivers.
Each engine here yields one function, `send(command, **parameters)`.
"""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

PATIENCE = 60
"""Seconds after which a browser that has not done something is taken never to do it."""

COMMANDS = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "PerformActions": "actions",
    "SetWindowRect": "window/rect",
}
"""Each command's name in Firefox's Marionette, and its path in the others' drivers."""

CHROMIUM_FLAGS = [
    "--disable-smooth-scrolling",  # A test's next key would land in the middle of the animation.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]

# Marionette itself turns off updates, first-run pages and most else that calls home.
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


class DriverError(Exception):
    """A browser refused a command."""


def eventually(check):
    """Wait until `check()` gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def screen(folder):
    """Start a virtual screen. Yields the whole environment for the programs that use it."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1200x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {
                "DISPLAY": f":{server.stdout.readline().strip()}",
                "HOME": str(folder),
                "PATH": os.environ["PATH"],
                "LANG": "C.UTF-8",
                "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
                "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # Or Firefox keeps its settings server.
                "NO_AT_BRIDGE": "1",
                "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
            }
        finally:
            server.terminate()


def chromium(program, environment):
    unboxed = ["--no-sandbox"] if os.geteuid() == 0 else []  # It refuses to run as root otherwise.
    options = {"goog:chromeOptions": {"args": CHROMIUM_FLAGS + unboxed}}
    return _driven_over_http(program, environment, options)


def webkit(program, environment):
    """WebKitGTK's small browser, which makes no requests of its own."""
    # With smooth scrolling, how far a key scrolls depends on when the next one lands.
    flags = ["--automation", "--enable-smooth-scrolling=false"]
    return _driven_over_http(program, environment, {"webkitgtk:browserOptions": {"args": flags}})


@contextmanager
def firefox(program, environment):
    """Debian has no driver for Firefox, whose own Marionette takes the same commands."""
    profile = Path(environment["HOME"])
    lines = (f'user_pref("{name}", {json.dumps(to)});' for name, to in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    with _running([program, "--marionette", "--no-remote", "--profile", profile], environment):
        note = profile / "MarionetteActivePort"
        port = int(eventually(lambda: note.exists() and note.read_text()))
        with (
            socket.create_connection(("127.0.0.1", port), PATIENCE) as connection,
            connection.makefile("rb") as replies,
        ):

            def receive():
                length = b"".join(iter(lambda: replies.read(1).strip(b":"), b""))
                return json.loads(replies.read(int(length)))

            def send(command, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
                connection.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive()
                if error:
                    raise DriverError(error["message"])
                return result.get("value")

            receive()  # A greeting.
            send("NewSession")
            yield send


ENGINES = {
    "chromium": (chromium, "chromedriver"),
    "firefox": (firefox, "firefox-esr"),
    "webkit": (webkit, "WebKitWebDriver"),
}
"""How each engine starts, and the program that it needs."""


@contextmanager
def _driven_over_http(program, environment, capabilities):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with (
        _running([program, f"--port={port}"], environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False) as web,
    ):

        def post(path, parameters):
            reply = web.post(path, json=parameters)
            if reply.is_error:
                raise DriverError(reply.json()["value"]["message"])
            return reply.json()["value"]

        eventually(lambda: _listening(port))
        opened = post("/session", {"capabilities": {"alwaysMatch": capabilities}})
        session = f"/session/{opened['sessionId']}"
        yield lambda command, **parameters: post(f"{session}/{COMMANDS[command]}", parameters)
        web.delete(session)


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(command, environment):
    """Run a program, and end it together with all that it started."""
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
