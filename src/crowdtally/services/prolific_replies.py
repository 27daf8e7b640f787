"""What Prolific's replies hold. It counts money in cents; here that is always decimal currency."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, Field

ID = r"^[A-Za-z0-9_-]{1,100}$"

_Id = Annotated[str, Field(pattern=ID)]
_Money = Annotated[Decimal, AfterValidator(lambda cents: round(cents) / Decimal(100))]
_Status = Annotated[str, AfterValidator(lambda status: status.upper().replace("_", " "))]
_Time = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]


class _CompletionCode(BaseModel):
    code: str | None = None
    code_type: str | None = None


class ListedStudy(BaseModel):
    """A study in the account's list, which is not promised to give its link."""

    id: _Id
    status: _Status | None = None

    @property
    def is_draft(self) -> bool:
        """Whether it has yet to be published."""
        return self.status == "UNPUBLISHED"


class Study(ListedStudy):
    """A study. `reward` is for each approved submission."""

    name: str
    reward: _Money
    external_study_url: str | None = None
    completion_codes: list[_CompletionCode] | None = None
    currency_code: str | None = None
    presentment_currency_code: str | None = None

    @property
    def currency(self) -> str | None:
        """The currency of its amounts, chosen as Prolific's own client chooses it."""
        return self.presentment_currency_code or self.currency_code or None

    @property
    def finishing_codes(self) -> set[str]:
        """The codes with which a participant says that they completed it."""
        codes = self.completion_codes or []
        return {entry.code for entry in codes if entry.code and entry.code_type == "COMPLETED"}


class Bonuses(BaseModel):
    """The bonuses paid on a submission. None says nothing, and does not mean that none were."""

    bonus_payments: list[_Money] | None = None


class Submission(Bonuses):
    """One participant's turn at a study. `study_code` is the completion code that they gave."""

    id: _Id
    participant_id: _Id
    status: _Status
    started_at: _Time | None = None
    completed_at: _Time | None = None
    time_taken: float | None = None
    study_code: str | None = None
    return_requested: _Time | None = None

    @property
    def seconds(self) -> float:
        """How long it took, or zero if that is not known."""
        if self.time_taken is None and self.started_at and self.completed_at:
            return (self.completed_at - self.started_at).total_seconds()
        return self.time_taken or 0


class Quote(BaseModel):
    """Bonuses that are set up but not paid. `total_amount` is `amount` with fees and tax."""

    id: _Id
    total_amount: _Money
    amount: _Money | None = None


class _Sum(BaseModel):
    amount: _Money | None = None
    currency: str | None = None


class Charge(BaseModel):
    """What participants get, and what Prolific adds to it."""

    rewards: _Sum | None = None
    fees: _Sum | None = None
    tax: _Sum | None = None

    def is_given_in(self, currency: str) -> bool:
        """Whether it has an amount, and names no other currency."""
        pay = self.rewards
        return pay is not None and pay.amount is not None and pay.currency in (None, currency)

    @property
    def pay(self) -> Decimal:
        """What participants get."""
        return _total(self.rewards)

    @property
    def added(self) -> Decimal:
        """The fees and the tax."""
        return _total(self.fees, self.tax)


class Cost(BaseModel):
    """A study's cost."""

    rewards: Charge | None = None
    bonuses: Charge | None = None


class _Link(BaseModel):
    href: str | None = None


class _Links(BaseModel):
    next: _Link | None = None


class _Count(BaseModel):
    count: int | None = None


Entry = TypeVar("Entry", ListedStudy, Submission)


class Page(BaseModel, Generic[Entry]):
    """One page of a list. Prolific's reference promises only the `results`."""

    results: list[Entry]
    meta: _Count = _Count()
    links: _Links = Field(_Links(), alias="_links")

    @property
    def is_linked(self) -> bool:
        """Whether it says if a page follows."""
        return "next" in self.links.model_fields_set

    @property
    def next_link(self) -> str | None:
        """The address of the next page."""
        return self.links.next.href if self.links.next else None


def _total(*sums: _Sum | None) -> Decimal:
    return sum((each.amount for each in sums if each and each.amount), Decimal("0.00"))
