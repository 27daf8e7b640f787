"""Keep track of newcomers, of who blocked a worker, and of readings that are set aside.

Workers who are already in a campaign do not count as newcomers. Who made a block was not recorded.
One that came on a third failure in a row is put down to gold, and one that came on no failure to
the organiser. The rest stay unknown, so that a corrected answer cannot lift them.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_REQUIRED: tuple[tuple[str, str, Any, Any], ...] = (
    ("queue", "newcomers", sa.Integer(), "0"),
    ("workers", "newcomer", sa.Boolean(), sa.false()),
    ("workers", "allowance", sa.BigInteger(), "0"),
    ("workers", "allowance_until", sa.Double(), "0"),
    ("workers", "pardoned_readings", sa.Integer(), "0"),
    ("workers", "set_aside", sa.Boolean(), sa.false()),
)
_ENDED_ON_FAILED_GOLD = """
    strikes > 0 AND EXISTS (
        SELECT 1 FROM readings JOIN assignments ON assignments.id = readings.assignment_id
        WHERE readings.worker_id = workers.id AND readings.position = workers.readings
        AND assignments.kind = 'gold'
    )
"""


def upgrade() -> None:
    for table, name, sql_type, default in _REQUIRED:
        op.add_column(table, sa.Column(name, sql_type, nullable=False, server_default=default))
    op.add_column("workers", sa.Column("origin", sa.Text()))
    op.add_column("workers", sa.Column("blocked_by", sa.Text()))
    op.add_column("estimates", sa.Column("quality", sa.Double()))
    op.add_column("estimates", sa.Column("warning_sign", sa.Text()))
    op.execute("UPDATE campaign SET revision = revision + 1")  # The next fit fills those two.
    op.create_index("ix_workers_origin_joined_at", "workers", ["origin", "joined_at"])
    blame = "UPDATE workers SET blocked_by = '{}' WHERE blocked AND {}"
    op.execute(blame.format("organiser", f"NOT ({_ENDED_ON_FAILED_GOLD})"))
    op.execute(blame.format("gold", f"strikes >= 3 AND {_ENDED_ON_FAILED_GOLD}"))
    op.execute("UPDATE workers SET pardoned_readings = readings WHERE strikes = 0")
