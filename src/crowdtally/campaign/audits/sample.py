"""Checking a random sample of the result, which gives intervals that do not rest on the model."""

from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic_core import from_json, to_json

from crowdtally import notices
from crowdtally.campaign.audits import result
from crowdtally.campaign.folder import Campaign
from crowdtally.data.items import Conclusion
from crowdtally.errors import InputError, Refusal
from crowdtally.store import audits
from crowdtally.store.audits import StoredAudit
from crowdtally.store.database import Transaction
from crowdtally.task import Task

if TYPE_CHECKING:
    from crowdtally.audit.base import Audit

LEAST_SIZE, USUAL_SIZE, MOST_SIZE = 10, 150, 3000
CHECKS_A_LOOK = 10
"""The figures move only after so many checks, or they would give away each merged answer."""


def audit_type(task: Task) -> "type[Audit] | None":
    """The audit of this task's kind of answer, if there is one."""
    from crowdtally.audit.drawing import AUDITS  # The statistics are slow to import.

    return AUDITS.get(task.kind)


def start(campaign: Campaign, size: int) -> None:
    """Freeze the result, and draw a sample of it."""
    _check_size(size, LEAST_SIZE)
    merged = result.merged_items(campaign)
    conclusions = [item.conclusion for item in merged if item.conclusion]
    if not conclusions:
        problem = "No item has a merged answer that could be checked."
        raise Refusal("invalid", problem, "Draw the sample once readers have answered.")
    rows = pl.DataFrame(
        [(item.name, to_json(item.conclusion), to_json(item.gold)) for item in merged],
        {"item": str, "conclusion": bytes, "gold": bytes},
        orient="row",
    )
    seed = result.new_seed(campaign)
    drawn = _draw(campaign.settings.task, rows, size, seed, size)
    plan = {
        "asked": size,
        "sizes": [drawn.drawn.height],
        "seed": seed,
        "in_pairs": campaign.settings.in_pairs,
        "by_model": all(item.conclusion is item.fitted for item in merged if item.conclusion),
        "unit": drawn.unit if drawn.has_one_question else "answer",
        "population": drawn.population,
        "drawable": _drawable(drawn),
        "what_is_right": drawn.what_is_right,
        "trusted": sum(item.gold is not None for item in merged),
        "unmerged": sum(item.gold is None and not item.conclusion for item in merged),
    }
    contents = result.packed(rows)
    with campaign.database.write() as db:
        if audit := result.begin(campaign, db, "sample", plan, contents):
            _hand_out(db, audit, drawn)


def enlarge(campaign: Campaign, audit_id: int, size: int) -> None:
    """Add to a sample that has been checked, from the result as it was, so that it has `size`."""
    with campaign.database.read() as db:
        audit = result.running(db, "sample", audit_id)
        rows = result.frozen(db, audit)
    plan = audit.plan
    if min(size, plan["drawable"]) == plan["sizes"][-1] and plan["sizes"][1:]:
        return  # The form was sent twice.
    if audit.passed < audit.handed:
        raise Refusal("wrong_stage", "This sample has checks still to do.", "Finish those first.")
    if plan["sizes"][-1] == plan["drawable"]:
        raise Refusal("invalid", "There is nothing left to draw.")
    _check_size(size, plan["sizes"][-1] + 1)
    drawn = _draw(campaign.settings.task, rows, size, plan["seed"], plan["asked"])
    with campaign.database.write() as db:
        if (audit := result.running(db, "sample", audit_id)).plan == plan:
            sizes = [*plan["sizes"], drawn.drawn.height]
            audits.change(db, audit.id, plan=plan | {"sizes": sizes}, answers_changed=True)
            _hand_out(db, audit, drawn)
        elif audit.plan["sizes"][-1] != drawn.drawn.height:
            raise Refusal("already_answered", "Somebody enlarged this sample meanwhile.")


def weigh(campaign: Campaign, db: Transaction, audit: StoredAudit) -> tuple[dict[str, Any], None]:
    """Work out the sample's progress. `looks` has its figures after more and more checks."""
    progress = audit.progress.copy()
    if audit.items_changed:
        then, now = set(result.frozen(db, audit)["item"]), result.live_items(db, audit)["item"]
        kept = len(then.intersection(now))
        progress |= {"added": len(now) - kept, "gone": len(then) - kept}
    if audit.answers_changed:
        look = _look(campaign.settings.task, db, audit)
        earlier = [each for each in progress.get("looks", ()) if each["checked"] < look["checked"]]
        progress["looks"] = [*earlier, look] if look["checked"] else []
        progress |= {
            "elsewhere": audits.count_checks(db, audit.id, "elsewhere"),
            "corrected": audits.count_checks(db, audit.id, "corrected"),
        }
    return progress, None


def _look(task: Task, db: Transaction, audit: StoredAudit) -> dict[str, Any]:
    from crowdtally.audit.report.measures import spelled

    drawn = _audit_type(task).from_record(audits.drawn(db, audit.id))
    checked = drawn.checked_stored(audits.answers(db, audit.id))
    if checked.is_empty():
        return {"checked": 0}
    figures = drawn.figures(checked, foresee=True, shares=False)
    if not audit.plan["by_model"]:
        figures = figures.with_columns(model_expected=None)
    rows = figures.to_dicts()
    words = spelled({"measures": rows, "positive": drawn.settings.get("positive", {})})
    measures = [row | {"words": said} for row, said in zip(rows, words, strict=True)]
    return {"checked": checked.height, "measures": measures}


def _draw(task: Task, rows: pl.DataFrame, size: int, seed: int, first_size: int) -> "Audit":
    kind = _audit_type(task)
    merged, known = {}, {}
    for item, conclusion, gold in rows.iter_rows():
        if (answer := from_json(gold)) is not None:
            known[item] = answer
        elif fields := from_json(conclusion):
            merged[item] = Conclusion(*fields)
    try:
        with notices.collecting(quiet=True):  # If all were drawn, the page says so.
            return kind.draw(kind.read_stored(task, merged, known), size, seed, first_size)
    except InputError as error:  # Its remedy names an option of the command.
        raise Refusal("invalid", error.problem, "Ask for more checks.") from None


def _drawable(drawn: "Audit") -> int:
    from crowdtally.audit.sampling import KNOWN

    return int(drawn.strata.filter(pl.col("stratum") != KNOWN)["size"].sum())


def _hand_out(db: Transaction, audit: StoredAudit, drawn: "Audit") -> None:
    """An item that was drawn for several questions is asked about once."""
    audits.set_drawn(db, audit.id, drawn.record())
    answered = audits.answers(db, audit.id)
    names = drawn.drawn["item"].unique(maintain_order=True)
    audits.hand_out(db, audit, [name for name in names if name not in answered])


def _audit_type(task: Task) -> "type[Audit]":
    if (found := audit_type(task)) is None:
        raise Refusal("invalid", "This kind of answer cannot be audited.")
    return found


def _check_size(size: int, least: int) -> None:
    if not least <= size <= MOST_SIZE:
        remedy = f"Give a whole number from {least:,} to {MOST_SIZE:,}."
        raise Refusal("invalid", "The sample cannot have that size.", remedy)
