"""Saving a form in the campaign's files, which puts it in force."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from crowdtally.campaign.folder import PAGE_FILES, SETTINGS_FILE, Campaign, read_page
from crowdtally.campaign.reloading import as_edited, is_edited
from crowdtally.campaign.settings import Settings
from crowdtally.campaign.settings_changes import check_settings, follow_settings
from crowdtally.campaign.settings_file import write_text
from crowdtally.campaign.setup.faults import note_faults
from crowdtally.campaign.setup.forms import Form
from crowdtally.campaign.setup.toml_edits import edited, loads
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.store.database import Transaction

_CHANGED_MEANWHILE = (
    "Somebody else changed this section after you opened it. Their changes are now shown with "
    "yours. Look them over, and save again."
)
_UNUSED_EDIT = (
    "The campaign's files hold an edit that is not in use. Mend or discard it first: "
    "open Set up in another tab to keep what you typed here."
)


def values_of(campaign: Campaign) -> dict[str, Any]:
    """Everything that a form can show, with the defaults filled in."""
    settings = campaign.settings
    pages = {page: getattr(campaign, page) for page in PAGE_FILES}
    return {**settings.model_dump(mode="json"), **to_jsonable_python(settings.task), **pages}


def save(campaign: Campaign, form: Form) -> bool:
    """Save a form, or leave the files as they are and put the reasons in its `problems`."""
    try:
        with campaign.database.write() as db:
            _save(as_edited(campaign, db), db, form)
    except CrowdtallyError as error:
        form.problems[""] = f"{error.problem} {error.remedy}".strip()
    return not form.problems


def discard_edit(campaign: Campaign) -> None:
    """Write what is in force over whichever file has an edit that cannot be used."""
    with campaign.database.write() as db:
        now = as_edited(campaign, db)
        if not now.settings_problem:
            return
        write_text(now.folder / SETTINGS_FILE, now.settings_text)
        for page, file in PAGE_FILES.items():
            try:
                read_page(now.folder, page)
            except InputError:
                write_text(now.folder / file, getattr(now, page))


def _save(campaign: Campaign, db: Transaction, form: Form) -> None:
    if campaign.settings_problem:
        raise InputError(_UNUSED_EDIT)
    values = values_of(campaign)
    shown = Form.showing(form.section, values)
    is_behind = form.catch_up(shown)
    pages = {page: values[page] for page in PAGE_FILES}
    wanted = form.applied(shown, loads(campaign.settings_text) | pages)
    typed_pages = {page: wanted.pop(page, "") for page in PAGE_FILES}
    try:
        settings = Settings.model_validate(wanted)
    except ValidationError as error:
        note_faults(form, error)
    if not form.problems and settings == campaign.settings and not _new_pages(typed_pages, pages):
        return  # Nothing was changed, or the form has been sent twice.
    if is_behind:
        raise InputError(_CHANGED_MEANWHILE)
    if form.problems:
        return
    for page, text in _new_pages(typed_pages, pages).items():
        write_text(campaign.folder / PAGE_FILES[page], text and f"{text}\n")
    if settings != campaign.settings:
        _write_settings(campaign, db, settings, edited(campaign.settings_text, wanted))


def _new_pages(typed: dict[str, str], pages: dict[str, str]) -> dict[str, str]:
    return {page: text for page, text in typed.items() if text != pages[page]}


def _write_settings(campaign: Campaign, db: Transaction, settings: Settings, text: str) -> None:
    """The file is written last, so a failure undoes the rest. After a crash it is taken up anew."""
    path = campaign.folder / SETTINGS_FILE
    if not _means(text, settings):
        problem = f"{SETTINGS_FILE} is laid out in a way that this form cannot change safely."
        raise InputError(problem, "Make the change in the file itself.")
    check_settings(db, settings, path, strict=True)
    follow_settings(db, settings, text)
    if is_edited(campaign):
        raise InputError("The files were edited just now.", "Save again.")
    write_text(path, text)


def _means(text: str, settings: Settings) -> bool:
    try:
        return Settings.model_validate(loads(text)) == settings
    except ValueError:
        return False
