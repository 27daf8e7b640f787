"""Running the application on a port, in one process or several."""

import gc
import socket
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from crowdtally import notices
from crowdtally.campaign.fitting.process import expect_fitter, watching_fitter
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import passwords, roster
from crowdtally.campaign.setup.starting import open_or_start
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.signals import unwinding
from crowdtally.web.app import create_app
from crowdtally.web.deadlines import KEEP_ALIVE, DeadlineProtocol
from crowdtally.web.monitoring import sharing_metrics
from crowdtally.web.organiser import sign_in


class Links(NamedTuple):
    """Where a running campaign is. With `first_visit`, the organiser's link sets a password."""

    workers: str
    organiser: str
    first_visit: bool
    local_only: bool
    is_set_up: bool = True
    models: str = ""


def serve(
    folder: StrPath,
    announce: Callable[[Links], None],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    processes: int = 1,
    reset_password: bool = False,
    fitter: bool = True,
) -> None:
    """Serve a campaign until Ctrl-C. `announce` is called once its links can be opened.

    In a new or empty folder, the organiser starts a campaign in the browser. Without a `fitter`
    of its own, the model is left to `crowdtally fit`.

    Raises:
        InputError: The folder has files but no usable campaign, or the port cannot be opened.
    """
    with unwinding(), open_or_start(folder) as campaign:
        listener = _listen(host, port)
        public = campaign.settings.recruiting.public_url.rstrip("/")
        address = public or _address(listener)
        first_visit = reset_password or not passwords.has_password(campaign)
        entrance = sign_in.new_set_up_path(campaign) if first_visit else "/organiser"
        for_workers = campaign.settings.recruiting.link(address)
        for_models = campaign.settings.recruiting.models_link(
            address, roster.models_token(campaign)
        )
        is_set_up = campaign.is_set_up
        local_only = not public and listener.getsockname()[0].startswith(("127.", "::1"))
        for notice in Overview(campaign).notices if campaign.is_set_up else ():
            notices.warn(notice)
        expect_fitter(campaign)
        config = configure(partial(_start, folder), processes)
        name = f"{socket.gethostname()}, port {listener.getsockname()[1]}"
        with (
            listener,
            suppress(KeyboardInterrupt),
            watching_fitter(campaign, name) if fitter else nullcontext(),
            sharing_metrics(processes),
        ):
            organiser = address + entrance
            announce(Links(for_workers, organiser, first_visit, local_only, is_set_up, for_models))
            if processes == 1:
                uvicorn.Server(config).run([listener])
            else:
                Multiprocess(config, [listener]).run()


def configure(make_app: Callable[[], ASGIApp], processes: int = 1) -> uvicorn.Config:
    """Uvicorn's settings. Each process makes its own application."""
    return uvicorn.Config(
        make_app,
        factory=True,
        http=DeadlineProtocol,
        lifespan="on",
        workers=processes,
        log_level="warning",
        access_log=False,  # Addresses hold workers' ids and secret links.
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE,
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=120,  # On a busy machine, a process is slow to start.
    )


def _start(folder: StrPath) -> ASGIApp:
    app = create_app(folder, fits=False)
    gc.freeze()  # The libraries' objects never die, so requests need not pay to look them over.
    gc.set_threshold(20_000)  # Nearly all of a request's own are gone by then.
    return app


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port} ({reason}).",
            "Stop the program that is there, or choose another --port or --host.",
        ) from error
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
