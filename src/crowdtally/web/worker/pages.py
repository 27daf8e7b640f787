"""The worker's path. `/work` always shows the step that is due, so any visit resumes it."""

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from crowdtally.campaign.people import joining, team
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Feedback, QuizStep, ReadingStep, SurveyStep, Worker
from crowdtally.errors import Refusal
from crowdtally.web.visit import AnyVisit, Visit
from crowdtally.web.worker import arrival
from crowdtally.web.worker.identity import caller, page_for

router = APIRouter()
router.include_router(arrival.router)


@router.get("/start")
def start(visit: AnyVisit) -> Response:
    _, worker = caller(visit)
    return page_for(visit, worker, "start")


@router.get("/instructions")
def instructions(visit: AnyVisit) -> Response:
    return visit.page("worker/instructions.html")


@router.get("/account")
def account(visit: AnyVisit) -> Response:
    campaign, worker = caller(visit)
    return page_for(visit, worker, "account", progress=path.progress_of(campaign, worker))


@router.get("/work")
def work(visit: AnyVisit) -> Response:
    campaign, worker = caller(visit)
    feedback = readings.pending_feedback(campaign, worker)
    return _feedback_page(visit, worker, feedback) or _step_page(visit, worker)


@router.get("/work/next")
def leave_feedback(visit: AnyVisit) -> Response:
    _, worker = caller(visit)
    return _step_page(visit, worker)


def _feedback_page(visit: Visit, worker: Worker, feedback: Feedback | None) -> Response | None:
    """The page that follows a reading, if there is anything to show on it."""
    if feedback and (feedback.score is not None or visit.campaign.settings.shows_others):
        return page_for(visit, worker, "feedback", feedback=feedback)
    return None


def _step_page(visit: Visit, worker: Worker) -> Response:
    step = path.next_step(visit.campaign, worker)
    if isinstance(step, ReadingStep):
        # A draft is named after the text, so it outlives a lease that lapses and is renewed.
        shown = (step.title, step.text, step.has_image and step.lease, *step.payload.items())
        draft = visit.digest(worker.id, *shown)
        together = team.progress(visit.campaign) if visit.campaign.settings.in_pairs else None
        return page_for(visit, worker, "reading", step=step, draft=draft, together=together)
    if isinstance(step, SurveyStep):
        return page_for(visit, worker, "survey", step=step, longest=path.MAX_SURVEY_TEXT)
    return page_for(visit, worker, step.stage, step=step, name=worker.name, group=worker.group)


@router.post("/work/quiz")
def answer_quiz(visit: AnyVisit) -> Response:
    campaign, worker = caller(visit)
    step = path.next_step(campaign, worker)
    if not isinstance(step, QuizStep) or visit.field("tries") != str(step.tries_left):
        return visit.redirect("/work")  # A form that is sent again must not cost a second try.
    given = [visit.field(f"statement-{number}") for number in range(len(step.statements))]
    if not set(given) <= {"true", "false"}:
        raise Refusal("invalid", "A statement has no answer.", "Go back, and answer them all.")
    result = path.answer_quiz(campaign, worker, [answer == "true" for answer in given])
    if result.passed:
        return page_for(visit, worker, "passed", result=result)
    return visit.redirect("/work")


@router.post("/work/survey")
def answer_survey(visit: AnyVisit) -> Response:
    answers = {}
    for number, question in enumerate(visit.campaign.settings.survey.questions):
        given = [text for value in visit.form.getlist(f"answer-{number}") if (text := str(value))]
        answers[question.name] = given if question.multiple else given[:1]
    path.answer_survey(*caller(visit), answers)
    return visit.redirect("/work")


@router.post("/work/readings/{lease}")
def submit(visit: AnyVisit, lease: int) -> Response:
    campaign, worker = caller(visit)
    feedback = readings.submit(campaign, worker, lease, visit.answer(), visit.remark())
    return _feedback_page(visit, worker, feedback) or visit.redirect("/work/next")


@router.get("/work/readings/{lease}/image")
def image(visit: AnyVisit, lease: int, number: int = 0) -> Response:
    return FileResponse(readings.lease_image(*caller(visit), lease, number))


@router.post("/work/stop")
def stop_sitting(visit: AnyVisit) -> Response:
    joining.stop_sitting(*caller(visit))
    return visit.redirect("/work/next")


@router.post("/work/more")
def start_sitting(visit: AnyVisit) -> Response:
    joining.start_sitting(*caller(visit))
    return visit.redirect("/work")
