"""Working out each item's outcome: its answer, and who settled it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.settings import Settings
from crowdtally.data.folding import folded_words
from crowdtally.data.items import StoredAnswer
from crowdtally.store import outcomes, search
from crowdtally.store.audits import TRUSTED
from crowdtally.store.database import Row, Transaction
from crowdtally.store.outcomes import Outcome, Stale, total_name
from crowdtally.store.stages import FINISHED

LEAST_DOUBT = 0.05
"""With this much doubt, an item waits in the organiser's queue."""

_BATCH = 200
_BRIEF_BATCHES = 10
_SORTED_LETTERS = 60
_LATER = 1e6
"""More than any doubt, and less than any time: it puts a finished item's turn before the rest."""

_MERGED = ("", "readers", "model")
"""Who has settled an item that has no trusted answer."""


class _Decision(NamedTuple):
    answer: StoredAnswer | None
    settled_by: str = ""
    probability: float | None = None
    queued: bool = False


def catch_up(campaign: Campaign) -> None:
    """Bring every item's outcome up to date, in transactions that are too short to hold workers."""
    while advance(campaign):
        pass


def catch_up_briefly(campaign: Campaign) -> None:
    """Do as much of that as a page can wait for. Only a change to thousands leaves more."""
    for _ in range(_BRIEF_BATCHES):
        if not advance(campaign):
            return


def advance(campaign: Campaign) -> bool:
    """Do one batch, and say whether there may be more."""
    with campaign.database.read() as db:
        if not outcomes.stale_ids(db, 1):
            return False
    with campaign.database.background_write("results") as db:
        ids = outcomes.stale_ids(db, _BATCH)
        refresh(campaign.settings_in_force(db), db, ids)
    return len(ids) == _BATCH


def refresh(settings: Settings, db: Transaction, ids: Sequence[int]) -> None:
    """Work out these items' outcomes, in the caller's write transaction."""
    batch = outcomes.stale(db, ids, settings.adaptive_limit)
    titles = _index(db, [each.item.item_id for each in batch if each.item.title is None])
    outcomes.replace(db, [_outcome(settings, each, titles) for each in batch])


def hides_votes(settings: Settings, stage: str) -> bool:
    """In pairs the organiser is often one of the two, so a first vote waits for the second."""
    return settings.in_pairs and stage == "short"


def counted_readings(settings: Settings, readings: Sequence[Row]) -> list[Row]:
    """Those that have a say in their item's outcome. In pairs, a model's has none."""
    return [r for r in readings if not (r.set_aside or (r.model and settings.in_pairs))]


def deciding_answers(settings: Settings, counted: Sequence[Row]) -> list[StoredAnswer]:
    """Where answers stand as readers gave them, a model's stands only until a person gives one."""
    people = [reading for reading in counted if not reading.model]
    return [r.answer for r in (people if people and settings.readers_decide else counted)]


def model_labelled(outcome: Row) -> str:
    """How far an outcome rests on models: `wholly`, `partly`, or empty if not at all."""
    if not outcome.model_readings:
        return ""
    has_person = outcome.readings > outcome.model_readings or outcome.settled_by not in _MERGED
    return "partly" if has_person else "wholly"


def _index(db: Transaction, new: list[int]) -> dict[int, str]:
    """Make new items searchable, and return the letters that each is sorted by."""
    texts = outcomes.texts(db, new)
    search.add(db, {item: folded_words(" ".join(parts)) for item, parts in texts.items()})
    heads = {item: next(filter(None, parts))[:_SORTED_LETTERS] for item, parts in texts.items()}
    return {item: " ".join(folded_words(head)) for item, head in heads.items()}


