"""The tables of search results: each file, each whole record that it held, and their duplicates.

The records of one study share an `item_id`, and its `joined` pairs link them as a tree. To undo a
join is therefore to cut the study in two.
"""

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
    required("plain_items", sa.Integer, 0),  # Its items that have no record, such as images.
    required("digest", sa.Text, ""),  # Of its records, by which the same file is known again.
)

records = table(
    "records",
    link("source_id", "sources"),
    sa.Column("item_id", sa.ForeignKey("items.id")),  # The live item of its study.
    required("shown", sa.Boolean),  # Whether that item was made from this record.
    sa.Column("own_item_id", sa.ForeignKey("items.id")),  # Made from it, and perhaps retired.
    sa.Column("own_role", sa.Text),  # The role that its own item had until it was retired.
    required("name", sa.Text),
    sa.Column("line", sa.Integer),
    *(required(name, sa.Text) for name in FIELDS),
    sa.Index(None, "item_id"),
    sa.Index(None, "own_item_id"),
    sa.Index(None, "source_id"),
)

pairs = table(
    "pairs",
    link("source_id", "sources"),  # The pair counts once this one is complete.
    link("first_id", "records"),
    link("second_id", "records"),
    required("state", sa.Text),  # doubtful, joined or apart.
    required("by_hand", sa.Boolean, False),
    required("reason", sa.Text),
    required("changed_at", sa.Double),
    sa.Index(None, "state", "changed_at", "id", "source_id"),
    sa.Index(None, "by_hand", "state", "source_id"),
    sa.Index(None, "source_id"),
    sa.Index(None, "first_id"),
    sa.Index(None, "second_id"),
    sqlite_autoincrement=True,  # A browser may still hold the number of a deleted one.
)

item_sources = table(
    "item_sources",
    link("item_id", "items", key=True),
    link("source_id", "sources"),
    sa.Index(None, "source_id"),
)

# The places in the queue that the items of an unfinished add will take, all at one moment.
staged = table(
    "staged",
    link("item_id", "items", key=True),
    required("role", sa.Text),
    required("wanted", sa.Integer),
    required("lot", sa.Double),
    required("audit_lot", sa.Double),
)
