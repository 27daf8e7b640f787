"""Reading new items, and the answers already known for them, in a campaign's own terms."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items import pubmed
from crowdtally.data.dois import with_known_dois
from crowdtally.data.items import Item, Known, storable
from crowdtally.errors import InputError
from crowdtally.formats.citations.identity import text_id
from crowdtally.formats.options import TableOptions
from crowdtally.task import Task


def read_new_items(task: Task, path: Path, options: TableOptions) -> list[Item]:
    """Read a file of items or of PMIDs, with any answers that it holds. Drop empty items."""
    pmids = pubmed.read_pmids(path)
    found = task.read_items(path if pmids is None else pubmed.fetch_items(pmids), options)
    kept = [
        item._replace(title=storable(item.title), text=storable(item.text))
        for item in found
        if item.title.strip() or item.text.strip() or item.image or item.payload
    ]
    if not kept:
        raise InputError(
            "No item here has a title, text or image to show.",
            "Name the column of text with --text-column.",
            source=path,
        )
    if odd := next((item.name for item in kept if storable(item.name) != item.name), None):
        raise InputError(f"The id {odd!r} is not text.", "Change it.", source=path)
    if empty := len(found) - len(kept):
        notices.warn(f"Items left out because they have nothing to show: {empty:,}.", path)
    return kept


def read_known(task: Task, path: Path, items: Sequence[Item], options: TableOptions) -> Known:
    """Read a file of gold or truth, and keep what it says about these items."""
    by_name = {item.name: item for item in items}
    known = task.read_known(path, by_name, options)
    theirs = pl.Series(list(known), dtype=pl.String)
    ours = with_known_dois(theirs, pl.Series(list(by_name), dtype=pl.String))
    # A table with no column of ids gives a paper one that is made from its text.
    made = {text_id(item.title, item.text): item.name for item in items if item.title}
    ours = pl.Series([name if name in by_name else made.get(name, name) for name in ours])
    if ours.to_list() != list(known):
        names = dict(zip(theirs, ours, strict=True))
        as_spelled = {their: by_name[our] for their, our in names.items() if our in by_name}
        with notices.collecting(quiet=True):  # The task checks the answers against these items too.
            known = task.read_known(path, as_spelled, options)
        known = {names[name]: answer for name, answer in known.items()}
    kept = {name: answer for name, answer in known.items() if name in by_name}
    if not kept:
        remedy = f"Check that it holds answers, under ids such as {next(iter(by_name), '')!r}."
        raise InputError("This file has answers for none of the items.", remedy, source=path)
    if strays := sorted(known.keys() - kept.keys()):
        example = f"{len(strays):,}, such as {strays[0]!r}"
        notices.warn(f"Answers left out because there is no such item: {example}.", path)
    return kept
