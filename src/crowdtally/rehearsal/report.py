"""The opening of a rehearsal's report: what it cost, who was blocked, and how right it was."""

from dataclasses import asdict
from statistics import fmean
from typing import TYPE_CHECKING

from crowdtally.reports.page import lead_with, render

if TYPE_CHECKING:
    from crowdtally.rehearsal.rehearse import Rehearsal

_SPENT_ON = {"regular": "ordinary items", "gold": "gold items"}


def with_rehearsal(report: str, found: "Rehearsal") -> str:
    """Put a rehearsal's findings above the report on its merged answers."""
    suspects = [worker for worker in found.workers if worker.blocked or worker.guesser]
    suspects.sort(key=lambda worker: (not worker.blocked, worker.score or 0))
    others = (worker for worker in found.workers if not (worker.blocked or worker.guesser))
    usual = [worker.score for worker in others if worker.score is not None]
    section = render(
        "rehearsal/report.html",
        found=found,
        spent_on=[
            (_SPENT_ON.get(reason, reason), amount) for reason, amount in found.spent_on.items()
        ],
        suspects=[
            asdict(worker)
            | {
                "guesser": "guesser" if worker.guesser else "honest",
                "blocked": "blocked" if worker.blocked else "not blocked",
                "paid": float(worker.paid),
            }
            for worker in suspects
        ],
        usual_score=fmean(usual) if usual else None,
    )
    for tag in ("<title>", "<h1>"):
        report = report.replace(tag, f"{tag}Simulated rehearsal · ", 1)
    return lead_with(report, section)
