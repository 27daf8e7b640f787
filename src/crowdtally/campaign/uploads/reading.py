"""Reading an upload's parts, and saying what was understood under the organiser's own names."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.items import pubmed
from crowdtally.campaign.items.intake import (
    LONGEST_SOURCE_NAME,
    Intake,
    fetched_intake,
    read_intake,
    with_answers,
)
from crowdtally.campaign.items.suggestions import (
    is_for_other_texts,
    with_suggestions,
    without_answers,
)
from crowdtally.campaign.uploads.layout import Layout
from crowdtally.campaign.uploads.options import in_page_terms, table_options
from crowdtally.campaign.uploads.status import WITH_ITEMS, Findings, Part
from crowdtally.data.items import Item
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.formats.check import Inspection, check_file
from crowdtally.formats.images import read_image

_FIRSTS = 3
_SHOWN_LETTERS = 200
_MOST_WARNINGS = 30
_NOTHING_SHOWN = ("There is no item column", "No item here has a title")
_PLAIN_TEXTS = "These are plain texts: duplicates are not sought, and no other field is kept."
_NAME_COLUMNS = "For citations, name the columns of titles and abstracts in Reading options."


class Reader:
    """Reads the parts of one upload. With `inspect`, it writes each one's findings afresh.

    Attributes:
        suggested: After `read`, the stored items for which the upload has suggestions.
    """

    def __init__(self, campaign: Campaign, layout: Layout, *, inspect: bool) -> None:
        self._campaign, self._task = campaign, campaign.settings.task
        self._layout, self._inspect = layout, inspect
        self.suggested: list[Item] = []
        self._images: set[Path] = set()

    def read(self, parts: list[Part]) -> list[Intake] | None:
        """The files to add, with any known answers, or None if some part's findings have an error.

        Whatever a part's choice leaves open is filled in. A folder that only holds a table's images
        is taken out of `parts`.
        """
        files = []
        usable = [part for part in parts if not part.unusable]
        for part in usable:
            part.findings = Findings() if self._inspect else part.findings
            if part.choice.use is None and self._path(part).is_dir():
                self._choose_for_folder(part, parts)
            if part.choice.use in (None, *WITH_ITEMS):
                with self._noting(part):
                    files += self._read_items(part)
        answers = _only(usable, "answers", "the known answers")
        suggesting = _only(usable, "suggestions", "the suggestions")
        if any(part.findings.error for part in parts if part not in answers + suggesting):
            return None
        if not files and (answers or not suggesting):
            raise InputError("None of these files is used for items.", "Choose one that is.")
        for part in answers:
            with self._noting(part):
                options = table_options(part.choice.options)
                files = with_answers(self._task, files, self._path(part), options)
                known = {i.name for file in files for i in file.items if i.gold is not None}
                part.findings.counts = {"answers": len(known)}
        for part in suggesting:
            with self._noting(part):
                path, options = self._path(part), table_options(part.choice.options)
                files, self.suggested = with_suggestions(self._campaign, files, path, options)
                given = [*self.suggested, *(item for file in files for item in file.items)]
                part.findings.counts = {"items": sum(i.suggested is not None for i in given)}
        return None if any(part.findings.error for part in answers + suggesting) else files

    def worded(self, message: str) -> str:
        """A reader's message as a page can show it."""
        return self._layout.restore(in_page_terms(message))

    def _path(self, part: Part) -> Path:
        return self._layout.root / part.place

    def _choose_for_folder(self, part: Part, parts: list[Part]) -> None:
        """What lies beside a list of items is seldom meant to be items too."""
        bundle = part.place.partition("/")[0]
        beside = [
            p for p in parts if p.place.startswith(f"{bundle}/") and p.choice.use in WITH_ITEMS
        ]
        files = {path for path in self._path(part).rglob("*") if path.is_file()}
        if files <= self._images:
            parts.remove(part)
        is_spare = files & self._images or (beside and self._layout.bundles[int(bundle)])
        part.choice.use = "nothing" if is_spare else "items"

    @contextmanager
    def _noting(self, part: Part) -> Iterator[None]:
        """Put the block's warnings, and any error, among a part's findings."""
        found, path = part.findings, str(self._path(part))

        def own(message: str) -> str:
            rest = message.removeprefix(f"{path}: ").replace(f"{path}, line ", "Line ", 1)
            return self.worded(rest)

        with notices.collecting(quiet=True) as heard, notices.progress(f"Reading {part.name}"):
            try:
                yield
            except CrowdtallyError as error:
                found.error = own(str(error))
        found.warnings = list(dict.fromkeys([*found.warnings, *map(own, heard)]))[:_MOST_WARNINGS]

    def _read_items(self, part: Part) -> list[Intake]:
        choice, is_open = part.choice, part.choice.use is None
        choice.use = choice.use or "items"
        checked = self._check(part) if self._inspect else None
        try:
            file = self._intake(part)
        except InputError as error:
            if is_open and is_for_other_texts(
                self._task, self._path(part), error, table_options(choice.options)
            ):
                choice.use = "suggestions"
                return []
            if not (is_open and checked and checked.content == "gold"):
                if self._task.screening() and error.problem.startswith(_NOTHING_SHOWN):
                    error.remedy = f"Name the column of text with --text-column. {_NAME_COLUMNS}"
                raise
            choice.use = "answers"
            return []
        if choice.use == "tagged":
            path, options = self._path(part), table_options(choice.options)
            (file,), _ = with_suggestions(self._campaign, [without_answers(file)], path, options)
        elif any(item.suggested is not None for item in file.items):
            choice.use = "tagged"
        for problem in checked.problems if checked and checked.content != "gold" else ():
            notices.warn(problem)
        items = [self._restored(item, self._path(part)) for item in file.items]
        if self._path(part).is_dir():
            bundle = self._layout.bundles[int(part.place.partition("/")[0])]
            loose = "Images" if items[0].image else "Texts"
            file = file._replace(source=Path(bundle).stem or loose)
        elif self._task.screening() and file.records is None and not items[0].image:
            notices.warn(f"{_PLAIN_TEXTS} {_NAME_COLUMNS}")
        source = choice.source or self._layout.restore(file.source)[:LONGEST_SOURCE_NAME].strip()
        file = file._replace(path=Path(part.name), items=items).named(source or "File", choice.kind)
        choice.source, choice.kind = file.source, file.kind
        part.findings.counts, part.findings.firsts = _counts(file), _firsts(file)
        return [file]

    def _check(self, part: Part) -> Inspection | None:
        """`check` takes some files for labels, and refuses them, that serve well as items."""
        with suppress(InputError):
            options = table_options(part.choice.options)
            checked = check_file(self._path(part), options=options, images=False)
            part.findings.format = checked.format
            return checked
        return None

    def _intake(self, part: Part) -> Intake:
        """A list of PMIDs is fetched once, for the preview."""
        path = self._path(part)
        fetched = path.with_name(f"{path.name}.fetched")
        if not fetched.exists() and (pmids := pubmed.read_pmids(path)) is not None:
            pubmed.fetch_records(pmids).write_parquet(scratch := path.with_name("fetching"))
            scratch.replace(fetched)
        if fetched.exists():
            return fetched_intake(self._task, path, pl.read_parquet(fetched, glob=False))
        return read_intake(self._task, path, table_options(part.choice.options))

    def _restored(self, item: Item, path: Path) -> Item:
        """An item under its real name, with an image only if that was uploaded too."""
        if self._layout.mark in item.name:
            item = item._replace(name=self._layout.restore(item.name))
        if item.payload and self._layout.mark in str(item.payload):
            item = item._replace(payload=self._layout.restore_within(item.payload))
        return item.with_images(self._uploaded(image, item, path) for image in item.images)

    def _uploaded(self, named: str, item: Item, path: Path) -> str:
        image = self._layout.image(named, path)
        if image is None:
            raise InputError(
                f"The image of item {item.name} is not among the files that were sent.",
                "Send the table with its images, in one zip or folder.",
            )
        read_image(image, item.name, size=16)
        self._images.add(image)
        return str(image)


