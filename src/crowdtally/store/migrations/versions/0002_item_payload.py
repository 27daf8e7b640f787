"""Give items a payload, and record which kind of answer the campaign holds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("items", sa.Column("payload", sa.JSON()))
    op.drop_table("outlooks")  # Derived from the readings. The next fit fills its successor.
    op.create_table(
        "reading_values",
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("contents", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("revision", name="pk_reading_values"),
    )
    campaign = sa.table("campaign", sa.column("rules", sa.JSON()))
    if rules := op.get_bind().scalar(sa.select(campaign.c.rules)):
        kind = "spans" if "" in rules.pop("choices") else "labels"
        op.get_bind().execute(campaign.update().values(rules=rules | {"kind": kind, "task": None}))
