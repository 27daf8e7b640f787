"""What a table of groups tells the policy: which groups are models, and what each is paid."""

from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.data.frames import Frame
from crowdtally.data.groups import model_groups
from crowdtally.files import StrPath
from crowdtally.formats.labels import read_groups
from crowdtally.formats.options import DETECT, TableOptions


def with_groups(
    policy: Policy, groups: StrPath | Frame | None, options: TableOptions = DETECT
) -> Policy:
    """Mark the groups of models. A group that has no price yet gets its workers' mean, if any."""
    if groups is None:
        return policy
    with notices.collecting(quiet=True):  # Whoever reads the file next will hear them.
        members = read_groups(groups, options)
    listed: dict[str, float] = {}
    if "price" in members.columns:
        means = members.group_by("group").agg(pl.col("price").mean().round(12))
        listed = dict(means.drop_nulls().sort("group").rows())
    return replace(
        policy,
        group_prices=listed | dict(policy.group_prices),
        model_groups=frozenset(model_groups(members)),
    )
