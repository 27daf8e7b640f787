"""What a worker is shown, and what they send back. The pages and the JSON API share these.

No step holds an item's id or kind, gold, the quiz key or others' answers. Those come only in
the `Feedback` and `QuizResult` that follow a stored answer.
"""

from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from crowdtally.campaign.settings import Outcome, Question, SurveyQuestion
from crowdtally.errors import CrowdtallyError

MAX_SPANS = 5000

Kind = Literal["training", "gold", "regular"]
Ending = Literal["sitting_over", "stopped", "no_work", "budget", "quiz", "blocked"]
RefusalCode = Literal[
    "unknown_token",
    "not_invited",
    "id_taken",
    "not_found",
    "wrong_stage",
    "already_answered",
    "lease_expired",
    "invalid",
]


class Refusal(CrowdtallyError):
    """A request that the protocol does not allow. `code` says why, for a program."""

    def __init__(self, code: RefusalCode, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.code = code


class Worker(NamedTuple):
    """A worker. `id` is the database's number for them, and `name` is the id that people see."""

    id: int
    name: str
    group: str


class Record(BaseModel):
    """A value that can travel as JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Mark(Record):
    """A span, in code points. The label may be left out where the campaign has only one."""

    start: StrictInt
    end: StrictInt
    label: str = ""


class SharedMark(Mark):
    """A span, and how many workers marked it."""

    count: int


class Answer(Record):
    """A reading's content: `spans` (empty for nothing to mark), or `answers` by question."""

    spans: Annotated[list[Mark], Field(max_length=MAX_SPANS)] | None = None
    answers: dict[str, str] | None = None


class Progress(Record):
    """How far a worker has come. `sitting_length` is in readings, if it is set that way."""

    readings: int
    earned: Decimal
    currency: str
    sitting_readings: int
    sitting_length: int | None


class _Step(Record):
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


class ReadingStep(_Step):
    """Read one item. `training` is its place among the training items and their number."""

    stage: Literal["reading"] = "reading"
    lease: int
    seconds_left: float
    training: tuple[int, int] | None
    title: str
    text: str
    passages: list[tuple[int, int, str]]
    has_image: bool
    labels: tuple[str, ...]
    questions: tuple[Question, ...]
    reward: Decimal


class WaitStep(_Step):
    """Ask again shortly: the campaign is paused, or the model is weighing the last readings."""

    stage: Literal["wait"] = "wait"
    reason: Literal["paused", "refit"]
    retry_seconds: float


class EndStep(_Step):
    """The sitting is over. `outcome` is for the recruiter, and `reason` for the worker."""

    stage: Literal["end"] = "end"
    outcome: Outcome
    reason: Ending
    code: str
    redirect: str


Step = ConsentStep | QuizStep | SurveyStep | ReadingStep | WaitStep | EndStep


class QuizReview(Record):
    """One statement of a quiz that has been passed."""

    text: str
    given: bool
    answer: bool
    explanation: str


class QuizResult(Record):
    """How a try went. `review` holds the key, so it is empty unless the worker passed."""

    score: float
    passed: bool
    tries_left: int
    review: list[QuizReview]


class Feedback(Record):
    """What follows a stored reading.

    Training and gold items have a `score`, with `right`, `missed` and `wrong` for spans or
    `gold_answers` for questions. Regular items have what the `others` who read them said.
    """

    lease: int
    kind: Kind
    title: str
    text: str
    passages: list[tuple[int, int, str]]
    has_image: bool
    answer: Answer
    reward: Decimal
    blocked: bool
    score: float | None = None
    right: list[Mark] = Field(default_factory=list)
    missed: list[Mark] = Field(default_factory=list)
    wrong: list[Mark] = Field(default_factory=list)
    gold_answers: dict[str, str] = Field(default_factory=dict)
    others: int = 0
    other_spans: list[SharedMark] = Field(default_factory=list)
    other_answers: dict[str, dict[str, int]] = Field(default_factory=dict)
