"""Who is compared with whom, and what each of them costs."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import polars as pl

from crowdtally.data.groups import model_names, worker_prices
from crowdtally.errors import InputError
from crowdtally.notices import warn


class Roles(NamedTuple):
    """`table` has a row for each worker, in the order of their codes.

    Its columns are `worker`, `group`, `model` and `price`, and then `challenger` and `person`,
    which are true or false. A model is never a person.
    """

    table: pl.DataFrame

    @classmethod
    def of(cls, workers: pl.Series, groups: pl.DataFrame) -> Self:
        """Every model is a challenger, and everybody else a person."""

        def looked_up(known: Mapping[str, object], dtype: type[pl.DataType]) -> pl.Series:
            return pl.Series([known.get(worker) for worker in workers], dtype=dtype)

        columns = {
            "worker": workers,
            "group": looked_up(dict(groups["worker", "group"].rows()), pl.String).fill_null(""),
            "model": (model := looked_up(model_names(groups), pl.String)),
            "price": looked_up(worker_prices(groups), pl.Float64),
            "challenger": model.is_not_null(),
            "person": model.is_null(),
        }
        return cls(pl.DataFrame(columns))

    def between(self, group: str, people: Collection[str]) -> Self:
        """Compare one group with the people of some others, or else with all other people."""
        challenger = pl.col("group") == (group := self._named(group))
        person = pl.col("person") & ~challenger
        for name in (people := [self._named(name) for name in people]):
            if self.table.filter(person, group=name).is_empty():
                fault = "cannot be compared with itself" if name == group else "has only models"
                raise InputError(f"The group {name!r} {fault}.", "Give --people a group of people.")
        if people:
            person &= pl.col("group").is_in(people)
        return type(self)(self.table.with_columns(challenger=challenger, person=person))

    def priced(self, price: float | None, group_prices: Mapping[str, float]) -> Self:
        """A group's price replaces its workers' own. `price` is for people who have neither."""
        if not all(0 <= each < math.inf for each in (price or 0, *group_prices.values())):
            raise InputError("A price must be 0 or more.", "Change that setting.")
        given = {self._named(name): float(each) for name, each in group_prices.items()}
        by_group = pl.col("group").replace_strict(given, default=None, return_dtype=pl.Float64)
        usual = pl.when(pl.col("model").is_null()).then(pl.lit(price, pl.Float64))
        return type(self)(self.table.with_columns(price=pl.coalesce(by_group, "price", usual)))

    def warn_of_strangers(self, groups: pl.DataFrame) -> None:
        """A worker who is missing from the groups may well be a model."""
        listed = pl.col("worker").is_in(groups["worker"].implode())
        if len(lost := self.table.filter("person", ~listed)["worker"]):
            warn(f"Workers with no group count as people: {len(lost):,}, such as {lost[0]!r}.")

    def _named(self, name: str) -> str:
        """A group as the table spells it."""
        known: list[str] = sorted(set(self.table["group"]) - {""})
        if found := [group for group in known if group.casefold() == name.strip().casefold()]:
            return found[0]
        problem = f"Nobody who answered is in a group named {name!r}."
        if not known:
            raise InputError(
                problem, "Check that the groups and the answers have the same workers."
            )
        listed = ", ".join(map(repr, known[:12])) + " and more" * (len(known) > 12)
        raise InputError(problem, f"Choose from {listed}.")
