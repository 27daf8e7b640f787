"""The building blocks of `campaign.toml`, for the campaign's own settings and for each task's."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    Field(coerce_numbers_to_str=True),
]
Count = Annotated[int, Field(ge=1, le=10**6, strict=True)]
Positive = Annotated[float, Field(gt=0, le=10**9)]


class Section(BaseModel):
    """A table of the file. It refuses names that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def check_distinct(names: Iterable[str], what: str) -> None:
    """Refuse a list of settings in which a name comes twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {what} {name!r} is there twice")
