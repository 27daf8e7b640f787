"""`crowdtally add`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import CampaignFolder, with_table_options
from crowdtally.formats.options import TableOptions

if TYPE_CHECKING:
    from crowdtally.campaign.items.adding import Added


@with_table_options
def command(
    folder: CampaignFolder,
    file: Annotated[
        Path, Argument(help="A corpus, citations, a table, a folder of texts or images, or PMIDs.")
    ],
    more: Annotated[
        list[Path] | None, Argument(help="Other files, such as the same search in other databases.")
    ] = None,
    training: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Annotated items to train on. Default: training.items."),
    ] = None,
    gold_share: Annotated[
        float | None,
        Option(
            metavar="X",
            help="The share of annotated items that become gold. Default: gold.item_share, "
            "or all with --gold.",
        ),
    ] = None,
    training_ids: Annotated[
        str, Option(metavar="ID,…", help="The training items, in order, instead of a pick.")
    ] = "",
    gold: Annotated[
        Path | None, Option(metavar="FILE", help="Known answers, if FILE does not hold them.")
    ] = None,
    suggestions: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A tagger's spans, for workers to correct, in these items or any added earlier.",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the picks.")] = 0,
    source: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Where the files are from, such as PubMed: once for all, or once for each. "
            "Default: the database that a file names, or else its own name.",
        ),
    ] = None,
    keep_duplicates: Annotated[
        bool,
        Option("--keep-duplicates", help="Join only the records that share an id and a title."),
    ] = False,
    *,
    options: TableOptions,
) -> None:
    """Add items to a campaign. The first file replaces the template's samples."""
    from crowdtally.campaign.folder import open_campaign
    from crowdtally.campaign.items.adding import add_items
    from crowdtally.suggesting import SuggestingTask

    with open_campaign(folder) as campaign:
        added = add_items(
            campaign,
            file,
            *(more or ()),
            training=training,
            gold_share=gold_share,
            training_ids=[name.strip() for name in training_ids.split(",") if name.strip()],
            gold=gold,
            suggestions=suggestions,
            seed=seed,
            sources=source or (),
            keep_duplicates=keep_duplicates,
            options=options,
        )
    instead = ", in place of the samples" if added.replaced_samples else ""
    if added.training or added.gold or added.regular or not added.suggested:
        console.say(
            f"Added {len(added.training):,} training, {added.gold:,} gold and {added.regular:,} "
            f"ordinary items{instead}."
        )
    if added.training:
        console.say(f"Training: {', '.join(added.training)}")
    if isinstance(campaign.settings.task, SuggestingTask):
        _say_what_marks_became(added, gold is not None, suggestions is not None)
    if added.records:
        _say_what_was_joined(added)


def _say_what_marks_became(added: "Added", gold_named: bool, suggestions_named: bool) -> None:
    if (added.training or added.gold) and not gold_named:
        console.say("Their marks are trusted as answers. Give a program's with --suggestions.")
    if added.suggested or suggestions_named:
        console.say(f"Items given suggestions, for workers to correct: {added.suggested:,}.")


def _say_what_was_joined(added: "Added") -> None:
    from crowdtally.reports.page import counted

    empty = f", and {added.empty:,} with nothing to screen" if added.empty else ""
    joined = counted(added.duplicates, "duplicate")
    console.say(f"Counted {counted(added.records, 'record')}: {joined} joined{empty}.")
    if added.fuller:
        console.say(f"Unread items replaced by a fuller record of their study: {added.fuller:,}.")
    if added.doubtful:
        console.say(f"Doubtful pairs, to decide on the Duplicates page: {added.doubtful:,}.")
