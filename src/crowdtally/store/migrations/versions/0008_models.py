"""Let models be workers, and keep the answers that programs suggest to people."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_REQUIRED: tuple[tuple[str, str, Any, Any], ...] = (
    ("invitations", "for_models", sa.Boolean(), sa.false()),
    ("outcomes", "model_readings", sa.Integer(), "0"),
    ("queue", "model_taken", sa.Integer(), "0"),
    ("queue", "model_readings", sa.Integer(), "0"),
    ("queue", "excluded", sa.Boolean(), sa.false()),
    ("workers", "skipped", sa.Integer(), "0"),
    ("workers", "busy_until", sa.Double(), "0"),
    ("workers", "reached_lot", sa.Double(), "0"),
)
_OPTIONAL: tuple[tuple[str, str, Any], ...] = (
    ("assignments", "input_tokens", sa.Integer()),
    ("assignments", "output_tokens", sa.Integer()),
    ("assignments", "cost", sa.BigInteger()),
    ("assignments", "skip_reason", sa.Text()),
    ("assignments", "skipped_before", sa.Integer()),
    ("assignments", "suggestion", sa.JSON()),
    ("items", "suggested", sa.JSON()),
    ("workers", "model", sa.Text()),
    ("workers", "input_tokens", sa.BigInteger()),
    ("workers", "output_tokens", sa.BigInteger()),
    ("workers", "cost", sa.BigInteger()),
)
_PARTIAL_INDEXES = (
    ("assignments", "held", ["worker_id"], "state = 'open'"),
    ("assignments", "skipped", ["worker_id", "id"], "state = 'skipped'"),
    ("queue", "before_models", ["audit_lot"], "model_taken = 0 AND taken < wanted"),
    ("queue", "after_models", ["taken", "lot"], "model_taken > 0 AND taken < wanted"),
    ("workers", "models", ["busy_until"], "model IS NOT NULL"),
)


def upgrade() -> None:
    for table, name, sql_type, default in _REQUIRED:
        op.add_column(table, sa.Column(name, sql_type, nullable=False, server_default=default))
    for table, name, sql_type in _OPTIONAL:
        op.add_column(table, sa.Column(name, sql_type))
    for table, name, columns, condition in _PARTIAL_INDEXES:
        where = sa.text(condition)
        op.create_index(
            f"ix_{table}_{name}", table, columns, sqlite_where=where, postgresql_where=where
        )
    op.create_index("ix_queue_audit_lot", "queue", ["audit_lot"])
    op.create_index("ix_assignments_item_id_worker_id", "assignments", ["item_id", "worker_id"])
    op.drop_index("ix_assignments_item_id", "assignments")
    op.create_table(
        "prompts",
        sa.Column("worker_id", sa.Integer(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("worker_id", name="pk_prompts"),
        sa.ForeignKeyConstraint(["worker_id"], ["workers.id"], name="fk_prompts_worker_id"),
    )
