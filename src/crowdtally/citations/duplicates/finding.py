"""`find_duplicates`: from search files to studies, by way of a person's decisions."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crowdtally import files
from crowdtally.citations.duplicates.decisions import Decisions, guarded, side_by_side
from crowdtally.citations.duplicates.matching import Matches, match_records
from crowdtally.citations.duplicates.searches import read_searches
from crowdtally.data.frames import Frame, blank_like, like
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.records import COMMON
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import TABLE_FORMATS, append_csv, write_table


@dataclass(frozen=True, repr=False)
class Duplicates:
    """The studies among some records. Its frames are of the kind that came in."""

    _records: pl.DataFrame
    _doubtful: pl.DataFrame
    _kind: Frame
    _inputs: tuple[StrPath, ...]

    @property
    def records(self) -> Frame:
        """Every record's `id`, `study`, `file`, `line`, `title`, `reason` and `doubtful`."""
        return like(self._listing(), self._kind)

    @property
    def unique(self) -> Frame:
        """The fullest record of each study, with its `id` and its bibliographic fields."""
        return like(self._unique().select("id", *COMMON[1:]), self._kind)

    @property
    def doubtful(self) -> Frame:
        """Pairs for a person, side by side. Those whose `same` is already given come last."""
        return like(self._doubtful, self._kind)

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of `records`, `duplicates`, `studies` and open `doubtful` pairs."""
        records, studies = self._records.height, self._records["study"].n_unique()
        doubtful = self._doubtful.filter(same="").height
        counts = {"records": records, "duplicates": records - studies, "studies": studies}
        return counts | {"doubtful": doubtful}

    def __repr__(self) -> str:
        return f"Duplicates({', '.join(f'{name}={n}' for name, n in self.counts.items())})"

    def save(self, path: StrPath) -> None:
        """Write `records` as a table or, if the name ends in `.ris`, one whole record a study."""
        format = output_format(path)
        with files.new_file(path, inputs=self._inputs) as scratch:
            if format == "ris":
                from crowdtally.formats.citations.writing import write_records

                write_records(self._unique(), scratch, "ris")
            else:
                write_table(self._listing(), scratch, format)

    def save_doubtful(self, path: StrPath) -> None:
        """Write `doubtful` as CSV, to fill in with a spreadsheet."""
        with files.new_file(path, inputs=self._inputs) as scratch, scratch.open("wb") as file:
            file.write(codecs.BOM_UTF8)  # Excel needs it to read accents.
            append_csv(guarded(self._doubtful), file, header=True)

    def _listing(self) -> pl.DataFrame:
        return self._records.select("id", "study", "file", "line", "title", "reason", "doubtful")

    def _unique(self) -> pl.DataFrame:
        return self._records.filter(pl.col("id") == pl.col("study"))


def find_duplicates(
    records: StrPath | Frame | Sequence[StrPath | Frame],
    *,
    decisions: StrPath | Frame | None = None,
    options: TableOptions = DETECT,
) -> Duplicates:
    """Find the records of one paper, within one search or across several.

    Args:
        records: A file of citations or a table of them, or a list of those.
        decisions: Pairs that a person decided: the ids `first` and `second`, and `same`, which is
            yes, no or empty. This is the form of the result's `doubtful`.
        options: How to read `records`, if that is not detected.

    Raises:
        InputError: An input holds no citations, or the decisions cannot all be followed.
    """
    searches = list(records) if isinstance(records, list | tuple) else [records]
    table = read_searches(searches, options)
    decided = Decisions.read(decisions, table["id"])
    matches = match_records(table, together=decided.together, apart=decided.apart)
    decided.check(matches.study)
    doubtful = side_by_side(table, matches.doubtful, decided)
    kind = pl.DataFrame() if files.is_path(searches[0]) else blank_like(searches[0])
    return Duplicates(_with_studies(table, matches), doubtful, kind, files.paths_among(*searches))


def output_format(path: StrPath) -> str:
    """The format that `Duplicates.save` writes under this name."""
    format = Path(path).suffix.lower().removeprefix(".") or "csv"
    if format not in (*TABLE_FORMATS, "ris"):
        remedy = "End its name in .csv for each record's study, or in .ris for one record of each."
        raise InputError(f"Cannot write duplicates as {format!r}.", remedy, source=path)
    return format


def _with_studies(records: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Name each study after its fullest record, and say why each record was joined or doubted."""
    studies = (
        records.with_row_index("row")
        .with_columns(group=pl.Series(matches.study), fullness=pl.Series(matches.fullness))
        .with_columns(study=pl.col("id").sort_by(-pl.col("fullness"), "id").first().over("group"))
    )
    reasons = _each_way(matches.joined).unique("row", keep="first").select("row", "reason")
    partners = (
        _each_way(matches.doubtful)
        .with_columns(doubtful=pl.lit(records["id"]).gather(pl.col("other")))
        .group_by("row")
        .agg(pl.col("doubtful").sort().str.join("; "))
    )
    for more in (reasons, partners):
        studies = studies.join(more, on="row", how="left", maintain_order="left")
    return studies.with_columns(pl.col("reason", "doubtful").fill_null(""))


def _each_way(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each pair twice, with either record as `row`."""
    ways = [("first", "second"), ("second", "first")]
    ranked = pairs.with_row_index("rank")
    both = pl.concat(ranked.select("rank", "reason", row=one, other=two) for one, two in ways)
    return both.sort("rank").cast({"row": pl.UInt32})
