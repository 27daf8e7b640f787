"""What every audit offers, whatever the kind of answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import polars as pl

from crowdtally.audit.sheets import Answers, each_of
from crowdtally.data.frames import Frame, like
from crowdtally.data.items import Conclusion, Known
from crowdtally.errors import InputError
from crowdtally.files import source_of
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.classes import Positive
from crowdtally.maths import stratified
from crowdtally.maths.stratified import Stratum
from crowdtally.notices import warn
from crowdtally.reports.notebook import Preview, previewed


class Measure(NamedTuple):
    """One figure: the ratio that its strata give, times `scale`. The model `expected` another."""

    question: str
    name: str
    strata: list[Stratum]
    scale: int = 1
    expected: float | None = None


@previewed
@dataclass(kw_only=True, eq=False, repr=False)
class Audit(ABC):
    """A random sample of a result, with all that is needed to weigh its answers.

    It keeps the result as it was when drawn, so merging again changes no estimate.

    Attributes:
        sample: The items to check, in random order: `item` and any `question`, or `doc`.
    """

    kind: ClassVar[str]
    table_name: ClassVar[str]  # The main table in a folder of results.
    unit: ClassVar[str]  # What one check covers, as a noun.
    keys: ClassVar[tuple[str, ...]]  # The columns of `drawn` that name a unit.
    instructions: ClassVar[str]  # How to fill in the sheet.
    what_is_right: ClassVar[str] = ""  # For the report, where it is not obvious.

    sample: Frame
    drawn: pl.DataFrame
    strata: pl.DataFrame

    def estimate(self, answers: Answers, *, options: TableOptions = DETECT) -> Frame:
        """Return each `measure` with its `estimate`, and its 95% interval from `low` to `high`.

        Args:
            answers: A filled sheet, or a file or frame like gold; or a list of them.
            options: How to read the files.
        """
        return like(self.figures(self.checked(answers, options)), self.sample)

    def checks_to_halve(self, answers: Answers, *, options: TableOptions = DETECT) -> Frame:
        """Return each `measure` with about how many `more_checks` would halve its interval."""
        figures = self.figures(self.checked(answers, options), foresee=True)
        return like(figures.drop("estimate", "low", "high", "model_expected"), self.sample)

    # What follows serves the rest of crowdtally, and is not part of the public interface.

    @classmethod
    def draw(cls, merged: Any, size: int, seed: int, first_size: int) -> Self:
        """Draw from what `read` returned. The sample holds the one of `first_size`."""
        if size < 1:
            raise InputError(f"The size is {size}.", "Give how many to check, such as 150.")
        most = merged.rows.height
        audit = cls._draw(merged, min(size, most), seed, min(first_size, most))
        if audit.drawn.height < size:
            warn(f"There are only {audit.drawn.height:,} {cls.unit}s to check, so all were drawn.")
        return audit

    @property
    def population(self) -> int:
        """How many there were to draw from."""
        return int(self.strata["size"].sum())

    @property
    def has_one_question(self) -> bool:
        """Whether each check is of a whole item, and not of one of its several answers."""
        return "question" not in self.strata or self.strata["question"].n_unique() == 1

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that this kind of audit adds, which are plain data."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f not in fields(Audit)}

    def record(self) -> dict[str, Any]:
        """All of it, as plain data."""
        tables = {"drawn": self.drawn.to_dicts(), "strata": self.strata.to_dicts()}
        return {"settings": self.settings} | tables

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `record`."""
        drawn, strata = (
            pl.DataFrame(record[name], infer_schema_length=None) for name in ("drawn", "strata")
        )
        return cls(sample=drawn["item",], drawn=drawn, strata=strata, **record["settings"])

    def checked(self, answers: Answers, options: TableOptions) -> pl.DataFrame:
        """The drawn rows that have an answer, with it. It warns of the others, and of strays."""
        checked, strays = self._match(answers, options)
        source = ", ".join(str(source_of(each, "answers")) for each in each_of(answers))
        if checked.is_empty():
            cause = f"only others, such as {strays[0]!r}" if strays else "nothing is filled in"
            problem = f"No {self.unit} of the sample has an answer here: {cause}."
            raise InputError(problem, "Fill in the sheet that `audit draw` wrote.", source=source)
        if strays:
            warn(
                f"Answers that are not in the sample were left out: {len(strays):,}, such as "
                f"{strays[0]!r}. Only a random sample gives fair figures.",
                source,
            )
        if len(blank := self.drawn.join(checked, on=self.keys, how="anti", maintain_order="left")):
            warn(
                f"Drawn {self.unit}s with no answer: {len(blank):,} of {self.drawn.height:,}, "
                f"such as {', '.join(map(repr, blank['item'][:3]))}. The intervals are wider for "
                "it, and hold only if these were not skipped for being hard.",
                source,
            )
        return checked

    def figures(
        self, checked: pl.DataFrame, *, foresee: bool = False, shares: bool = True
    ) -> pl.DataFrame:
        """The table of estimates; with `foresee`, of `more_checks` and `model_expected` too.

        Without `shares`, it leaves out the share of each class.
        """
        rows = []
        for question, name, strata, scale, expected in self._measures(checked):
            if name.startswith("share:") and not shares:
                continue
            row = stratified.interval(strata)._asdict()
            if scale > 1:
                row = {key: round(share * scale, 6) for key, share in row.items()}
            if foresee:
                more = checked.height * (stratified.growth_to_halve(strata) - 1)
                row["more_checks"] = min(
                    int(float(f"{math.ceil(more):.2g}")), self.population - checked.height
                )
                row["model_expected"] = expected
            rows.append({"question": question, "measure": name} | row)
        table = pl.DataFrame(
            rows, schema_overrides={"estimate": pl.Float64}, infer_schema_length=None
        )
        return table if table["question"].ne("").any() else table.drop("question")

    def _preview(self) -> Preview:
        rows: list[tuple[str, int | str]] = [
            (f"{self.unit}s to check", self.drawn.height),
            ("drawn from", self.population),
            ("first in the sample", ", ".join(self.drawn["item"][:5])),
            ("next", "check `sample`, and give the answers to `estimate`"),
        ]
        return Preview(f"Audit of {self.kind}", rows, rest=".sample")

    # What each kind of answer supplies.

    @staticmethod
    @abstractmethod
    def recognises(results: Any) -> bool:
        """Whether this result, frame, file or folder is of this kind."""

    @staticmethod
    @abstractmethod
    def read(results: Any, positive: Positive | None) -> Any:
        """Read a result into what `_draw` takes, whose `rows` are the units to draw from."""

    @staticmethod
    @abstractmethod
    def read_stored(task: Any, merged: Mapping[str, Conclusion], known: Known) -> Any:
        """As `read`, from a campaign's task and its answers by item.

        A conclusion that has no probabilities is taken as sure.
        """

    @abstractmethod
    def checked_stored(self, answers: Known) -> pl.DataFrame:
        """As `checked`, from answers as a campaign stores them."""

    @classmethod
    @abstractmethod
    def _draw(cls, merged: Any, size: int, seed: int, first_size: int) -> Self: ...

    @abstractmethod
    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        """The sheet for some of the drawn rows."""

    def shown(self, rows: pl.DataFrame) -> pl.Series:
        """The ids of the items whose text the sheet shows for these rows."""
        return rows["item"]

    def write_for_other_tools(self, folder: Path) -> None:  # noqa: B027
        """Write any files with which the expert could work outside the sheet."""

    @abstractmethod
    def _match(self, answers: Answers, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
        """The drawn rows that have an `answer`, with it; and the ids that were not drawn."""

    @abstractmethod
    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]: ...

    @abstractmethod
    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        """The answers, as `aggregate --gold` takes them."""

    @abstractmethod
    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        """Groups of answers: `stated` probability, share `right`, and any `low` and `high`."""
