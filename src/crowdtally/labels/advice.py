"""Which items need another reading, for people who collect labels elsewhere."""

import polars as pl

from crowdtally.adaptive.choosing import advise
from crowdtally.adaptive.policy import Policy
from crowdtally.data.frames import Frame
from crowdtally.files import StrPath
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.labels.aggregate import aggregate_labels
from crowdtally.labels.policy import Outlook


def next_labels(
    labels: StrPath | Frame,
    *,
    policy: Policy,
    items: StrPath | Frame | None = None,
    groups: StrPath | Frame | None = None,
    gold: StrPath | Frame | None = None,
    positive: str | None = None,
    options: TableOptions = DETECT,
) -> pl.DataFrame:
    """Fit the labels so far, and put each item that is not gold to the policy.

    Returns:
        The table of `label_policy.advise`.
    """
    result = aggregate_labels(
        labels,
        gold=gold,
        groups=groups,
        items=items,
        positive=positive,
        seed=policy.seed,
        options=options,
    )
    policy.check_groups(result.model.table_.groups)
    outlook = Outlook.of(result.model)
    undecided = result.model.item_table().filter(~pl.col("gold"))["item"]
    ids = undecided.unique().sort().to_list()
    return advise(outlook, policy, ids, outlook.readings[outlook.item_rows(ids)])
