"""`/healthz` for a load balancer, and `/metrics` for Prometheus."""

import hmac
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException, Request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.vitals import has_fitter, vitals
from crowdtally.store.database import StorageError
from crowdtally.web.visit import campaign_of

TOKEN_VARIABLE = "CROWDTALLY_METRICS_TOKEN"
PATHS = ("/healthz", "/metrics")
_SHARED_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_REQUESTS = Histogram(
    "crowdtally_request_seconds",
    "The time from a request's headers to its reply's.",
    ["route", "status"],
    registry=None,
)

router = APIRouter()


@router.get("/healthz")
@router.head("/healthz")
def health(request: Request) -> Response:
    """A server can work without a fitter, so only the database decides."""
    try:
        is_fitting = has_fitter(campaign_of(request))
    except StorageError as error:
        logging.getLogger(__name__).error("%s", error)
        return JSONResponse({"status": "unavailable"}, 503)
    return JSONResponse({"status": "ok", "fitter": "running" if is_fitting else "stopped"})


@router.get("/metrics")
def metrics(request: Request) -> Response:
    if not (token := _token()):
        raise HTTPException(404)
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    is_right = hmac.compare_digest(given.strip().encode("latin-1"), os.fsencode(token))
    if scheme.lower() != "bearer" or not is_right:
        refusal = "Send the metrics' token as `Authorization: Bearer TOKEN`.\n"
        return PlainTextResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    registry.register(_Vitals(campaign_of(request)))
    if _SHARED_VARIABLE in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def timed(app: ASGIApp) -> ASGIApp:
    """Time an application's requests, if anybody can ask for the metrics."""

    async def timing(scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def note(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")  # A path may hold a secret.
                _REQUESTS.labels(route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await app(scope, receive, note)

    return timing if _token() else app


@contextmanager
def sharing_metrics(processes: int) -> Iterator[None]:
    """Have the server processes that the block starts count their requests together."""
    if processes == 1 or not _token() or _SHARED_VARIABLE in os.environ:
        yield
        return
    with TemporaryDirectory(prefix="crowdtally-metrics-") as os.environ[_SHARED_VARIABLE]:
        try:
            yield
        finally:
            del os.environ[_SHARED_VARIABLE]


class _Vitals(Collector):
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign

    def collect(self) -> Iterator[Metric]:
        for name, kind, meaning, value in vitals(self._campaign):
            family = CounterMetricFamily if kind == "counter" else GaugeMetricFamily
            if not isinstance(value, dict):
                yield family(f"crowdtally_{name}", meaning, value)
                continue
            by_stage = family(f"crowdtally_{name}", meaning, labels=["stage"])
            for stage, count in value.items():
                by_stage.add_metric([stage], count)
            yield by_stage


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()
