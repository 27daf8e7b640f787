"""A table of pairs as readings to compare."""

import polars as pl

from crowdtally.comparison.distances import Classes
from crowdtally.comparison.readings import Crowd, Question, Readings
from crowdtally.data.codes import encode
from crowdtally.pairs.table import PairTable, agreement_rows


def pair_crowd(table: PairTable) -> Crowd:
    """An item is a pair, whichever way round it was shown. Its classes are two wins and a tie."""
    rows = agreement_rows(table)
    pairs, worker = encode(rows["item"]), rows["worker"].to_physical().cast(pl.Int32).to_numpy()
    readings = Readings(pairs.codes, worker, Classes(rows["label"].to_numpy() + 1))
    return Crowd(table.workers, [Question("", pairs.names, readings)], "pair")
