"""The worker's path. `/work` always shows the step that is due, so any visit resumes it."""

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Feedback, QuizStep, ReadingStep, Worker
from crowdtally.errors import Refusal
from crowdtally.web.visit import AnyVisit, Visit

router = APIRouter()


def _known_worker(visit: Visit) -> Worker | None:
    token = visit.cookie("worker")
    try:
        return joining.worker_for(visit.campaign, token) if token else None
    except Refusal:
        return None


def _signed_in(visit: Visit) -> Worker:
    if worker := _known_worker(visit):
        return worker
    raise Refusal(
        "unknown_token",
        "This browser does not know who you are.",
        "Open your resume link to carry on. If you have lost it, ask the organiser for a new one.",
    )


def _resume_link(visit: Visit) -> str:
    return f"{visit.address}/resume/{visit.cookie('worker')}"


@router.get("/")
def welcome(visit: AnyVisit) -> Response:
    """Nothing is bound to an id until its worker agrees, so a link preview cannot use it up."""
    campaign, link = visit.campaign, visit.request.query_params
    name, invitation = joining.link_id(campaign, link), link.get("invitation")
    worker = _known_worker(visit)
    if worker and name == worker.name:
        joining.start_sitting(campaign, worker, link)
        return visit.redirect("/work")
    if worker and not name and not _invites_elsewhere(visit, invitation, worker):
        return visit.redirect("/work")
    return visit.page(
        "worker/consent.html",
        consent=campaign.consent,
        action=f"/join?{link}",
        name=name,
        group=joining.group_for(campaign, invitation),
    )


def _invites_elsewhere(visit: Visit, invitation: str | None, worker: Worker) -> bool:
    """Whether this is a live invitation to a group that the worker is not in."""
    try:
        return bool(invitation) and joining.group_for(visit.campaign, invitation) != worker.group
    except Refusal:
        return False


@router.post("/join")
def join(visit: AnyVisit) -> Response:
    _require_agreement(visit)
    link = visit.request.query_params
    known = _known_worker(visit)
    if known and known.name == joining.link_id(visit.campaign, link):
        return visit.redirect("/work")
    worker, token = joining.join(visit.campaign, link, link.get("invitation"))
    path.consent(visit.campaign, worker)
    visit.set_cookie("worker", token)
    return visit.redirect("/start")


@router.post("/work/consent")
def consent(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    _require_agreement(visit)
    path.consent(visit.campaign, worker)
    return visit.redirect("/start")


def _require_agreement(visit: Visit) -> None:
    if not visit.field("agree"):
        raise Refusal("invalid", "You have not agreed to take part.", "Go back, and tick the box.")


@router.get("/resume/{token}")
def resume(visit: AnyVisit, token: str) -> Response:
    joining.worker_for(visit.campaign, token)
    visit.set_cookie("worker", token)
    return visit.redirect("/work")


@router.get("/start")
def start(visit: AnyVisit) -> Response:
    _signed_in(visit)
    instructions = visit.campaign.instructions
    return visit.page("worker/start.html", instructions=instructions, link=_resume_link(visit))


@router.get("/instructions")
def instructions(visit: AnyVisit) -> Response:
    campaign = visit.campaign
    return visit.page(
        "worker/instructions.html", instructions=campaign.instructions, consent=campaign.consent
    )


@router.get("/account")
def account(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    return visit.page("worker/account.html", worker=worker, link=_resume_link(visit))


@router.post("/account/leave")
def sign_out(visit: AnyVisit) -> Response:
    visit.set_cookie("worker", None)
    return visit.redirect("/instructions", "You are signed out. Your resume link brings you back.")


@router.get("/work")
def work(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    feedback = readings.pending_feedback(visit.campaign, worker)
    if feedback and _has_news(visit, feedback):
        return visit.page("worker/feedback.html", feedback=feedback)
    return _step_page(visit, worker)


def _has_news(visit: Visit, feedback: Feedback) -> bool:
    return feedback.score is not None or visit.campaign.settings.work.show_others


@router.get("/work/next")
def leave_feedback(visit: AnyVisit) -> Response:
    return _step_page(visit, _signed_in(visit))


def _step_page(visit: Visit, worker: Worker) -> Response:
    campaign = visit.campaign
    step = path.next_step(campaign, worker)
    if isinstance(step, ReadingStep):
        # A draft is named after the text, so it outlives a lease that lapses and is renewed.
        shown = (step.title, step.text, step.has_image and step.lease, *step.payload.items())
        draft = visit.digest(worker.id, *shown)
        return visit.page("worker/reading.html", step=step, draft=draft)
    return visit.page(
        f"worker/{step.stage}.html",
        step=step,
        link=_resume_link(visit),
        consent=campaign.consent,
        action="/work/consent",
        name=worker.name,
        group=worker.group,
    )


@router.post("/work/quiz")
def answer_quiz(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    step = path.next_step(visit.campaign, worker)
    if not isinstance(step, QuizStep) or visit.field("tries") != str(step.tries_left):
        return visit.redirect("/work")  # A form that is sent again must not cost a second try.
    given = [visit.field(f"statement-{number}") for number in range(len(step.statements))]
    if not set(given) <= {"true", "false"}:
        raise Refusal("invalid", "A statement has no answer.", "Go back, and answer them all.")
    result = path.answer_quiz(visit.campaign, worker, [answer == "true" for answer in given])
    if result.passed:
        return visit.page("worker/passed.html", result=result)
    return visit.redirect("/work")


@router.post("/work/survey")
def answer_survey(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    answers: dict[str, str | list[str] | None] = {}
    for number, question in enumerate(visit.campaign.settings.survey.questions):
        given = [text for value in visit.form.getlist(f"answer-{number}") if (text := str(value))]
        answers[question.name] = (given if question.multiple else given[0]) if given else None
    path.answer_survey(visit.campaign, worker, answers)
    return visit.redirect("/work")


@router.post("/work/readings/{lease}")
def submit(visit: AnyVisit, lease: int) -> Response:
    worker = _signed_in(visit)
    feedback = readings.submit(visit.campaign, worker, lease, visit.answer())
    if _has_news(visit, feedback):
        return visit.page("worker/feedback.html", feedback=feedback)
    return visit.redirect("/work/next")


@router.get("/work/readings/{lease}/image")
def image(visit: AnyVisit, lease: int) -> Response:
    worker = _signed_in(visit)
    return FileResponse(readings.lease_image(visit.campaign, worker, lease))


@router.post("/work/stop")
def stop_sitting(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    joining.stop_sitting(visit.campaign, worker)
    return visit.redirect("/work/next")


@router.post("/work/more")
def start_sitting(visit: AnyVisit) -> Response:
    worker = _signed_in(visit)
    joining.start_sitting(visit.campaign, worker)
    return visit.redirect("/work")
