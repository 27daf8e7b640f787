"""From a table of records to studies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from crowdtally.citations.duplicates.blocking import candidate_pairs
from crowdtally.citations.duplicates.clustering import Link, Studies
from crowdtally.citations.duplicates.evidence import Evidence
from crowdtally.citations.duplicates.profiles import Profile, profile_table
from crowdtally.citations.duplicates.rules import Strength, judge

_PAIRS = {"first": pl.Int64, "second": pl.Int64, "reason": pl.String, "similarity": pl.Float64}


@dataclass(frozen=True)
class Matches:
    """Which records are one paper, and which might be.

    A pair has the rows `first` < `second`, a `reason` in words for a reviewer, and the
    `similarity` of the titles, from 0 to 1. At least one of its records is new.
    """

    study: list[int]
    """For each row, the row of its study's first record."""
    joined: pl.DataFrame
    """The pairs that made the studies: one for each join."""
    doubtful: pl.DataFrame
    """The pairs for a person to decide, likeliest first, and at most one for two studies."""
    fullness: list[int]
    """For each row, how well it stands for its study: higher is better."""


def match_records(
    records: pl.DataFrame,
    *,
    studies: Sequence[int] = (),
    apart: Iterable[tuple[int, int]] = (),
    together: Iterable[tuple[int, int]] = (),
) -> Matches:
    """Find the records of each paper. The order of the rows does not change what is found.

    Args:
        records: Any of the columns in `profiles.FIELDS`.
        studies: For each of the first rows, a label of the study that it is already in. Those
            studies are never split, nor joined to each other.
        apart: Pairs of rows that a person kept apart. Their studies are neither joined nor doubted.
        together: Pairs of rows that a person joined.
    """
    apart = list(apart)
    table = _in_fixed_order(records, studies, {row for pair in apart for row in pair})
    rows = table["given"].to_list()
    place = {row: index for index, row in enumerate(rows)}
    profiles = [Profile(*fields) for fields in table.select(Profile._fields).iter_rows()]
    found = Studies(
        profiles,
        earlier={index: int(studies[row]) for index, row in enumerate(rows) if row < len(studies)},
        apart=[(place[first], place[second]) for first, second in apart],
    )
    decided = [
        Link(place[first], place[second], Strength.DECIDED, "Joined by a person", 1.0)
        for first, second in together
    ]
    joined, doubtful = found.gather([*decided, *_links(table, profiles)])
    firsts: dict[int, int] = {}
    study = [firsts.setdefault(found.find(place[row]), row) for row in range(len(rows))]
    fullness = [profiles[place[row]].fullness for row in range(len(rows))]
    return Matches(study, _pairs(joined, rows), _pairs(doubtful, rows), fullness)


def _in_fixed_order(
    records: pl.DataFrame, studies: Sequence[int], decided: set[int]
) -> pl.DataFrame:
    """The profiles, sorted by their content and numbered as `row`.

    `given` is the row in `records`, and `original` is the first of several exact copies.
    """
    labels = pl.Series(list(studies), dtype=pl.Int64)
    alone = pl.when(pl.col("given").is_in(list(decided))).then("given")
    return (
        profile_table(records)
        .with_columns(study=labels.extend_constant(None, records.height - len(labels)))
        .with_row_index("given")
        .with_columns(new=pl.col("study").is_null(), alone=alone)
        .sort(*Profile._fields, "study", "alone", "given")
        .with_row_index("row")
        .with_columns(copy=pl.struct(*Profile._fields, "study", "alone").rle_id())
        .with_columns(original=pl.col("row").first().over("copy"))
    )


def _links(table: pl.DataFrame, profiles: list[Profile]) -> Iterator[Link]:
    is_copy = pl.col("row") != pl.col("original")
    copies = table.filter(is_copy & pl.col("new")).select(first="original", second="row")
    for first, second in pl.concat([copies, candidate_pairs(table.filter(~is_copy))]).iter_rows():
        pair = Evidence.of(profiles[first], profiles[second])
        if verdict := judge(pair):
            yield Link(first, second, *verdict, round(pair.similarity, 3))


def _pairs(links: list[Link], rows: list[int]) -> pl.DataFrame:
    pairs = [
        (*sorted((rows[link.first], rows[link.second])), link.reason, link.similarity)
        for link in links
    ]
    return pl.DataFrame(pairs, schema=_PAIRS, orient="row")
