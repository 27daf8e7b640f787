"""Screening batch by batch, until a recall is certified.

The order of reading is frozen at the start. The answers are never copied: they are the items'
trusted answers of today, so the test always speaks of the list that an export would give.
"""

from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

import polars as pl

from crowdtally.campaign.audits import result
from crowdtally.campaign.audits.result import Merged
from crowdtally.campaign.folder import Campaign
from crowdtally.errors import Refusal
from crowdtally.reports.page import counted
from crowdtally.store import audits
from crowdtally.store.audits import TRUSTED, StoredAudit
from crowdtally.store.database import Transaction
from crowdtally.task import Screening, Task

if TYPE_CHECKING:
    from crowdtally.audit.screening import ScreeningStep

TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
USUAL_TARGET = 0.95
BATCH = 50

_CURVE_POINTS = 150
_RANKING = "as estimated from readers' answers or from their text"


def start(campaign: Campaign, target: float, *, trust_pairs: bool = False) -> None:
    """Freeze the order in which every live item would be read.

    Args:
        trust_pairs: Count what both readers included as found, without reading it again.
    """
    task = campaign.settings.task
    if (screening := task.screening()) is None:
        raise Refusal("invalid", "This campaign does not include and exclude items.")
    if target not in TARGETS:
        raise Refusal("invalid", "Choose one of the targets that are offered.")
    if not (merged := result.merged_items(campaign)):
        raise Refusal("invalid", "There are no items to screen.", "Upload some first.")
    trust_pairs = trust_pairs and campaign.settings.in_pairs
    taken = [_taken(task, screening, item, trust_pairs) for item in merged]
    rows = pl.DataFrame(
        {
            "item": [item.name for item in merged],
            "known": taken,
            "agreed": [
                bool(a) and item.gold is None for item, a in zip(merged, taken, strict=True)
            ],
            "chance": _chances(task, screening, merged),
        }
    )
    plan = {
        "asked": [target, trust_pairs],
        "target": target,
        "seed": result.new_seed(campaign),
        "names": [screening.question, screening.include, screening.exclude],
    }
    contents = result.packed(rows)
    with campaign.database.write() as db:
        result.begin(campaign, db, "recall", plan, contents)


def is_same_question(task: Task, audit: StoredAudit) -> bool:
    """Whether the campaign still includes and excludes as it did when this screening began."""
    now = task.screening()
    return now is not None and audit.plan["names"] == [now.question, now.include, now.exclude]


def weigh(
    campaign: Campaign, db: Transaction, audit: StoredAudit
) -> tuple[dict[str, Any], list[str]]:
    """Run the test on today's answers, and return the progress and the items to read next."""
    from crowdtally.audit.screening import methods_of  # The statistics are slow to import.

    _, include, _ = audit.plan["names"]
    live = result.live_items(db, audit)
    rows = result.frozen(db, audit).join(live, on="item", how="left", maintain_order="left")
    is_trusted = pl.col("settled_by").is_in(TRUSTED) & pl.col("answer").ne("")
    is_agreed = pl.col("agreed") & pl.col("settled_by").eq("readers") & pl.col("answer").eq(include)
    rows = rows.with_columns(
        gone=pl.col("settled_by").is_null(),
        given=pl.when(is_trusted | is_agreed).then("answer"),
        agreed=is_agreed,
    )
    # An answer that was known and has been withdrawn has no place in the order, so it comes first.
    lapsed = rows.filter(pl.col("known").ne("") & ~pl.col("gone") & pl.col("given").is_null())
    step = _step(audit, rows, pl.concat([rows.filter("gone")["item"], lapsed["item"]]))
    step = replace(step, done=step.done and lapsed.is_empty(), total=step.total + lapsed.height)
    added = live.join(rows, on="item", how="anti")
    agreed = rows.filter("agreed").height
    known = (
        f"These include {counted(agreed, 'item')} that both readers had included, "
        "which we took as positive without reading again."
    )
    progress = {
        "done": step.done,
        "read": step.read,
        "found": step.found,
        "total": step.total,
        "left": step.left + lapsed.height,
        "agreed": agreed,
        "gone": rows.filter("gone").height,
        "added": added.filter(~is_trusted).height,
        "added_and_read": added.filter(is_trusted).height,
        "corrected": audits.count_checks(db, audit.id, "corrected"),
        "stages": _stages(step.history),
        "curve": _curve(step.history),
        "methods": methods_of(step, _RANKING, known if agreed else "") if step.done else "",
    }
    return progress, (lapsed if lapsed.height else step.batch)["item"].head(BATCH).to_list()


