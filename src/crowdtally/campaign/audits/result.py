"""The campaign's result as the organiser sees it, which an audit freezes when it starts."""

from io import BytesIO
from typing import Any, NamedTuple

import polars as pl

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Conclusion, StoredAnswer
from crowdtally.errors import Refusal
from crowdtally.store import audits
from crowdtally.store.audits import TRUSTED, Job, StoredAudit
from crowdtally.store.database import Row, Transaction


class Merged(NamedTuple):
    """A live item, with all that may decide whether and when an audit asks about it.

    Attributes:
        gold: Its trusted answer, if it has one.
        settled_by: As in its outcome.
        conclusion: Otherwise its merged answer, if it has one. Only the model's has probabilities.
        fitted: The model's view, which in pairs decides nothing.
        votes: Its readings, if the model has no view.
        chance: How likely it is to be relevant, by its text alone.
    """

    name: str
    gold: StoredAnswer | None
    settled_by: str
    conclusion: Conclusion | None
    fitted: Conclusion | None
    votes: list[StoredAnswer]
    chance: float


def merged_items(campaign: Campaign) -> list[Merged]:
    """Every live item, as it stands now."""
    catch_up(campaign)
    settings = campaign.settings
    with campaign.database.read() as db:
        votes = audits.unfitted_votes(db)
        rows = audits.merged_items(db)
    return [_merged(settings, row, votes.get(row.id, [])) for row in rows]


def begin(
    campaign: Campaign, db: Transaction, job: Job, plan: dict[str, Any], result: bytes
) -> StoredAudit | None:
    """Store a new audit. If the same one was asked for twice, the second time gives None."""
    if (running := audits.current(db, job)) is None:
        return audits.add(db, job, plan, result, campaign.clock())
    if running.plan["asked"] != plan["asked"]:
        problem = "Somebody started this audit meanwhile, with another plan."
        raise Refusal("already_answered", problem, "Go on with theirs, or end it first.")
    return None


def running(db: Transaction, job: Job, audit_id: int) -> StoredAudit:
    """The audit that a page was made for, unless it has ended since."""
    if (audit := audits.current(db, job)) is None or audit.id != audit_id:
        raise Refusal("wrong_stage", "This audit has been ended.", "Go back to the Audit page.")
    return audit


def new_seed(campaign: Campaign) -> int:
    """A seed that the organiser cannot choose, and so cannot try out beforehand."""
    return campaign.random.randrange(10**9)


def packed(rows: pl.DataFrame) -> bytes:
    """A result to keep, with a row for each live `item`."""
    rows.write_parquet(file := BytesIO())
    return file.getvalue()


def frozen(db: Transaction, audit: StoredAudit) -> pl.DataFrame:
    """The rows that were `packed` when an audit began."""
    return pl.read_parquet(BytesIO(audits.result(db, audit.id)))


def live_items(db: Transaction, audit: StoredAudit) -> pl.DataFrame:
    """Each live `item` today, with its outcome's `answer` and who it is `settled_by`.

    One that came after the audit began is null, since it may have taken a removed item's name.
    """
    schema = dict.fromkeys(("item", "answer", "settled_by"), pl.String)
    return pl.DataFrame(list(map(tuple, audits.live_items(db, audit.id))), schema, orient="row")


def _merged(settings: Settings, row: Row, votes: list[StoredAnswer]) -> Merged:
    fitted = None if row.doubt is None else Conclusion(row.answer, row.probabilities, row.doubt)
    gold, conclusion = None, None
    if row.settled_by in TRUSTED:
        gold = row.whole_answer
    elif row.whole_answer is not None:
        is_models = fitted and not settings.readers_decide and fitted.answer == row.whole_answer
        conclusion = fitted if is_models else Conclusion(row.whole_answer, [], 0.0)
    return Merged(row.name, gold, row.settled_by, conclusion, fitted, votes, row.chance)
