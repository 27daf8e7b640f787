"""The tables behind the organiser's results. All of it is derived, and can be made again."""

import sqlalchemy as sa

from crowdtally.store.schema.parts import Json, link, partial_index, required, table

IS_QUEUED = "queued"
SORTED_BY = ("title", "answer", "probability", "readings", "settled_by")

outcomes = table(
    "outcomes",
    link("item_id", "items", key=True),
    required("role", sa.Text),
    required("stage", sa.Text),
    required("answer", sa.Text),  # The task's headline, or empty.
    sa.Column("whole_answer", Json),
    sa.Column("probability", sa.Double),  # The model's, that the answer is right.
    required("settled_by", sa.Text),  # Empty while it is undecided.
    required("reason", sa.Text),
    required("votes", sa.Text),
    required("readings", sa.Integer),
    required("model_readings", sa.Integer),  # The part of them that models gave.
    required("queued", sa.Boolean),  # Whether it waits for the organiser to settle it.
    required("turn", sa.Double),  # The lowest is first in that queue.
    required("title", sa.Text),  # Its first letters, folded for sorting.
    required("shares", Json),  # What it adds to each total.
    *(sa.Index(None, column, "item_id") for column in (*SORTED_BY, "role", "reason")),
    partial_index("ix_outcomes_queued", "turn", "item_id", where=IS_QUEUED),
)

outcome_totals = table(
    "outcome_totals",
    sa.Column("name", sa.Text, primary_key=True),  # JSON: its measure, and what it is of.
    required("measure", sa.Text),
    required("total", sa.BigInteger),
    sa.Index(None, "measure"),
)
