"""Starting a campaign from a template."""

import shutil
import tomllib
from pathlib import Path
from random import Random
from typing import Any

from crowdtally import files
from crowdtally.campaign.folder import DATABASE_FILE, Campaign, open_campaign
from crowdtally.campaign.items.images import copied_images
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.template_list import ABOUT_FILE, template_folder
from crowdtally.data.items import IMAGE_FOLDER, Item
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.store import items, state
from crowdtally.store.database import Transaction
from crowdtally.task import Task


def create_campaign(folder: StrPath, template: str) -> Campaign:
    """Make a campaign that is ready to run on the template's samples, and return it open.

    It starts on SQLite in its own folder, whatever database the environment names.
    """
    folder = Path(folder)
    with files.new_files(folder) as scratch:
        copy_template(template, scratch)
        with (
            open_campaign(scratch, database=scratch / DATABASE_FILE) as campaign,
            campaign.database.write() as db,
        ):
            add_samples(db, template, campaign.settings, scratch, campaign.random)
        refuse_to_replace(folder, scratch)
    return open_campaign(folder, database=folder / DATABASE_FILE)


def copy_template(template: str, folder: Path) -> None:
    """Copy a template's settings, and its pages with their pictures."""
    shutil.copytree(
        template_folder(template),
        folder,
        ignore=shutil.ignore_patterns("samples*", ABOUT_FILE),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )


def add_samples(
    db: Transaction, template: str, settings: Settings, folder: Path, random: Random
) -> None:
    """Store a template's samples, and copy their images into a campaign's folder."""
    samples = [
        item._replace(gold=None) if item.role == "regular" else item
        for item in sample_items(template, settings.task)
    ]
    with copied_images(samples, folder / IMAGE_FOLDER) as new:
        items.add(db, new, quota(settings), random)
        state.change(db, samples=True)


def refuse_to_replace(folder: Path, scratch: Path) -> None:
    """Stop a new campaign, made in `scratch`, from landing on anything in `folder`."""
    for new in sorted(path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file()):
        if (folder / new).exists():
            remedy = "Choose a new folder for the campaign."
            raise InputError(f"This folder already has a {new}.", remedy, source=folder)


def sample_items(template: str, task: Task) -> list[Item]:
    """A template's samples, each with its true answer as `gold`, whatever its role."""
    source = template_folder(template)
    samples = tomllib.loads((source / "samples.toml").read_text(encoding="utf-8"))["samples"]
    return [task.from_sample(_sample(sample, source)) for sample in samples]


def _sample(sample: dict[str, Any], template: Path) -> Item:
    return Item(
        name=sample["id"],
        title=sample.get("title", ""),
        text=sample.get("text", ""),
        image=str(template / sample["image"]) if "image" in sample else "",
        payload=sample.get("payload"),
        gold=sample.get("answers"),
        role=sample["role"],
    )
