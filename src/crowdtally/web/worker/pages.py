"""The worker's path. `/work` always shows the step that is due, so any visit resumes it."""

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.folder import Campaign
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


def _caller(visit: Visit) -> tuple[Campaign, Worker]:
    if worker := _known_worker(visit):
        return visit.campaign, worker
    raise Refusal(
        "unknown_token",
        "This browser does not know who you are.",
        "Open your resume link to carry on. If you have lost it, ask the organiser for a new one.",
    )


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
    group = joining.group_for(campaign, invitation)
    return visit.page("worker/consent.html", name=name, group=group)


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
    campaign, worker = _caller(visit)
    _require_agreement(visit)
    path.consent(campaign, worker)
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
    _caller(visit)
    return visit.page("worker/start.html")


@router.get("/instructions")
def instructions(visit: AnyVisit) -> Response:
    return visit.page("worker/instructions.html")


@router.get("/account")
def account(visit: AnyVisit) -> Response:
    return visit.page("worker/account.html", worker=_caller(visit)[1])


@router.post("/account/leave")
def sign_out(visit: AnyVisit) -> Response:
    visit.set_cookie("worker", None)
    return visit.redirect("/instructions", "You are signed out. Your resume link brings you back.")


@router.get("/work")
def work(visit: AnyVisit) -> Response:
    campaign, worker = _caller(visit)
    feedback = readings.pending_feedback(campaign, worker)
    return _feedback_page(visit, feedback) or _step_page(visit, campaign, worker)


@router.get("/work/next")
def leave_feedback(visit: AnyVisit) -> Response:
    return _step_page(visit, *_caller(visit))


def _feedback_page(visit: Visit, feedback: Feedback | None) -> Response | None:
    """The page that follows a reading, if there is anything to show on it."""
    if feedback and (feedback.score is not None or visit.campaign.settings.work.show_others):
        return visit.page("worker/feedback.html", feedback=feedback)
    return None


def _step_page(visit: Visit, campaign: Campaign, worker: Worker) -> Response:
    step = path.next_step(campaign, worker)
    if isinstance(step, ReadingStep):
        # A draft is named after the text, so it outlives a lease that lapses and is renewed.
        shown = (step.title, step.text, step.has_image and step.lease, *step.payload.items())
        return visit.page("worker/reading.html", step=step, draft=visit.digest(worker.id, *shown))
    return visit.page(f"worker/{step.stage}.html", step=step, name=worker.name, group=worker.group)


@router.post("/work/quiz")
def answer_quiz(visit: AnyVisit) -> Response:
    campaign, worker = _caller(visit)
    step = path.next_step(campaign, worker)
    if not isinstance(step, QuizStep) or visit.field("tries") != str(step.tries_left):
        return visit.redirect("/work")  # A form that is sent again must not cost a second try.
    given = [visit.field(f"statement-{number}") for number in range(len(step.statements))]
    if not set(given) <= {"true", "false"}:
        raise Refusal("invalid", "A statement has no answer.", "Go back, and answer them all.")
    result = path.answer_quiz(campaign, worker, [answer == "true" for answer in given])
    if result.passed:
        return visit.page("worker/passed.html", result=result)
    return visit.redirect("/work")


@router.post("/work/survey")
def answer_survey(visit: AnyVisit) -> Response:
    answers = {}
    for number, question in enumerate(visit.campaign.settings.survey.questions):
        given = [text for value in visit.form.getlist(f"answer-{number}") if (text := str(value))]
        answers[question.name] = given if question.multiple else given[:1]
    path.answer_survey(*_caller(visit), answers)
    return visit.redirect("/work")


@router.post("/work/readings/{lease}")
def submit(visit: AnyVisit, lease: int) -> Response:
    feedback = readings.submit(*_caller(visit), lease, visit.answer())
    return _feedback_page(visit, feedback) or visit.redirect("/work/next")


@router.get("/work/readings/{lease}/image")
def image(visit: AnyVisit, lease: int) -> Response:
    return FileResponse(readings.lease_image(*_caller(visit), lease))


@router.post("/work/stop")
def stop_sitting(visit: AnyVisit) -> Response:
    joining.stop_sitting(*_caller(visit))
    return visit.redirect("/work/next")


@router.post("/work/more")
def start_sitting(visit: AnyVisit) -> Response:
    joining.start_sitting(*_caller(visit))
    return visit.redirect("/work")