def _only(parts: list[Part], use: str, what: str) -> list[Part]:
    """The part that has this use, if any does."""
    found = [part for part in parts if part.choice.use == use]
    if found[1:]:
        raise InputError(f"Only one file can hold {what}.", "Leave the others out.")
    return found


def _counts(file: Intake) -> dict[str, int]:
    answered = sum(item.gold is not None for item in file.items)
    if file.records is None:
        suggested = sum(item.suggested is not None for item in file.items)
        return {"items": len(file.items), "with an answer": answered, "with suggestions": suggested}
    filled = (int((file.records[name] != "").sum()) for name in ("abstract", "doi"))
    counts = dict(zip(("with an abstract", "with a DOI"), filled, strict=True))
    return {"records": file.records.height, **counts, "with an answer": answered}


def _firsts(file: Intake) -> list[tuple[str, str]]:
    if file.records is None:
        lines = [(item.title or item.name, item.text) for item in file.items[:_FIRSTS]]
    else:
        top = file.records.head(_FIRSTS)["title", "abstract", "authors", "journal", "year"]
        lines = [
            (title or "No title", " · ".join(filter(None, (_cut(authors, 80), *rest))) or abstract)
            for title, abstract, authors, *rest in top.iter_rows()
        ]
    return [(_cut(heading), _cut(line)) for heading, line in lines]


def _cut(text: str, letters: int = _SHOWN_LETTERS) -> str:
    return text if len(text) <= letters else text[:letters].rstrip() + "…"
