"""A campaign's evidence as the tables that `aggregate pairs` takes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.pairs.task.entries import OUTCOMES, ids_of, listed_entries

_COLUMNS = {"left": pl.String(), "right": pl.String(), "outcome": pl.Int8()}


def comparison_table(
    readings: Iterable[tuple[str, str, StoredAnswer]], ids: Mapping[str, Sequence[str]]
) -> pl.DataFrame:
    """Each reading, with the entries on the sides where its worker saw them.

    Args:
        ids: Those of each pair's entries, by its name.
    """
    rows = []
    for item, worker, answer in readings:
        way = -1 if answer.get("swapped") else 1
        left, right = ids[item][::way]
        rows.append((worker, left, right, way * OUTCOMES[answer["better"]], item))
    schema = {"worker": pl.String(), **_COLUMNS, "pair": pl.String()}
    return pl.DataFrame(rows, schema, orient="row")


def gold_table(items: Iterable[Item], gold: Known) -> pl.DataFrame:
    """The trusted answers that say which entry is better, and not just which did better once."""
    meetings: Counter[frozenset[str]] = Counter()
    answered = []
    for item in items:
        meetings[frozenset(ids := ids_of(item))] += 1
        if item.name in gold and not item.text:
            answered.append((*ids, OUTCOMES[gold[item.name]["better"]]))
    rows = [row for row in answered if meetings[frozenset(row[:2])] == 1]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def entry_table(items: Iterable[Item]) -> pl.DataFrame:
    """Each listed entry's `item`, `title`, `text` and `image`."""
    columns = dict.fromkeys(("item", "title", "text", "image"), pl.String)
    return pl.DataFrame(sorted(listed_entries(items).values()), columns, orient="row")
