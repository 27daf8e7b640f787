"""What every audit offers, whatever the kind of answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl

from crowdtally.audit.sheets import Answers
from crowdtally.data.frames import Frame, like
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.maths import stratified
from crowdtally.maths.stratified import Stratum
from crowdtally.notices import warn


class Measure(NamedTuple):
    """One figure: the ratio that its strata give, times `scale`. The model `expected` another."""

    question: str
    name: str
    strata: list[Stratum]
    scale: int = 1
    expected: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class Audit(ABC):
    """A random sample of a result, with all that is needed to weigh its answers.

    It keeps the result as it was when drawn, so merging again changes no estimate.

    Attributes:
        sample: The items to check, in random order: `item` and any `question`, or `doc`.
    """

    noun: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]
    instructions: ClassVar[str]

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

    def __repr__(self) -> str:
        return f"<Audit: {self.drawn.height:,} of {self.population:,} {self.noun}s>"

    # What follows serves the rest of crowdtally, and is not part of the public interface.

    @property
    def population(self) -> int:
        """How many there were to draw from."""
        return int(self.strata["size"].sum())

    def figures(self, checked: pl.DataFrame, *, foresee: bool = False) -> pl.DataFrame:
        """The table of estimates; with `foresee`, of `more_checks` and `model_expected` too."""
        rows = []
        for question, name, strata, scale, expected in self._measures(checked):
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

    @abstractmethod
    def checked(self, answers: Answers, options: TableOptions) -> pl.DataFrame:
        """The drawn rows that have an answer, with it."""

    @abstractmethod
    def sheet(self, rows: pl.DataFrame, texts: pl.DataFrame | None) -> pl.DataFrame:
        """The sheet for some of the drawn rows."""

    @abstractmethod
    def gold(self, checked: pl.DataFrame) -> pl.DataFrame:
        """The answers, as `aggregate --gold` takes them."""

    @abstractmethod
    def reliability(self, checked: pl.DataFrame) -> pl.DataFrame:
        """Groups of answers: the `stated` probability, the share `right`, and the `checks`."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The fields that this kind of audit adds, as plain data."""

    @abstractmethod
    def _measures(self, checked: pl.DataFrame) -> Iterator[Measure]: ...

    def _report_gaps(self, checked: pl.DataFrame, strays: list[str], source: StrPath) -> None:
        """Say which answers are not in the sample, and which of the sample have none."""
        if checked.is_empty():
            cause = f"only others, such as {strays[0]!r}" if strays else "nothing is filled in"
            problem = f"No {self.noun} of the sample has an answer here: {cause}."
            raise InputError(problem, "Fill in the sheet that `audit draw` wrote.", source=source)
        if strays:
            warn(
                f"Answers that are not in the sample were left out: {len(strays):,}, such as "
                f"{strays[0]!r}. Only a random sample gives fair figures.",
                source,
            )
        if len(blank := self.drawn.join(checked, on=self.keys, how="anti", maintain_order="left")):
            warn(
                f"Drawn {self.noun}s with no answer: {len(blank):,} of {self.drawn.height:,}, "
                f"such as {', '.join(map(repr, blank['item'][:3]))}. The intervals are wider for "
                "it, and hold only if these were not skipped for being hard.",
                source,
            )
