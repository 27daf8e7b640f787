"""A record's profile: its fields in the form in which they are compared."""

from typing import NamedTuple

import polars as pl

from crowdtally.citations.duplicates.names import author_names, journal_names
from crowdtally.citations.duplicates.places import place_columns
from crowdtally.citations.duplicates.registrations import registrations
from crowdtally.citations.duplicates.titles import opening, title_columns
from crowdtally.data.column_folding import folded
from crowdtally.formats.syntax.markup import MARKUP, plain_text

FIELDS = {
    "title": 600,
    "authors": 400,
    "year": 40,
    "journal": 200,
    "volume": 40,
    "issue": 40,
    "pages": 60,
    "doi": 200,
    "pmid": 40,
    "abstract": 400,
}
"""The columns that are compared, and how many characters of each."""


class Profile(NamedTuple):
    """What is known of a record. Missing text is empty, and any other missing field is None."""

    title: str
    year: int | None
    volume: int | None
    page: int | None
    authors: str
    journal: str
    issue: int | None
    last_page: int | None
    doi: str | None
    pmid: int | None
    abstract: str
    signed: str
    """The title with its punctuation, if it has a sign such as + or <."""
    registrations: str
    notice: str
    """Whether it is a correction of, a comment on or a reply to another paper."""
    translated: bool
    meeting: bool
    """Whether it says that it is from a meeting or a supplement."""
    revised: bool
    """Whether its journal publishes new versions under the old title."""

    @property
    def length(self) -> int:
        """How many pages it has, or 0 if that is not known."""
        if self.page is None or self.last_page is None:
            return 0
        return max(self.last_page - self.page + 1, 0)

    @property
    def fullness(self) -> int:
        """How well it stands for its study: by its title, its abstract, its length, the rest."""
        ranked = (self.title, self.abstract, self.length > 2)
        details = (
            self.authors,
            self.year,
            self.journal,
            self.volume,
            self.page,
            self.doi,
            self.pmid,
        )
        rank = sum(bool(field) << place for place, field in enumerate(reversed(ranked)))
        return rank * (len(details) + 1) + sum(map(bool, details))


def profile_table(records: pl.DataFrame) -> pl.DataFrame:
    """Each record's profile, as a row. A column that `records` lacks counts as empty."""
    fields = pl.DataFrame([_field(records, name, length) for name, length in FIELDS.items()])
    return (
        fields.lazy()
        .with_columns(folded(pl.exclude("authors", "abstract")))
        .select(
            **title_columns(pl.col("title")),
            **place_columns(),
            authors=author_names(pl.col("authors")),
            journal=journal_names(pl.col("journal")),
            abstract=opening(pl.col("abstract")),
            registrations=registrations(records),
        )
        .select(Profile._fields)
        .collect()
    )


def _field(records: pl.DataFrame, name: str, length: int) -> pl.Series:
    if name not in records.columns:
        return pl.repeat("", records.height, dtype=pl.String, eager=True).alias(name)
    texts = records[name].cast(pl.String).fill_null("").str.head(length).str.strip_chars()
    texts = texts.replace(["NA", "N/A", "NULL", "nan", "None"], "")  # As programs write "missing".
    marked_up = texts.str.contains(MARKUP).arg_true()
    if marked_up.is_empty():
        return texts
    return texts.scatter(marked_up, [plain_text(text) for text in texts.gather(marked_up)])
