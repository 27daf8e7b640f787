"""A real server on loopback, for the crash tests and the load benchmark."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx


@contextmanager
def server(folder, processes=1, *options, program=(sys.executable, "-m", "crowdtally")):
    """Run `crowdtally serve`. Yields its process, which leads a group, and the API's address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["serve", str(folder), "--port", str(port), "--processes", str(processes)]
    process = subprocess.Popen(
        [*program, *command, *options],
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    address = f"http://127.0.0.1:{port}/api/v1"
    try:
        while not _answers(address):
            assert process.poll() is None, "the server stopped"
            time.sleep(0.1)
        yield process, address
    finally:
        kill(process)


def kill(process):
    """`kill -9` a server and the processes that it started."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(address):
    try:
        return httpx.get(f"{address}/campaign", timeout=120, trust_env=False).is_success
    except httpx.ConnectError:
        return False
