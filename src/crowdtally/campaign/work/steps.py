"""What a worker is shown, and what they send back. The pages and the JSON API share these.

No step holds an item's id or role, gold, the quiz key or others' answers. Those come only in
the `Feedback` and `QuizResult` that follow a stored answer.
"""

from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from crowdtally.campaign.recruiting import Outcome
from crowdtally.campaign.settings import SurveyQuestion
from crowdtally.data.items import Role
from crowdtally.store.workers import Blocker

Ending = Literal["sitting_over", "stopped", "no_work", "budget", "full", "quiz", "blocked"]


class Worker(NamedTuple):
    """A worker. `id` is the database's number for them, and `name` is the id that people see."""

    id: int
    name: str
    group: str


class Message(BaseModel):
    """A value that can travel as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Model(Message):
    """What a model says of itself when it joins. A tagger's `prompt` is empty."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    prompt: Annotated[str, Field(max_length=100_000)] = ""


_Tokens = Annotated[int, Field(ge=0, le=10**9, strict=True)]


class Usage(Message):
    """What a model has spent on one item, over all its tries, with the cost if it knows that."""

    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0
    cost: Annotated[Decimal, Field(ge=0, le=1000)] | None = None


class Citation(Message):
    """Who wrote an item, and where it appeared. What is not known is empty."""

    authors: str = ""
    journal: str = ""
    year: str = ""
    doi: str = ""


class ItemView(Message):
    """An item as it is shown. `payload` is what its task lets workers see of that."""

    title: str
    text: str
    passages: list[tuple[int, int, str]]
    has_image: bool
    payload: dict[str, Any]
    citation: Citation | None = None


class Progress(Message):
    """How far a worker has come. A sitting may be limited in readings, in seconds, or in both.

    The last four are a model's totals, and are None for a person.
    """

    readings: int
    earned: Decimal
    currency: str
    sitting_readings: int
    sitting_length: int | None
    sitting_seconds_left: float | None
    quiz_score: float | None
    skipped: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Decimal | None = None


class _Step(Message):
    progress: Progress


class ConsentStep(_Step):
    """Read the description, the consent form and the instructions, and agree."""

    stage: Literal["consent"] = "consent"


class QuizStep(_Step):
    """Say whether each statement is true. `last_score` is that of a failed try."""

    stage: Literal["quiz"] = "quiz"
    statements: list[str]
    pass_mark: float
    tries_left: int
    last_score: float | None


class SurveyStep(_Step):
    """Answer any of these questions, or none."""

    stage: Literal["survey"] = "survey"
    questions: tuple[SurveyQuestion, ...]
    reward: Decimal


class ReadingStep(_Step, ItemView):
    """Read one item. `training` is its place among the training items and their number."""

    stage: Literal["reading"] = "reading"
    lease: int
    seconds_left: float
    training: tuple[int, int] | None
    reward: Decimal


class WaitStep(_Step):
    """Ask again shortly, when a pause, a refit or the start of other newcomers may be over.

    With `models`, a cheaper model is reading the items first. Only a model waits for `training` or
    `holding`: it must first answer a lease that it holds.
    """

    stage: Literal["wait"] = "wait"
    reason: Literal["paused", "refit", "newcomers", "models", "training", "holding"]
    retry_seconds: float


class EndStep(_Step):
    """The sitting is over. `outcome` is for the recruiter, and `reason` for the worker."""

    stage: Literal["end"] = "end"
    outcome: Outcome
    reason: Ending
    blocked_by: Blocker | None
    code: str
    redirect: str


Step = ConsentStep | QuizStep | SurveyStep | ReadingStep | WaitStep | EndStep


class QuizReview(Message):
    """One statement of a quiz that has been passed."""

    text: str
    given: bool
    answer: bool
    explanation: str


class QuizResult(Message):
    """How a try went. `review` holds the key, so it is empty unless the worker passed."""

    score: float
    passed: bool
    tries_left: int
    review: list[QuizReview]


class Feedback(ItemView, extra="allow"):
    """What follows a stored reading.

    Training and gold items have a `score`, and the further fields of the task's grade. Regular
    items have the task's tally of the `others` who read them, as `other_` and its answer field.
    After a failed gold item, `chances_left` more failures in a row will block the worker.
    `reason` and `note` are the worker's own.
    """

    lease: int
    role: Role = Field(serialization_alias="kind")
    answer: dict[str, Any]
    reason: str
    note: str
    reward: Decimal
    blocked: bool
    chances_left: int | None
    score: float | None
    others: int
