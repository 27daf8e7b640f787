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
    """The worker who is signed in. A form that is another's, or is out of date, is refused."""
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
    step, _, asked = visit.field("asked").partition(" ")
    if asked and asked != _asked(visit, step):
        raise Refusal(
            "invalid",
            "The organiser changed the questions while this page was open, so nothing was stored.",
            "Open the page again to answer the new ones. This does not count against you.",
        )
    return visit.campaign, worker


def page_for(visit: Visit, worker: Worker, template: str, **context: Any) -> Response:
    """One of a worker's own pages, whose forms nobody else can send."""
    token = _form_token(visit, worker)
    asked = f"{template} {_asked(visit, template)}"
    page = f"worker/{template}.html"
    return visit.page(page, worker=worker, worker_token=token, asked=asked, **context)


def _asked(visit: Visit, step: str) -> str:
    """A name for what a step's form asks, and in which order, since it sends answers by number."""
    settings = visit.campaign.settings
    if step == "quiz":
        return visit.digest(*(statement.text for statement in settings.quiz.questions))
    if step == "survey":
        return visit.digest(*(question.name for question in settings.survey.questions))
    if step == "reading":
        lists = (value for value in vars(settings.task).values() if isinstance(value, tuple))
        return visit.digest(*(e.name for entries in lists for e in entries if hasattr(e, "name")))
    return ""


def _form_token(visit: Visit, worker: Worker) -> str:
    return visit.digest("worker", worker.id, worker.name)
