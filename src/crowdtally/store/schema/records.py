"""The tables of search results: each file, and each whole record that it held."""

import sqlalchemy as sa

from crowdtally.store.schema.parts import link, required, table

FIELDS = (
    *("title", "abstract", "authors", "year", "journal", "volume", "issue", "pages"),
    *("doi", "pmid", "database", "format", "fields"),
)

sources = table(
    "sources",
    required("name", sa.Text),  # As the flow diagram has it, such as PubMed.
    required("kind", sa.Text),  # database, register or other.
    required("file_name", sa.Text),
    required("added_at", sa.Double),
    required("complete", sa.Boolean, False),  # Until then, it counts nowhere.
    required("records", sa.Integer, 0),
    required("duplicates", sa.Integer, 0),  # Its records that have an item, and are not shown.
    required("empty", sa.Integer, 0),  # Its records that have nothing to screen.
)

records = table(
    "records",
    link("source_id", "sources"),
    sa.Column("item_id", sa.ForeignKey("items.id")),  # The live item of its study.
    required("shown", sa.Boolean),  # Whether that item was made from this record.
    required("name", sa.Text),
    sa.Column("line", sa.Integer),
    *(required(name, sa.Text) for name in FIELDS),
    sa.Index(None, "item_id"),
    sa.Index(None, "source_id"),
)
