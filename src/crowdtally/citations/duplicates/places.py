"""Where a paper was published: its year, volume, issue and pages, and its DOI and PMID."""

import polars as pl

from crowdtally.data.dois import DOI

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = rf"\b(?:{_MONTH})|[0-9]+/[0-9]+/[0-9]+|^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
"""Spreadsheets turn "3-12" into a date, and which numbers it held is then lost."""
_LENGTH = r"^(?:[ivxl]+, )?[0-9]+ ?(?:p|pp|pages)\.?$"
_MEETING = r"conference|congress|meeting|abstr|suppl|\bs[0-9]"


def place_columns() -> dict[str, pl.Expr]:
    """The fields of a profile that say where a paper is, from columns in lower case."""
    volume = _number(pl.col("volume"), "([0-9]{1,9})")
    issue = _number(pl.col("issue"), r"^\W*(?:no\W*|pt\W*)?([0-9]{1,9})")
    # A Cochrane review keeps its title and number through updates, and its volume is given as the
    # year, as the issue, or not at all.
    revised = pl.col("journal").str.contains("cochrane")
    venue = pl.concat_str("journal", "volume", "issue", separator=" ")
    in_supplement = pl.col("pages").str.contains(r"^[as][0-9]|^[0-9]+[as]\b")
    doi = pl.col("doi").str.replace_all("%2f", "/").str.extract(f"({DOI})")
    return {
        "year": pl.col("year").str.extract(r"\b((?:1[6-9]|20)[0-9]{2})").cast(pl.Int64),
        "volume": pl.when(~revised).then(volume),
        "issue": pl.when(revised & (volume <= 12))
        .then(pl.coalesce(issue, volume))
        .otherwise(issue),
        **_pages(pl.col("pages")),
        "revised": revised,
        "meeting": venue.str.contains(_MEETING)
        | in_supplement
        | pl.col("title").str.contains(r"\[abstract"),
        "doi": doi.str.replace_all(r"%[0-9a-f]{2}|[^a-z0-9./]|\W+$", ""),
        "pmid": _number(pl.col("pmid"), r"^\D*([0-9]{1,9})(?:\.0)?$"),
    }


def _number(text: pl.Expr, pattern: str) -> pl.Expr:
    number = text.str.extract(pattern).cast(pl.Int64)
    return pl.when(~text.str.contains(_DATE) & (number > 0)).then(number)


def _pages(pages: pl.Expr) -> dict[str, pl.Expr]:
    """The first and last page, without letters. The last of "231-9" is 239."""
    ends = pages.str.extract_groups(r"([0-9]{1,12})(?:[a-z]?\s*[-‐-―−]+\s*[a-z]*([0-9]{1,12}))?")
    first, last = ends.struct[0], ends.struct[1]
    left_out = (first.str.len_bytes().cast(pl.Int64) - last.str.len_bytes()).clip(0)
    known = ~pages.str.contains(f"{_DATE}|{_LENGTH}")
    return {
        "page": pl.when(known).then(first.cast(pl.Int64)),
        "last_page": pl.when(known).then((first.str.head(left_out) + last).cast(pl.Int64)),
    }
