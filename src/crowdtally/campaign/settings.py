"""What `campaign.toml` can say. Defaults are those of Good et al. (2015), where they have one."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import chain, count
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from crowdtally import kinds
from crowdtally.adaptive.policy import Policy
from crowdtally.campaign.recruiting import Recruiting
from crowdtally.data.items import MAX_NOTE, StoredAnswer
from crowdtally.data.keywords import Keywords
from crowdtally.data.sections import Count, Name, Positive, Section, check_distinct
from crowdtally.task import Task

Money = Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=4)]
Share = Annotated[float, Field(ge=0, le=1)]


class QuizQuestion(Section):
    """A statement that is true or false."""

    text: str
    answer: bool
    explanation: str = ""


class Quiz(Section):
    """The qualification quiz. Without questions there is none."""

    pass_mark: Share = 0.8
    tries: Count | None = None
    questions: tuple[QuizQuestion, ...] = ()


class SurveyQuestion(Section):
    """A question about the worker. Without choices the answer is free text."""

    name: Name
    text: str
    choices: tuple[Name, ...] = ()
    multiple: bool = False


_USUAL_SURVEY = (
    SurveyQuestion(name="gender", text="What is your gender?", choices=("Woman", "Man", "Other")),
    SurveyQuestion(
        name="age",
        text="How old are you?",
        choices=("18 to 24", "25 to 34", "35 to 44", "45 to 54", "55 to 64", "65 or over"),
    ),
    SurveyQuestion(name="occupation", text="What is your occupation?"),
    SurveyQuestion(
        name="education",
        text="What is the highest level of education that you finished?",
        choices=("Primary school", "Secondary school", "Bachelor's", "Master's", "Doctorate"),
    ),
    SurveyQuestion(
        name="motives",
        text="Why are you taking part?",
        choices=("To earn money", "To help science", "To learn", "For enjoyment"),
        multiple=True,
    ),
)


class Survey(Section):
    """The survey that follows the quiz."""

    enabled: bool = True
    questions: tuple[SurveyQuestion, ...] = _USUAL_SURVEY

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_distinct((question.name for question in self.questions), "question name")
        return self


class Training(Section):
    """The items that every worker reads first."""

    items: Annotated[int, Field(ge=0, le=10**6, strict=True)] = 4


class Gold(Section):
    """Hidden gold, and the blocking of those who fail it."""

    share: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    item_share: Share = 0.1
    block_below: Share = 0.5
    block_after: Count = 3


class Newcomers(Section):
    """Bounds on joining, and on those who have yet to pass gold. Every template sets all three."""

    joins_per_hour: Count | None = None
    budget_share: Share | None = None
    item_share: Share | None = None

    @property
    def has_shares(self) -> bool:
        """Whether what newcomers hold is bounded at all."""
        return self.budget_share is not None or self.item_share is not None


class Work(Section):
    """How ordinary items are handed out."""

    policy: Literal["fixed", "adaptive", "pairs"] = "fixed"
    readings: Count = Policy.max_readings
    lease_minutes: Positive = 30
    show_others: bool = True
    order: Literal["random", "likeliest"] = Field(
        default="random",
        title="Order of the items",
        description="Likeliest first starts from your keywords, and then learns from each decision "
        "which studies are most likely to be included. Every item is still screened.",
    )
    require_person: Literal["never", "exclusions", "always"] = Field(
        default="never",
        title="Require a person",
        description="Where models are workers too. Such an item is not decided until a person has "
        "read it, however sure the models are.",
    )
    notes: bool = Field(
        default=False,
        title="Let readers add a note",
        description="A few words beside an answer, which only you can see.",
    )
    longest_note: ClassVar[int] = MAX_NOTE

    @property
    def lease_seconds(self) -> float:
        """How long an item is kept for a worker."""
        return 60 * self.lease_minutes


class Adaptive(Section):
    """When the adaptive policy buys another reading."""

    min_readings: Count = Policy.min_readings
    max_readings: Count | None = None
    error_cost: Positive | None = None
    miss_cost: Positive = Policy.miss_cost
    audit_share: Share = Policy.audit_share
    refit_seconds: Positive = 5


class Pay(Section):
    """What workers earn, and the most that they can earn between them."""

    currency: Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")] = "USD"
    reading: Money = Decimal(str(Policy.price))
    survey: Money = Decimal("0.06")
    budget: Money | None = None


class Group(Section):
    """A known kind of worker. `reading` is its price, if that differs from `pay.reading`.

    A group of `models` admits no people, and is free unless it has a price of its own.
    """

    reading: Money | None = None
    models: bool = False


class Storage(Section):
    """Where the campaign's records are kept. Empty means SQLite, in the campaign's folder."""

    url: str = ""


class Settings(Section):
    """The whole file. Beside these, it has the settings of one task."""

    title: Name
    description: str = ""
    quiz: Quiz = Quiz()
    survey: Survey = Survey()
    training: Training = Training()
    gold: Gold = Gold()
    newcomers: Newcomers = Newcomers()
    work: Work = Work()
    keywords: Keywords = Field(
        default=Keywords(),
        title="Keywords",
        description="In a campaign with questions, they are highlighted in each title and text.",
    )
    adaptive: Adaptive = Adaptive()
    pay: Pay = Pay()
    groups: dict[Name, Group] = Field(default_factory=dict)
    recruiting: Recruiting = Recruiting()
    database: Storage = Storage()
    _task: Task

    @model_validator(mode="wrap")
    @classmethod
    def _with_task(cls, table: Mapping[str, Any], validate: Callable[[Any], Self]) -> Self:
        of_tasks = kinds.task_settings()
        settings = validate({name: table[name] for name in table if name not in of_tasks})
        settings._task = kinds.task_from(table)
        if settings.likeliest_first and settings.task.screening() is None:
            raise ValueError(
                "to put the likeliest first, the first question needs two choices, of which one "
                "must not be missed (`positive`)"
            )
        if settings.work.require_person == "exclusions" and settings.task.screening() is None:
            raise ValueError(
                "to require a person on exclusions, the first question needs two choices, of which "
                "one must not be missed (`positive`)"
            )
        return settings

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.recruiting.group not in ("", *self.groups):
            raise ValueError(f"`recruiting.group` needs a [groups.{self.recruiting.group}] table")
        if self.recruiting.group in self.model_groups:
            raise ValueError("`recruiting.group` is for people, so it cannot be a group of models")
        if self.is_adaptive and self.adaptive.min_readings > self.max_readings:
            raise ValueError(
                f"`adaptive.min_readings` is above the most readings, {self.max_readings}"
            )
        return self

    @cached_property  # A private attribute is slow to reach, and each request needs it often.
    def task(self) -> Task:
        """What workers are asked."""
        return self._task

    @property
    def is_adaptive(self) -> bool:
        """Whether the model decides how many readings an item gets."""
        return self.work.policy == "adaptive"

    @property
    def grows(self) -> bool:
        """Whether refits add items of their own."""
        return self.is_adaptive and self.task.makes_items

    @property
    def in_pairs(self) -> bool:
        """Whether two people read each item, and the organiser settles their conflicts."""
        return self.work.policy == "pairs"

    @property
    def readers_decide(self) -> bool:
        """Whether answers stand as readers gave them: in pairs, or with nobody else to weigh."""
        return self.in_pairs or self.max_readings == 1

    @property
    def likeliest_first(self) -> bool:
        """Whether items are begun in the order that the task's ranker gives them."""
        return self.work.order == "likeliest"

    @property
    def follows_fits(self) -> bool:
        """Whether the last refit has a say in which items are handed out."""
        return self.is_adaptive or self.likeliest_first

    @property
    def shows_others(self) -> bool:
        """Whether workers see each other's answers. Pairs are always blind."""
        return self.work.show_others and not self.in_pairs

    @property
    def max_readings(self) -> int:
        """The most readings that an ordinary item can get from people."""
        if self.in_pairs:
            return 2
        return (self.is_adaptive and self.adaptive.max_readings) or self.work.readings

    @property
    def adaptive_limit(self) -> int | None:
        """`max_readings`, if an item can get more than its quota."""
        return self.max_readings if self.is_adaptive else None

    @property
    def miss_cost(self) -> float:
        """How many false alarms are as bad as one miss, to the policy and so to the consensus."""
        return self.adaptive.miss_cost if self.is_adaptive else 1.0

    @property
    def has_survey(self) -> bool:
        """Whether workers are asked about themselves."""
        return self.survey.enabled and bool(self.survey.questions)

    @property
    def quiz_tries(self) -> int:
        """How often a worker may take the quiz. Prolific asks for two tries."""
        return self.quiz.tries or (2 if self.recruiting.service == "prolific" else 1)

    @property
    def group_names(self) -> list[str]:
        """The groups that a person can join. The empty name stands for no group."""
        return sorted({self.recruiting.group, *self.groups} - self.model_groups)

    @property
    def model_group(self) -> str:
        """The group that a model joins unless it is invited to another, and that needs no table."""
        names = chain(["model"], (f"model-{number}" for number in count(2)))
        return next(name for name in names if name not in self.groups or self.groups[name].models)

    @property
    def model_groups(self) -> frozenset[str]:
        """The groups that a model can join."""
        marked = (name for name, group in self.groups.items() if group.models)
        return frozenset((self.model_group, *marked))

    @property
    def usual_price(self) -> Decimal:
        """What a worker who has no invitation earns for a reading."""
        return self.price(self.recruiting.group)

    def price(self, group: str) -> Decimal:
        """What a reading by a member of this group takes from the budget."""
        own = self.groups[group].reading if group in self.groups else None
        usual = Decimal(0) if group in self.model_groups else self.pay.reading
        return usual if own is None else own

    def excludes(self, answer: StoredAnswer) -> bool:
        """Whether this is a screening, and the answer keeps its item out."""
        screening = self.task.screening()
        return screening is not None and self.task.headline(answer) == screening.exclude
