"""Keep each search file, each whole record that it held, and the pairs that may be duplicates."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_FIELDS = (
    *("name", "title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "database", "format", "fields"),
)
_INDEXES = (
    *(("records", column) for column in ("item_id", "own_item_id", "source_id")),
    *(("pairs", column) for column in ("source_id", "first_id", "second_id")),
    ("pairs", "state", "changed_at", "id", "source_id"),
    ("pairs", "by_hand", "state", "source_id"),
    ("item_sources", "source_id"),
)


def upgrade() -> None:
    op.create_table(
        "sources",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "kind", "file_name")),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        *(sa.Column(n, sa.Integer(), nullable=False) for n in ("records", "duplicates", "empty")),
        sa.Column("plain_items", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
    )
    op.create_table(
        "records",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer()),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("own_item_id", sa.Integer()),
        sa.Column("own_role", sa.Text()),
        sa.Column("line", sa.Integer()),
        *(sa.Column(name, sa.Text(), nullable=False) for name in _FIELDS),
        sa.PrimaryKeyConstraint("id", name="pk_records"),
        *_links("records", source_id="sources", item_id="items", own_item_id="items"),
    )
    op.create_table(
        "pairs",
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("id", "source_id", "first_id", "second_id")
        ),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("by_hand", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pairs"),
        *_links("pairs", source_id="sources", first_id="records", second_id="records"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "item_sources",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("item_id", "source_id")),
        sa.PrimaryKeyConstraint("item_id", name="pk_item_sources"),
        *_links("item_sources", item_id="items", source_id="sources"),
    )
    op.create_table(
        "staged",
        *(sa.Column(n, sa.Integer(), nullable=False) for n in ("item_id", "wanted")),
        sa.Column("role", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("lot", "audit_lot")),
        sa.PrimaryKeyConstraint("item_id", name="pk_staged"),
        *_links("staged", item_id="items"),
    )
    for table, *columns in _INDEXES:
        op.create_index("_".join(("ix", table, *columns)), table, columns)


def _links(table: str, **targets: str) -> list[sa.ForeignKeyConstraint]:
    return [
        sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}")
        for column, target in targets.items()
    ]
