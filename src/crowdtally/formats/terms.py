"""A dictionary for the tagger: a list of terms, each with an optional kind."""

import polars as pl

from crowdtally.files import StrPath
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import read_table

MAX_KINDS = 100


def read_terms(path: StrPath) -> list[tuple[str, str]]:
    """Read (term, kind) pairs, with an empty kind where none is given.

    A CSV file, workbook or Parquet file has a `term` column and may have a `label` column. Any
    other file has one term a line, and may follow it with a tab and its kind.
    """
    source = Source(path)
    if source.suffix == ".csv" or source.syntax in ("excel", "parquet"):
        rows = _table_rows(source)
    elif source.syntax == "text":
        rows = [tuple([*line.split("\t"), ""][:2]) for _, line in source.lines()]
    else:
        raise source.error("This is not a list of terms.", "Write one term on each line.")
    terms = [(term.strip(), kind.strip()) for term, kind in rows if term.strip()]
    if terms and tuple(map(str.lower, terms[0])) in (("term", ""), ("term", "label")):
        del terms[0]
    if not terms:
        raise source.error("There are no terms here.", "Write one term on each line.")
    if (n_kinds := len({kind for _, kind in terms})) > MAX_KINDS:
        raise source.error(
            f"The terms are of {n_kinds:,} kinds, and the limit is {MAX_KINDS}.",
            "Put the term first, and then its label or nothing. Leave out concept ids.",
        )
    return terms


def _table_rows(source: Source) -> list[tuple[str, ...]]:
    table = read_table(source.path)
    columns = {name.strip().lower(): name for name in table.columns}
    if "term" not in columns:
        raise source.error(
            "This table has no `term` column.",
            "Add that header, or save the terms as a .txt file with one on each line.",
        )
    kind = pl.col(columns["label"]) if "label" in columns else pl.lit("")
    return table.select(term=pl.col(columns["term"]), kind=kind).fill_null("").rows()
