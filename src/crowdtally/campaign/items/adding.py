"""Adding items, with any answers that are known or suggested for them."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import NamedTuple

from crowdtally import notices
from crowdtally.campaign.alerts import missing_steps
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items.images import copied_images, images_of, remove_images
from crowdtally.campaign.items.intake import Intake, read_intake, with_answers
from crowdtally.campaign.items.roles import pick_gold, pick_training, with_roles
from crowdtally.campaign.items.suggestions import (
    Placed,
    is_for_other_texts,
    place_suggestions,
    store_suggestions,
    warn_if_suggested,
    with_suggestions,
    without_answers,
)
from crowdtally.campaign.records.planning import Plan, plan_add
from crowdtally.campaign.records.storing import show_fuller, store
from crowdtally.campaign.records.turns import long_turn
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.data.items import IMAGE_FOLDER, Item
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.store import outcomes


class Added(NamedTuple):
    """What `add_items` did: the new training items' names, and how many others it added.

    Attributes:
        records: How many records it counted, in files of citations.
        duplicates: Those of them that were joined to another.
        empty: Those of them that have nothing to screen.
        doubtful: The pairs that it left for a person to decide.
        fuller: The unread items that it replaced with a fuller record of their study.
        suggested: The items, new or not, that it gave a program's suggestions.
    """

    training: list[str]
    gold: int
    regular: int
    replaced_samples: bool
    records: int = 0
    duplicates: int = 0
    empty: int = 0
    doubtful: int = 0
    fuller: int = 0
    suggested: int = 0


class Choices(NamedTuple):
    """How to add files that have been read. `add_items` explains all but two.

    Attributes:
        answers_given: Their answers came in a file of their own.
        suggested: Items that the campaign has, each with a new suggestion.
    """

    training: int | None = None
    gold_share: float | None = None
    training_ids: Sequence[str] = ()
    seed: int = 0
    keep_duplicates: bool = False
    answers_given: bool = False
    suggested: Sequence[Item] = ()


class Prepared(NamedTuple):
    """An add that is ready to store: its plan, its items with their roles, and its counts."""

    plan: Plan
    placed: Placed
    added: Added


def add_items(
    campaign: Campaign,
    path: StrPath | None = None,
    *more: StrPath,
    training: int | None = None,
    gold_share: float | None = None,
    training_ids: Sequence[str] = (),
    gold: StrPath | None = None,
    suggestions: StrPath | None = None,
    seed: int = 0,
    sources: Sequence[str] = (),
    keep_duplicates: bool = False,
    options: TableOptions = DETECT,
) -> Added:
    """Add files' items, all or none. Only training and gold items keep their annotations.

    Every record of a citation is kept with its source, and those of one study share one item.

    Args:
        path: Items in any format that crowdtally reads, or a list of PMIDs to fetch.
        more: Other such files.
        training: How many become training items. By default, enough to reach `training.items`,
            but no more than half of the file.
        gold_share: The share of the annotated items that become gold. By default it is
            `gold.item_share`, or all of them when they come in `gold`.
        training_ids: The training items, in order. Any more that `training` asks for are picked.
        gold: A separate file of answers for some of the items.
        suggestions: A program's answers for workers to correct, for these items or stored ones.
            It may be one of the files, whose answers are then not trusted. Without it, a file
            of a program's answers that lacks their texts is taken as this.
        seed: Settles the picks, whatever the order of the file.
        sources: Where the files are from, such as PubMed: one name for all, or one for each.
        keep_duplicates: Join only the records that share an id and a title.
        options: How to read the file.
    """
    task, paths = campaign.settings.task, [Path(file) for file in (path, *more) if file]
    if not paths and (suggestions is None or gold is not None):
        raise InputError("There is nothing to add.", "Give a file of items.")
    names = list(sources) * len(paths) if len(sources) == 1 else sources
    if names and len(names) != len(paths):
        problem = f"There are {len(names)} sources' names, and the files number {len(paths)}."
        raise InputError(problem, "Give --source once for all the files, or once for each.")
    files = []
    for file, name in zip_longest(paths, names):
        try:
            intake = read_intake(task, file, options)
        except InputError as error:
            is_named = suggestions is not None and Path(suggestions).resolve() == file.resolve()
            is_free = is_named or suggestions is None
            if not (is_free and is_for_other_texts(task, file, error, options, named=is_named)):
                raise
            suggestions = file
        else:
            files.append(intake if name is None else intake.named(name))
    named = [Path(file).resolve() for file in (gold, suggestions) if file is not None]
    if len(set(named)) < len(named):
        remedy = "Give this file as one of them."
        raise InputError("Suggestions must not be the gold.", remedy, source=suggestions)
    files = [without_answers(file) if file.path.resolve() in named else file for file in files]
    for file in files:
        warn_if_suggested(file)
    choices = Choices(training, gold_share, training_ids, seed, keep_duplicates, gold is not None)
    if suggestions is not None:
        files, stored = with_suggestions(campaign, files, Path(suggestions), options)
        choices = choices._replace(suggested=stored)
    if gold is not None:
        files = with_answers(task, files, Path(gold), options)
    return add_files(campaign, files, choices)


def add_files(campaign: Campaign, files: Sequence[Intake], choices: Choices) -> Added:
    """Add files that have been read, after any other add that is under way."""
    images = campaign.folder / IMAGE_FOLDER
    with long_turn(campaign):
        with copied_images([item for file in files for item in file.items], images) as copies:
            rest = iter(copies)
            files = [file._replace(items=[next(rest) for _ in file.items]) for file in files]
            plan, placed, added = prepare(campaign, files, choices)
            samples = store(campaign, plan, placed.chosen)
        store_suggestions(campaign, placed.stored)
        remove_images(images_of(samples) - images_of(copies), images)
        added = added._replace(fuller=show_fuller(campaign, plan.fuller))
        with notices.progress("Indexing"):
            catch_up(campaign)
    with campaign.database.read() as db:
        roles = outcomes.count_roles(db)
    for notice in missing_steps(campaign.settings, roles):
        notices.warn(notice)
    return added


def check_share(gold_share: float | None) -> None:
    """Refuse a share of gold that is not a share."""
    if gold_share is not None and not 0 <= gold_share <= 1:
        raise InputError("The share of gold must be from 0 to 1.", "Change --gold-share.")


def prepare(campaign: Campaign, files: Sequence[Intake], choices: Choices) -> Prepared:
    """Work out what adding these files would do. Nothing is stored."""
    settings, share = campaign.settings, choices.gold_share
    if share is None:
        share = 1.0 if choices.answers_given else settings.gold.item_share
    check_share(share)
    answering = choices.answers_given or bool(choices.training_ids)
    plan = plan_add(campaign, files, match=not choices.keep_duplicates, answering=answering)
    known, training, random = plan.known, choices.training, Random(choices.seed)
    named = [n if n in known else plan.aliases.get(n, n) for n in choices.training_ids]
    if training is None:
        lacking = settings.training.items - plan.taught
        training = 0 if named else max(min(lacking, len(known), len(plan.items) // 2), 0)
    taught = pick_training(known, training, named, random, files[0].path if files else None)
    hidden = pick_gold(known, taught, share, random)
    chosen = with_roles(plan, taught, hidden)
    offered = [*choices.suggested, *(item for file in files for item in file.items)]
    placed = place_suggestions(campaign, plan, chosen, offered)
    counts: Counter[str] = Counter()
    for source in plan.sources:
        if not source.is_adopted:
            counts.update(source.counts())
    counts["duplicates"] -= len(plan.studies.heirs)
    added = Added(
        training=taught,
        gold=len(hidden),
        regular=len(chosen) - len(taught) - len(hidden),
        replaced_samples=plan.samples is not None,
        doubtful=len(plan.studies.doubtful),
        suggested=placed.total,
        **{name: counts[name] for name in ("records", "duplicates", "empty")},
    )
    return Prepared(plan, placed, added)
