"""Let workers' requests run side by side, and the fitter in a process of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for column in (
        sa.Column("edits", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("refit_wanted", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("fitter", sa.Text()),
        sa.Column("fitter_seen_at", sa.Double()),
        sa.Column("fitter_died_at", sa.Double()),
    ):
        op.add_column("campaign", column)
    # The values of readings have more fields now, so the next fit must make them again.
    op.execute("DELETE FROM reading_values")
    op.execute("UPDATE campaign SET revision = revision + 1, refit_due_at = 0")
    # Alembic would copy the whole table to add a check on SQLite.
    op.execute("ALTER TABLE queue ADD spare INTEGER CONSTRAINT no_overfill CHECK (spare >= 0)")
    is_survey = sa.text("reason = 'survey'")
    op.create_index(
        "ix_ledger_survey",
        "ledger",
        ["worker_id"],
        unique=True,
        sqlite_where=is_survey,
        postgresql_where=is_survey,
    )
    op.create_table(
        "purses",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("committed", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("spare", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_purses"),
        sa.CheckConstraint("spare >= 0", name="no_overspend"),
    )
