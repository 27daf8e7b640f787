"""The tables of the organiser's audits.

They name items and do not link to them, so that an audit still tells what was done after an item
has gone.
"""

import sqlalchemy as sa

from crowdtally.store.schema.parts import Json, link, required, table

audits = table(
    "audits",
    required("job", sa.Text),  # sample or recall. Of each, at most one has not ended.
    required("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
    required("last_item", sa.Integer),  # A later item is new, even under a name that it knows.
    required("plan", Json),
    required("progress", Json),  # All that its pages show, as it was last worked out.
    required("handed", sa.Integer, 0),  # How many checks it has.
    required("passed", sa.Integer, 0),  # They are done in order, and so many are behind.
    required("before_batch", sa.Integer, 0),  # How many came before the latest batch.
    required("items_changed", sa.Boolean, True),  # These two say that `progress` is out of date.
    required("answers_changed", sa.Boolean, True),
    required("revision", sa.BigInteger, 0),  # Rises with each change to the row.
    sqlite_autoincrement=True,  # A browser may still hold the number of a deleted one.
)

# What is large and seldom read, kept apart so that an answer does not rewrite it.
audited_results = table(
    "audited_results",
    link("audit_id", "audits", key=True),
    sa.Column("drawn", Json),  # A sample, with its strata.
    required("contents", sa.LargeBinary),  # A Parquet file with a row for each item at the start.
)

checks = table(
    "checks",
    link("audit_id", "audits", key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),  # 1, 2, …
    required("item", sa.Text),
    sa.Column("answer", Json),  # Null until it is reached, or if its item had gone by then.
    required("elsewhere", sa.Boolean, False),  # Whether the answer was given on another page.
    required("corrected", sa.Boolean, False),
    sa.Index(None, "item"),
)
