"""What a run of `work` did, and why it ended."""

from dataclasses import dataclass, field
from decimal import Decimal
from statistics import fmean

from crowdtally.machines.usage import Prices, Usage

SKIPS_IN_A_ROW = 20
"""After so many, the model is unlikely to manage the next item, and the run ends."""

FAILURES = {
    "quiz": "The model failed the quiz, which is final. The models' link has no quiz.",
    "blocked": "The organiser has blocked the model.",
    "gold": "The model failed too many gold items in a row, and is blocked.",
    "skips": f"The model skipped {SKIPS_IN_A_ROW} items in a row, so it was stopped.",
}
_ENDINGS = FAILURES | {
    "no_work": "The campaign has no more work for this model just now.",
    "budget": "The campaign's budget is spent.",
    "full": "The campaign has no room for a new worker just now.",
    "stopped": "The model's sitting was stopped from elsewhere. Run again to go on.",
    "limit": "It has reached the limit on items. Run again to go on.",
    "cost": "It has reached the limit on cost. Run again to go on.",
    "replaced": "Another run has taken over as this worker.",
}


@dataclass
class Outcome:
    """One run's figures. Earlier runs of the same worker are not in them.

    Attributes:
        worker: The model's id in the campaign.
        readings: Items that it answered, training and gold included.
        skipped: For each item that it could not answer, what was wrong with its last try.
        late: Answers that the campaign no longer wanted, as when their time had run out.
        scores: Those of its answers to training and gold items.
        usage: Its requests and tokens, retries and the quiz included.
        ending: Why it ended, as a word such as `no_work`, `limit`, `cost`, `quiz` or `gold`.
    """

    worker: str
    group: str
    prices: Prices | None
    readings: int = 0
    skipped: list[str] = field(default_factory=list)
    late: int = 0
    scores: list[float] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    ending: str = ""

    @property
    def cost(self) -> Decimal | None:
        """What it cost, or None without prices, or if the server did not report every request."""
        return self.usage.cost(self.prices) if self.prices and not self.usage.unreported else None

    def __str__(self) -> str:
        late = f" Too late to be taken: {self.late:,}." if self.late else ""
        lines = [
            f"Worker {self.worker}, in the group {self.group}.",
            f"Readings: {self.readings:,}. Skipped: {len(self.skipped):,}.{late}",
        ]
        if self.skipped:
            lines.append(f"Why the last was skipped: {self.skipped[-1]}")
        if self.scores:
            mean, count = fmean(self.scores), len(self.scores)
            lines.append(f"Mean score on the {count:,} with known answers: {mean:.2f}.")
        if self.usage.requests:
            lines.append(f"Requests: {self.usage.requests:,}. {self._spending()}")
        if self.ending:
            lines.append(_ENDINGS.get(self.ending, f"The campaign ended it ({self.ending})."))
        return "\n".join(lines)

    def _spending(self) -> str:
        usage = self.usage
        if usage.unreported == usage.requests:
            return "Tokens and cost are unknown, since the server does not report them."
        cost = f"{usage.cost(self.prices):,.4f}" if self.prices else "unknown, without prices"
        known = f"Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out. Cost: {cost}."
        if usage.unreported:
            return f"{known} That leaves out {usage.unreported:,} whose tokens are unknown."
        return known
