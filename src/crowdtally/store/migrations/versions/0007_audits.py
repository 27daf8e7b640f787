"""Keep the organiser's audits."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "audits",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double()),
        sa.Column("last_item", sa.Integer(), nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.Column("handed", sa.Integer(), nullable=False),
        sa.Column("passed", sa.Integer(), nullable=False),
        sa.Column("before_batch", sa.Integer(), nullable=False),
        sa.Column("items_changed", sa.Boolean(), nullable=False),
        sa.Column("answers_changed", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audits"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audited_results",
        sa.Column("audit_id", sa.Integer(), nullable=False),
        sa.Column("drawn", sa.JSON()),
        sa.Column("contents", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("audit_id", name="pk_audited_results"),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_audited_results_audit_id"),
    )
    op.create_table(
        "checks",
        sa.Column("audit_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON()),
        sa.Column("elsewhere", sa.Boolean(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("audit_id", "position", name="pk_checks"),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_checks_audit_id"),
    )
    op.create_index("ix_checks_item", "checks", ["item"])
