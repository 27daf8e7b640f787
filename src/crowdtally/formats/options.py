"""What a user can say about a file when detection is not enough."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from crowdtally.errors import InputError

Layout = Literal["auto", "long", "wide"]

NAMEABLE_ROLES = ("item", "worker", "label", "question", "text")
_CITATION_PARTS = ("title", "abstract", "authors", "year", "journal")


@dataclass(frozen=True)
class TableOptions:
    """How to read a file. Whatever is left unset is detected.

    Attributes:
        item: The name of the column of item or document ids.
        worker: The name of the column of worker ids.
        label: The name of the column of labels.
        question: The name of the column that says which question a label answers.
        text: The name of the column or field that holds each document's text.
        layout: `long` for one row a label, `wide` for one column a worker.
        format: The name of the file's format.
        sheet: The name of a workbook's sheet.
        delimiter: The character between cells, or `tab`.
        decimal: The decimal mark, `.` or `,`.
        encoding: The text encoding, such as `cp1251`.
        recode: New names for labels, by their old ones. An empty name leaves a label out.
        choice_separator: What parts several choices in one cell, or `none` if nothing does.
        empty: What it means where a worker chose or marked nothing: that this is their
            `answer`, or that the item is `unread`.
        skip_bad_spans: Leave out the spans that are faulty, in place of refusing the file.
        trust_offsets: Take offsets as code points, whatever quotations or word edges suggest.
        multiple: Workers ticked all the choices that apply, so each choice is a question.
    """

    item: str | None = None
    worker: str | None = None
    label: str | None = None
    question: str | None = None
    text: str | None = None
    layout: Layout = "auto"
    format: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    recode: Mapping[str, str] = field(default_factory=dict, hash=False)
    choice_separator: str | None = None
    empty: Literal["auto", "answer", "unread"] = "auto"
    skip_bad_spans: bool = False
    trust_offsets: bool = False
    multiple: bool = False

    def named_columns(self) -> dict[str, str]:
        """The columns that the user named, by their role."""
        return {role: name for role in NAMEABLE_ROLES if (name := getattr(self, role))}

    def refuse_multiple(self, what: str) -> None:
        """Stop if `multiple` is set, for `what` is read in a way that has no ticks."""
        if self.multiple:
            raise InputError(f"--multiple does not apply to {what}.", "Leave it out.")

    def for_companion(self) -> "TableOptions":
        """The options that also hold for a file beside the main one, such as its gold."""
        return replace(self, text=None, layout="auto", format=None, delimiter=None, encoding=None)


@dataclass(frozen=True)
class CitationOptions(TableOptions):
    """The same, with the names of the columns that hold the parts of a citation."""

    title: str | None = None
    abstract: str | None = None
    authors: str | None = None
    year: str | None = None
    journal: str | None = None

    def named_columns(self) -> dict[str, str]:
        """The columns that the user named, by their role or their part of a citation."""
        parts = {part: name for part in _CITATION_PARTS if (name := getattr(self, part))}
        return super().named_columns() | parts


DETECT = TableOptions()
