"""The option that names a kind of answer, where a file does not show it."""

from typing import Annotated, Literal

from typer import Option

Kind = Annotated[
    Literal["labels", "spans", "ratings", "pairs"] | None,
    Option(help="The kind of answer. Ratings look like labels, so they need it."),
]