def _outcome(settings: Settings, stale: Stale, titles: dict[int, str]) -> Outcome:
    task, item = settings.task, stale.item
    counted = counted_readings(settings, stale.readings)
    people = [reading for reading in counted if not reading.model]
    decision = _decision(settings, item, deciding_answers(settings, counted))
    if not people and decision.settled_by in _MERGED and _needs_person(settings, decision.answer):
        decision = decision._replace(settled_by="")
    answer = "" if decision.answer is None else task.headline(decision.answer)
    is_blind = hides_votes(settings, item.stage)
    votes = Counter(task.brief(reading.answer) for reading in counted if not is_blind)
    reason = _reason(settings, item, counted, answer)
    shares: Counter[str] = Counter()
    if item.role != "duplicate":  # No row is kept for one, so nothing could take its shares back.
        shares.update(total_name("bought", reading.reason) for reading in stale.readings)
        sort = item.role, item.stage, answer, decision.settled_by, reason, decision.queued
        merged_from = [r for r in counted if "regular" in (item.role, r.role)]
        ordinary = [reading for reading in merged_from if not reading.model]
        in_conflict = len(ordinary) > 1 and task.agreed([r.answer for r in ordinary]) is None
        shares[total_name("items", *sort)] = 1
        merged = _merged_answer(settings, item, deciding_answers(settings, merged_from))
        is_changed = decision.settled_by in TRUSTED and merged not in ("", answer)
        read = decision.settled_by, len(ordinary), in_conflict, bool(merged), is_changed
        shares[total_name("read", *read)] = 1
        shares.update(total_name("reader", reading.worker_id) for reading in ordinary)
        shares[total_name("readings", item.stage)] = len(ordinary)
        shares[total_name("short", item.stage)] = max(item.wanted - len(people), 0)
        if len(merged_from) > len(ordinary):
            is_alone = not people and decision.settled_by in _MERGED
            shares[total_name("model_read", is_alone, answer, decision.settled_by)] = 1
        shares.update(total_name("offered", group) for group in stale.offered_to)
    turn = -(item.doubt or 0.0) * (not settings.readers_decide) - _LATER * (item.stage in FINISHED)
    return Outcome(
        item_id=item.item_id,
        role=item.role,
        stage=item.stage,
        answer=answer,
        whole_answer=decision.answer,
        probability=decision.probability,
        settled_by=decision.settled_by,
        reason=reason,
        votes=", ".join(f"{count} {name}" for name, count in sorted(votes.items())),
        readings=len(counted),
        model_readings=len(counted) - len(people),
        queued=decision.queued,
        turn=item.skipped_at or turn,
        title=titles.get(item.item_id, item.title),
        shares=+shares,
    )


def _decision(settings: Settings, item: Row, answers: list[StoredAnswer]) -> _Decision:
    if (
        item.gold is not None
        and settings.task.screening()
        and not settings.task.headline(item.gold)
    ):
        return _Decision(None, queued=True)  # Its known answer skips the question that decides.
    if item.gold is not None:
        return _Decision(
            item.gold, item.settled_by or ("gold" if item.stage == "known" else "organiser")
        )
    is_finished = item.stage in FINISHED
    if not answers or (settings.readers_decide and not is_finished):
        return _Decision(None)
    chance = None if item.doubt is None else max(1 - item.doubt, 0.0)
    if settings.readers_decide:
        agreed = settings.task.agreed(answers)
        if agreed is None:
            return _Decision(None, queued=True)
        return _Decision(agreed, "readers", chance if agreed == item.answer else None)
    if item.doubt is None:
        return _Decision(settings.task.tally(answers).winner)
    is_settled = is_finished and not item.fresh
    return _Decision(item.answer, "model" * is_settled, chance, item.doubt >= LEAST_DOUBT)


def _needs_person(settings: Settings, answer: StoredAnswer | None) -> bool:
    """Its quota sends such an item to a person, but only once a refit has seen that it must."""
    if settings.work.require_person == "exclusions":
        return answer is not None and settings.excludes(answer)
    return settings.work.require_person == "always"


def _merged_answer(settings: Settings, item: Row, answers: list[StoredAnswer]) -> str:
    """The headline that the readings gave by themselves, if any, whatever the organiser said since.

    No fit concludes on an item that has a trusted answer, so the model's last one before it stays.
    """
    if settings.readers_decide:
        is_read = len(answers) >= (2 if settings.in_pairs else 1)
        merged = settings.task.agreed(answers) if is_read else None
    else:
        merged = item.answer if answers else None
    return "" if merged is None else settings.task.headline(merged)


def _reason(settings: Settings, item: Row, counted: list[Row], answer: str) -> str:
    """The organiser's reason for an exclusion, or else the readers' commonest, and earliest."""
    screening = settings.task.screening()
    if screening is None or answer != screening.exclude:
        return ""
    given = Counter(reading.exclusion_reason for reading in counted if reading.exclusion_reason)
    return str(item.exclusion_reason or max(given, key=given.__getitem__, default=""))