def _step(audit: StoredAudit, rows: pl.DataFrame, absent: pl.Series) -> "ScreeningStep":
    """To the test, the `absent` items are negative. They are left out of all that it reports."""
    from crowdtally.audit.labels.merged import of_table
    from crowdtally.audit.screening import next_step

    question, include, exclude = audit.plan["names"]
    rows = rows.with_columns(question=pl.lit(question), gold=pl.col("known").ne(""))
    label = pl.col("known").replace("", exclude)
    table = rows.select(
        "item", "question", "gold", pl.col("chance").alias(f"p_{include}"), label=label
    )
    is_absent = pl.col("item").is_in(absent.implode())
    answer = pl.when(is_absent).then(pl.lit(exclude)).otherwise("given")
    answers = rows.select("question", "item", answer=answer).drop_nulls()
    merged = of_table(table, {question: [include, exclude]}, {question: include})
    step = next_step(merged, answers, audit.plan["target"], BATCH, audit.plan["seed"])
    history = step.history.filter(~is_absent)
    return replace(step, history=history, read=history.height, total=step.total - len(absent))


def _taken(task: Task, screening: Screening, item: Merged, trust_pairs: bool) -> str:
    """The answer that is taken as known, or nothing. An exclusion by readers never is."""
    if item.gold is not None:
        return task.headline(item.gold)
    is_agreed = trust_pairs and item.settled_by == "readers"
    included = item.conclusion and task.headline(item.conclusion.answer) == screening.include
    return screening.include if is_agreed and included else ""


def _chances(task: Task, screening: Screening, merged: list[Merged]) -> list[float]:
    """How likely each item is to be included: by the model, or else by its text and any votes."""
    fitted = {}
    for item in merged:
        if item.fitted and (label := task.headline(item.fitted.answer)):
            sure = item.fitted.probabilities[0]
            fitted[item.name] = sure if label == screening.include else 1 - sure
    # Only the likeliest texts have a chance. The rest come after those, as if they were usual.
    others = (item.chance for item in merged if item.chance and item.name not in fitted)
    usual = min([fmean(fitted.values()) if fitted else 0.0, *others])

    def by_votes(item: Merged) -> float:
        includes = sum(task.headline(vote) != screening.exclude for vote in item.votes)
        return (includes + (item.chance or usual)) / (len(item.votes) + 1)

    return [fitted[item.name] if item.name in fitted else by_votes(item) for item in merged]


def _stages(history: pl.DataFrame) -> dict[str, dict[str, int]]:
    """For each stage that has any, the items `read` and the positives `found`."""
    counts = history.group_by("stage").agg(pl.len(), pl.col("positive").sum())
    return {stage: {"read": read, "found": found} for stage, read, found in counts.rows()}


def _curve(history: pl.DataFrame) -> dict[str, list[tuple[int, int]]]:
    """For each stage, some points of items read and positives found, from its start to its end."""
    found = [0, *history["positive"].cum_sum()]
    stride = len(found) // _CURVE_POINTS + 1
    curve, start = {}, 0
    for stage, length in history.group_by("stage", maintain_order=True).len().rows():
        end = start + length
        places = [start] if stage == "gold" else range(start, end, stride)
        curve[stage] = [(read, found[read]) for read in (*places, end)]
        start = end
    return curve
