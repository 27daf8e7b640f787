"""Keep reasons and notes, who settled an item, and each item's outcome with an index of its words.

Every item starts stale, so the outcomes are filled in when they are first wanted.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OUTCOMES: dict[str, Any] = {
    "item_id": sa.Integer(),
    **dict.fromkeys(("role", "stage", "answer", "settled_by", "reason", "votes"), sa.Text()),
    "readings": sa.Integer(),
    "queued": sa.Boolean(),
    "turn": sa.Double(),
    "title": sa.Text(),
    "shares": sa.JSON(),
}
_WORDS = {
    "sqlite": [
        "CREATE TABLE item_words (rowid integer PRIMARY KEY, words text NOT NULL)",
        "CREATE VIRTUAL TABLE item_words_index "
        "USING fts5(words, content='', columnsize=0, detail=none, tokenize=ascii)",
    ],
    "postgresql": [
        "CREATE TABLE item_words (rowid integer PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX ix_item_words_words ON item_words USING gin (words)",
    ],
}


def upgrade() -> None:
    for table in ("items", "readings"):
        op.add_column(table, sa.Column("exclusion_reason", sa.Text()))
        op.add_column(table, sa.Column("note", sa.Text()))
    op.add_column("items", sa.Column("settled_by", sa.Text()))
    op.add_column("campaign", sa.Column("settings_text", sa.Text()))
    op.create_index("ix_assignments_item_id", "assignments", ["item_id"])
    _partial_index("ix_readings_scored", "readings", ["worker_id", "score"], "score IS NOT NULL")
    op.create_index("ix_readings_worker_id_position", "readings", ["worker_id", "position"])
    op.add_column("queue", sa.Column("chance", sa.Double(), nullable=False, server_default="0"))
    op.add_column("queue", sa.Column("skipped_at", sa.Double()))
    op.add_column(
        "queue", sa.Column("stale", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    _partial_index("ix_queue_stale", "queue", ["item_id"], "stale")
    _partial_index("ix_queue_likeliest", "queue", ["taken", "chance", "lot"], "taken < wanted")
    op.create_table(
        "outcomes",
        *(sa.Column(name, sql_type, nullable=False) for name, sql_type in _OUTCOMES.items()),
        sa.Column("whole_answer", sa.JSON()),
        sa.Column("probability", sa.Double()),
        sa.PrimaryKeyConstraint("item_id", name="pk_outcomes"),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_outcomes_item_id"),
    )
    for column in ("title", "answer", "probability", "readings", "settled_by", "role", "reason"):
        op.create_index(f"ix_outcomes_{column}_item_id", "outcomes", [column, "item_id"])
    _partial_index("ix_outcomes_queued", "outcomes", ["turn", "item_id"], "queued")
    op.create_table(
        "outcome_totals",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_outcome_totals"),
    )
    op.create_index("ix_outcome_totals_measure", "outcome_totals", ["measure"])
    for statement in _WORDS[op.get_bind().dialect.name]:
        op.execute(statement)


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)
