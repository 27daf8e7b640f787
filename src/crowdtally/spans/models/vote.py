"""Good et al.'s vote: keep each exact span that K or more workers marked."""

import numpy as np
import polars as pl

from crowdtally.errors import InputError
from crowdtally.spans.models.base import SpanModel
from crowdtally.spans.models.suggester import with_suggester, without_its_votes
from crowdtally.spans.reliance import own_votes, voices
from crowdtally.spans.table import EXACT, SpanTable

_PAPER_SHARE = 6 / 15


class SpanVote(SpanModel):
    """Spans stay untouched and may overlap. A span's probability is its share of the readers.

    A suggestion is one vote, and a reading that follows it is only a part of one.

    Args:
        k: The votes that a span needs. By default, the share of the usual number of readers
            that was best in the paper.

    Attributes:
        k_: After `fit`, the K that was used. With suggestions, the default need not be whole.
    """

    name = "vote"
    uses_gold = False

    def __init__(self, k: int | None = None) -> None:
        if k is not None and k < 1:
            raise InputError(f"K cannot be {k}.", "Give 1 or more.")
        self.k = k

    def settings(self) -> dict[str, float]:
        return {"k": self.k_}

    def candidates(self) -> pl.DataFrame:
        return self.consensus_.filter("chosen").with_columns(probability=1.0)

    def _merge(self, table: SpanTable) -> pl.DataFrame:
        heard = with_suggester(table)
        worth = voices(heard)
        usual = np.minimum(worth, np.median(worth) + 1).mean()
        self.k_ = self.k or max(1, round(_PAPER_SHARE * usual, None if heard is table else 1))
        spans = heard.exact_votes()
        votes, readers = own_votes(heard, spans, EXACT)
        spans = spans.with_columns(probability=votes / readers, chosen=votes >= self.k_)
        return without_its_votes(spans, table, EXACT)
