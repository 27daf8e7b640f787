"""Keep each Prolific study's cost, and whether the campaign was restored from a backup."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("studies_cost", "fee_share"):
        op.add_column(
            "campaign", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        )
    op.add_column(
        "campaign", sa.Column("restored", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "studies",
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("is_draft", sa.Boolean(), nullable=False),
        sa.Column("had_sitting", sa.Boolean(), nullable=False),
        sa.Column("rewards", sa.BigInteger(), nullable=False),
        sa.Column("fees", sa.BigInteger(), nullable=False),
        sa.Column("bonuses", sa.BigInteger(), nullable=False),
        sa.Column("unreviewed_since", sa.Double()),
        sa.Column("read_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("study", name="pk_studies"),
    )
