"""Telling papers apart where they share an id, as they do when each export counts from 1."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from crowdtally.data.dois import id_key
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.syntax.markup import plain_text

_ENDING = re.compile(r"(#[0-9a-f]{12})+\Z")


class Paper(NamedTuple):
    """What tells one paper from another. Whatever is not known is empty."""

    title: str
    abstract: str
    doi: str = ""
    year: str = ""

    def is_same(self, other: "Paper") -> bool:
        """Whether two records with one id are one paper, though two databases may have sent them.

        To join two papers is the worse error, so any clear difference keeps them apart.
        """
        if self.title_letters != other.title_letters:
            return False
        if self.doi and other.doi:
            return id_key(self.doi) == id_key(other.doi)
        ours, theirs = set(words(self.abstract)), set(words(other.abstract))
        if ours and theirs:
            return 2 * len(ours & theirs) > min(len(ours), len(theirs))
        return not (self.year and other.year) or self.year == other.year

    @property
    def title_letters(self) -> str:
        """What is left of the title without its markup, case, spaces and punctuation."""
        return "".join(words(self.title))

    @property
    def fingerprint(self) -> str:
        """An id that is made from all of the record."""
        return name_for("\n".join(self))


def name_for(text: str) -> str:
    """Make an id from an item's text, so that it is the same in any file and any order."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def text_id(*parts: str) -> str:
    """The id of a table's row that has none, made from all that a worker is shown."""
    return name_for(" ".join(parts).strip())


def title_key(titles: pl.Series) -> pl.Series:
    """What all spellings of a title share, whatever their case and punctuation."""
    return titles.str.to_lowercase().str.replace_all(r"\W+", "")


def title_ids(titles: pl.Series, abstracts: pl.Series) -> pl.Series:
    """Make an id from each title, or from the abstract where there is none."""
    keys = title_key(titles).zip_with(titles != "", abstracts)
    return pl.Series([name_for(key) for key in keys], dtype=pl.String)


def shared_id(name: str) -> str:
    """The id that a paper had before an ending set it apart from others."""
    return id_key(_ENDING.sub("", name))


def distinct_ids(
    ids: pl.Series, papers: pl.DataFrame, lines: Sequence[int | None], warnings: WarningCounts
) -> pl.Series:
    """Give an ending, made from the title, to each id that different papers share.

    Args:
        ids: Each record's id.
        papers: A column for each field of `Paper`, with no nulls.
        lines: Each record's line.
        warnings: Where to say which ids were changed.
    """
    rows = (ids.is_duplicated() & ((papers["title"] != "") | (papers["abstract"] != ""))).arg_true()
    names, papers = ids.gather(rows), papers.select(Paper._fields)[rows]
    endings = title_ids(papers["title"], papers["abstract"])
    titles = pl.DataFrame({"id": names, "ending": endings}).select(pl.n_unique("ending").over("id"))
    firsts: dict[str, Paper] = {}
    found, example = [], ""
    for row, name, ending, count, fields in zip(
        rows, names, endings, titles.to_series(), papers.iter_rows(), strict=True
    ):
        paper, own = Paper(*fields), f"{name}#{ending}" if count > 1 else name
        if not firsts.setdefault(own, paper).is_same(paper):  # As two called "Editorial" are not.
            own = f"{name}#{paper.fingerprint}"
        if own != name:
            example = example or own
            warnings.add(lengthened(example), lines[row])
        found.append(own)
    return ids.clone().scatter(rows, found) if found else ids


def lengthened(example: str) -> str:
    """What a warning calls the papers whose ids were changed."""
    return f"Papers that shared their id with another, and got a longer one such as {example}"


def words(text: str) -> list[str]:
    """The words of a text, without its markup, case and punctuation."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", plain_text(text)).casefold())
