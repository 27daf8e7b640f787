"""A whole rehearsal: copy the campaign, run a simulated crowd, export, check and report."""

import asyncio
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import NamedTuple

from crowdtally import files, notices
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.folder import DATABASE_FILE, Campaign
from crowdtally.campaign.items.intake import read_known
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item, Known
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import write_json
from crowdtally.rehearsal.accounts import (
    Outcome,
    Saving,
    conflicts,
    exported,
    outcomes,
    saving,
    totals_by,
)
from crowdtally.rehearsal.crowd import recruit
from crowdtally.rehearsal.drive import Driver
from crowdtally.rehearsal.report import with_rehearsal
from crowdtally.rehearsal.rules import check_rules
from crowdtally.store import items, state
from crowdtally.store.database import Database
from crowdtally.task import Evidence, Task

_SIMULATED = "These workers are simulated, so real ones will give other figures."


class Rehearsal(NamedTuple):
    """What a rehearsal found. Every figure is simulated.

    Attributes:
        readings_per_item: The mean over the ordinary items.
        quality: The default model's `measure` on the ordinary items that were read.
        rules: Whether each rule of the protocol held in the exported files.
        spent_on: The ledger's total for each reason.
        unfinished: How many ordinary items still wanted readings at the end.
        conflicts: In pairs, how many items would wait for the organiser.
    """

    readings: int
    readings_per_item: float
    spent: Decimal
    currency: str
    guessers_blocked: int
    honest_blocked: int
    measure: str
    quality: float | None
    rules: dict[str, bool]
    notices: list[str]
    spent_on: dict[str, Decimal]
    saving: Saving | None
    unfinished: int
    workers: list[Outcome]
    conflicts: int | None = None


def rehearse(
    campaign: Campaign,
    truth: StrPath,
    out: StrPath,
    *,
    workers: int,
    guessers: int = 0,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> Rehearsal:
    """Run a simulated crowd through a scratch copy of a campaign, which is itself left alone.

    Args:
        truth: The true answers, which the workers give with errors. The campaign never sees them.
        out: The folder for the export, the report and `rehearsal.json`.
        workers: How many workers, guessers included. All of them pass the quiz.
    """
    if not 0 <= guessers <= workers or workers < 1:
        raise InputError("The guessers are counted among the workers.", "Lower --spammers.")
    cast, known = _items_with_truth(campaign, Path(truth), options)
    with (
        files.new_files(out, inputs=[truth]) as folder,
        _scratch_copy(campaign, cast, seed) as copy,
    ):
        catch_up(copy)  # An overview counts only as many items as a page can wait for.
        settings, random = copy.settings, Random(seed)
        crowd = recruit(settings, workers, guessers, random)
        answer = settings.task.simulate({item.name: item for item in cast}, known, seed)
        with notices.progress("Rehearsing", Overview(copy).readings_left or None) as step:
            asyncio.run(Driver(copy, answer, random, step).run(crowd))
        with copy.database.read() as db:
            evidence = load_evidence(db, settings, unread=True)
        if not evidence.readings:
            raise InputError("The workers got no work.", "Raise the budget, or the lease's length.")
        if settings.grows:
            with notices.collecting(quiet=True):
                cast = list(evidence.items.values())
                known |= read_known(settings.task.read_truth, Path(truth), cast, options)
        quality = _report(settings.task, evidence, known, folder, seed)
        export_campaign(copy, folder)
        catch_up(copy)
        end = Overview(copy)
        spent_on = totals_by("reason", exported(folder, "ledger"))
        people = outcomes(settings.task, crowd, evidence, known, folder)
        result = Rehearsal(
            readings=end.readings,
            readings_per_item=end.readings_done / end.items["regular"],
            spent=end.spent,
            currency=settings.pay.currency,
            guessers_blocked=sum(worker.blocked for worker in people if worker.guesser),
            honest_blocked=sum(worker.blocked for worker in people if not worker.guesser),
            measure=settings.task.measure,
            quality=quality,
            rules=check_rules(folder, settings, cast),
            notices=end.notices,
            spent_on=dict(sorted(spent_on.items(), key=lambda pair: -pair[1])),
            saving=saving(settings, end.items["regular"], workers, spent_on["regular"]),
            unfinished=end.total_items - end.finished_items,
            workers=people,
            conflicts=conflicts(settings.task, evidence) if settings.in_pairs else None,
        )
        _record(result, folder)
    return result


def _record(found: Rehearsal, folder: Path) -> None:
    """Write rehearsal.json, and put the findings first in the report."""
    plain = {
        "saving": found.saving and asdict(found.saving),
        "workers": [*map(asdict, found.workers)],
    }
    write_json({"simulated": True, **found._asdict(), **plain}, folder / "rehearsal.json")
    report = folder / "report.html"
    report.write_text(with_rehearsal(report.read_text(encoding="utf-8"), found), encoding="utf-8")


def _items_with_truth(
    campaign: Campaign, truth: Path, options: TableOptions
) -> tuple[list[Item], Known]:
    with campaign.database.read() as db:
        every = [item for _, item in items.every(db)]
    known = read_known(campaign.settings.task.read_truth, truth, every, options)
    known = {item.name: item.gold for item in every if item.gold is not None} | known
    cast = [item for item in every if item.name in known]
    if not any(item.role == "regular" for item in cast):
        remedy = "Give truth for some items that are neither training nor gold."
        raise InputError("This file has no truth for an ordinary item.", remedy, source=truth)
    if left_out := len(every) - len(cast):
        notices.warn(f"Items left out because they have no truth: {left_out:,}.", truth)
    return cast, known


@contextmanager
def _scratch_copy(campaign: Campaign, cast: Sequence[Item], seed: int) -> Iterator[Campaign]:
    """The campaign's settings and these items, with no workers, and chance that follows a seed."""
    settings = campaign.settings
    # The driver decides when to refit, so in simulated time a refit must never look overdue.
    adaptive = settings.adaptive.model_copy(update={"refit_seconds": 1e9})
    settings = settings.model_copy(update={"adaptive": adaptive})
    with (
        tempfile.TemporaryDirectory(prefix="crowdtally-") as scratch,
        closing(Database(Path(scratch, DATABASE_FILE), scratch=True)) as database,
    ):
        random, secret = Random(f"campaign/{seed}"), f"rehearsal/{seed}"
        with database.write() as db:
            state.create(db, secret)
            ordered = sorted(cast, key=lambda item: "" if item.role == "training" else item.name)
            items.add(db, ordered, quota(settings), random)
        yield replace(
            campaign,
            settings=settings,
            database=database,
            secret=secret,
            random=random,
            matcher=None,
        )


def _report(task: Task, evidence: Evidence, known: Known, folder: Path, seed: int) -> float | None:
    """Fit and report, and return the quality on the read items whose answers the fit never saw."""
    read = {item for item, _, _ in evidence.readings if evidence.items[item].gold is None}
    unseen = {name: known[name] for name in sorted(read & known.keys())}
    fit = task.fit(evidence, seed, unseen)
    fit.result.summary["warnings"].append(_SIMULATED)
    fit.result.save(folder)
    return fit.score(unseen) if unseen else None
