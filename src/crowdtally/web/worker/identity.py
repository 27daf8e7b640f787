"""Which worker a browser belongs to. It holds one at a time, in a cookie that its tabs share."""

from typing import Any

from starlette.responses import Response

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.work.steps import Worker
from crowdtally.errors import Refusal
from crowdtally.web.visit import Visit


def known_worker(visit: Visit) -> Worker | None:
    """The worker who is signed in, if there is one."""
    token = visit.cookie("worker")
    try:
        return joining.worker_for(visit.campaign, token) if token else None
    except Refusal:
        return None


def caller(visit: Visit) -> tuple[Campaign, Worker]:
    """The worker who is signed in. A form from another worker's page is refused."""
    worker = known_worker(visit)
    if worker is None:
        raise Refusal(
            "unknown_token",
            "This browser does not know who you are.",
            "Open your resume link to carry on. "
            "If you have lost it, ask the organiser for a new one.",
        )
    if visit.field("worker-csrf") not in ("", _form_token(visit, worker)):
        raise Refusal(
            "unknown_token",
            "Somebody else has signed in on this browser since you opened this page.",
            "Open your resume link to carry on as yourself.",
        )
    return visit.campaign, worker


def page_for(visit: Visit, worker: Worker, template: str, **context: Any) -> Response:
    """One of a worker's own pages, whose forms nobody else can send."""
    token = _form_token(visit, worker)
    return visit.page(f"worker/{template}.html", worker=worker, worker_token=token, **context)


def _form_token(visit: Visit, worker: Worker) -> str:
    return visit.digest("worker", worker.id, worker.name)
