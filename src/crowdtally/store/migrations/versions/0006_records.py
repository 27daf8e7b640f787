"""Keep each search file, and each whole record that it held."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_FIELDS = (
    *("name", "title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "database", "format", "fields"),
)


def upgrade() -> None:
    op.create_table(
        "sources",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "kind", "file_name")),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        *(sa.Column(n, sa.Integer(), nullable=False) for n in ("records", "duplicates", "empty")),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
    )
    op.create_table(
        "records",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer()),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("line", sa.Integer()),
        *(sa.Column(name, sa.Text(), nullable=False) for name in _FIELDS),
        sa.PrimaryKeyConstraint("id", name="pk_records"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_records_source_id"),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_records_item_id"),
    )
    op.create_index("ix_records_item_id", "records", ["item_id"])
    op.create_index("ix_records_source_id", "records", ["source_id"])
