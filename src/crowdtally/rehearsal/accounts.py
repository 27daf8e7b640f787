"""Where a rehearsal's money went, and how well its workers really did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from typing import Any

from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Known
from crowdtally.formats.tables.opening import read_table
from crowdtally.rehearsal.crowd import Player
from crowdtally.task import Evidence, Task

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Saving:
    """The adaptive policy's pay for ordinary items, against a fixed number of readings of each.

    Attributes:
        fixed_readings: The campaign's `work.readings`, or the whole crowd if that is smaller.
        fixed_cost: What those would cost at the usual price.
        amount: How much less was paid, which is negative if it was more.
    """

    fixed_readings: int
    fixed_cost: Decimal
    amount: Decimal


@dataclass(frozen=True)
class Outcome:
    """One simulated worker's part in a rehearsal.

    Attributes:
        score: The mean grade of all their readings against the truth, if they made any.
    """

    worker: str
    guesser: bool
    blocked: bool
    readings: int
    paid: Decimal
    score: float | None


def exported(folder: Path, name: str) -> Rows:
    """The rows of one table of a campaign's export."""
    return read_table(folder / f"{name}.csv").to_dicts()


def totals_by(column: str, ledger: Rows) -> dict[str, Decimal]:
    """Add up an exported ledger for each `worker`, or each `reason`. Any other has 0."""
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for entry in ledger:
        totals[entry[column]] += Decimal(entry["amount"])
    return totals


def saving(settings: Settings, items: int, workers: int, paid: Decimal) -> Saving | None:
    """Weigh what was `paid` for so many items. Only the adaptive policy, on a set list, saves."""
    if not settings.is_adaptive or settings.grows:
        return None
    readings = min(settings.work.readings, workers)
    cost = items * readings * settings.usual_price
    return Saving(readings, cost, cost - paid)


def conflicts(task: Task, evidence: Evidence) -> int:
    """How many ordinary items have several readers who do not agree."""
    answers = defaultdict(list)
    for item, _, answer in evidence.readings:
        if evidence.items[item].gold is None:
            answers[item].append(answer)
    return sum(len(given) > 1 and task.agreed(given) is None for given in answers.values())


def outcomes(
    task: Task, crowd: Sequence[Player], evidence: Evidence, truth: Known, folder: Path
) -> list[Outcome]:
    """Grade every reading against the truth, which the campaign could do only on gold."""
    grades = defaultdict(list)
    for item, worker, answer in evidence.readings:
        if item in truth:
            grades[worker].append(task.grade(evidence.items[item], answer, truth[item]).score)
    counts = Counter(worker for _, worker, _ in evidence.readings)
    paid = totals_by("worker", exported(folder, "ledger"))
    status = {row["worker"]: row["status"] for row in exported(folder, "roster")}
    return [
        Outcome(
            worker=name,
            guesser=guesser,
            blocked=status[name] == "blocked",
            readings=counts[name],
            paid=paid[name],
            score=fmean(grades[name]) if grades[name] else None,
        )
        for (name, guesser, _), *_ in crowd
    ]
