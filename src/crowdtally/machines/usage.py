"""The tokens that requests used, and what they cost."""

from dataclasses import astuple, dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Self


class Prices(NamedTuple):
    """What a million tokens cost."""

    input: Decimal
    output: Decimal


@dataclass(frozen=True)
class Usage:
    """A sum over requests. The tokens leave out the `unreported` ones, whose server did not say."""

    requests: int = 0
    unreported: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def of_request(cls, tokens: tuple[int, int] | None) -> Self:
        """The usage of one request."""
        return cls(1, 1) if tokens is None else cls(1, 0, *tokens)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def cost(self, prices: Prices) -> Decimal:
        """What the reported tokens cost."""
        return (self.input_tokens * prices.input + self.output_tokens * prices.output) / 1_000_000

    def as_sent(self, prices: Prices | None) -> dict[str, Any]:
        """The field for the campaign. It is left out unless the whole is known."""
        if self.unreported or not self.requests:
            return {}
        tokens = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return {"usage": tokens | {"cost": prices and f"{self.cost(prices):f}"}}
