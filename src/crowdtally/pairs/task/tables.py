"""A campaign's evidence as the tables that `aggregate pairs` takes."""

from collections import Counter

import polars as pl

from crowdtally.pairs.task.entries import OUTCOMES, ids_of, listed_entries
from crowdtally.task import Evidence

_COLUMNS = {"left": pl.String(), "right": pl.String(), "outcome": pl.Int8()}


def comparison_table(evidence: Evidence) -> pl.DataFrame:
    """Each reading, with the entries on the sides where its worker saw them."""
    rows = []
    for item, worker, answer in evidence.readings:
        way = -1 if answer.get("swapped") else 1
        left, right = ids_of(evidence.items[item])[::way]
        rows.append((worker, left, right, way * OUTCOMES[answer["better"]], item))
    schema = {"worker": pl.String(), **_COLUMNS, "pair": pl.String()}
    return pl.DataFrame(rows, schema, orient="row")


def gold_table(evidence: Evidence, *, unread: bool = False) -> pl.DataFrame:
    """The trusted answers that say which entry is better, and not just which did better once."""
    items = evidence.items
    meetings = Counter(frozenset(ids_of(item)) for item in items.values())
    rows = [
        (*ids_of(items[name]), OUTCOMES[answer["better"]])
        for name, answer in evidence.gold(unread=unread).items()
        if not items[name].text and meetings[frozenset(ids_of(items[name]))] == 1
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def entry_table(evidence: Evidence) -> pl.DataFrame:
    """Each listed entry's `item`, `title`, `text` and `image`."""
    columns = dict.fromkeys(("item", "title", "text", "image"), pl.String)
    return pl.DataFrame(
        sorted(listed_entries(evidence.items.values()).values()), columns, orient="row"
    )
