"""The tables. Any change here needs a migration in `migrations/versions/`.

`readings` and `ledger` are the evidence, and are only appended to. The counters in `campaign`,
`queue`, `workers` and `sittings` change in the same transaction as the rows that they count, so
that a request costs the same however large the campaign is. Times are Unix seconds.
"""

from decimal import Decimal
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)

REVISION = "0002"
MAX_ID = 2**31 - 1


class Money(TypeDecorator[Decimal]):
    """An exact amount, stored as a whole number of ten-thousandths."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value * 10_000)

    def process_result_value(self, value: Any, dialect: Dialect) -> Decimal | None:
        if value is None:
            return None
        cents, rest = divmod(int(value), 100)
        return Decimal(int(value)).scaleb(-4) if rest else Decimal(cents).scaleb(-2)


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
_Json = JSON(none_as_null=True)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _required(name: str, sql_type: Any, default: Any = None) -> Column[Any]:
    return Column(name, sql_type, nullable=False, default=default)


def _role() -> Column[str]:
    """Training, gold or regular. The database keeps the column's released name."""
    return Column("kind", Text, nullable=False, key="role")


def _link(name: str, table: str, *, key: bool = False) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=False, primary_key=key)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


# A query uses a partial index only if it spells out the same condition, with no parameters.
HAS_ROOM = "taken < wanted"
IS_FRESH = "fresh"
IS_OPEN = "state = 'open'"

campaign = Table(
    "campaign",
    metadata,
    _id(),
    _required("secret", Text),
    Column("password_hash", Text),
    _required("paused", Boolean, False),
    _required("samples", Boolean, False),  # Whether the items are still the template's.
    Column("rules", _Json),  # The settings that the stored items were last brought in line with.
    _required("committed", Money, Decimal(0)),  # The ledger's total, plus open leases.
    _required("revision", BigInteger, 0),  # Rises with each change that a fit would notice.
    _required("fitted_revision", BigInteger, 0),
    _required("refit_due_at", Double, 0.0),
    _required("refit_took", Double, 0.0),  # The length of the last fit, in seconds.
    Column("refitted_at", Double),
    Column("refit_error", Text),
)

attempts = Table(
    "attempts",
    metadata,
    Column("key", Text, primary_key=True),
    _required("made", Integer),
    _required("expires_at", Double),
)

invitations = Table(
    "invitations",
    metadata,
    _id(),
    Column("token", Text, nullable=False, unique=True),
    _required("group_name", Text),
    _required("created_at", Double),
    _required("revoked", Boolean, False),
)

items = Table(
    "items",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _required("title", Text),
    _required("text", Text),
    _required("passages", _Json),
    _required("image", Text),
    Column("gold", _Json),
    Column("payload", _Json),
)

# The changing part of each item, kept apart so that a lease does not rewrite its text.
queue = Table(
    "queue",
    metadata,
    _link("item_id", "items", key=True),
    _role(),
    _required("position", Integer, 0),  # The order of training items.
    _required("wanted", Integer),  # Readings to buy whatever the model says.
    _required("taken", Integer, 0),  # Readings, plus open leases.
    _required("readings", Integer, 0),
    _required("lot", Double),  # Uniform, and drawn again at each lease: the random order.
    _required("audit_lot", Double),  # Uniform, and drawn once: the lowest are the audit sample.
    _required("fresh", Boolean, False),  # Whether it has changed since the last fit.
    _partial_index("ix_queue_random", "lot", where=HAS_ROOM),
    _partial_index("ix_queue_least_read", "taken", "lot", where=HAS_ROOM),
    _partial_index("ix_queue_fresh", "taken", "lot", where=IS_FRESH),
    Index(None, "role", "taken", "lot"),
)

workers = Table(
    "workers",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _required("recruited", Boolean),  # Whether the name came in their link.
    _required("group_name", Text),
    Column("invitation_id", Integer, ForeignKey("invitations.id")),
    Column("token_hash", Text, unique=True),
    _required("joined_at", Double),
    Column("consented_at", Double),
    _required("quiz_tries", Integer, 0),
    Column("quiz_score", Double),
    Column("qualified", Boolean),  # Null until they pass the quiz or run out of tries.
    _required("surveyed", Boolean, False),
    Column("survey", _Json),
    _required("blocked", Boolean, False),
    _required("erased", Boolean, False),
    _required("out_of_gold", Boolean, False),
    _required("strikes", Integer, 0),  # Failed gold items in a row.
    _required("readings", Integer, 0),
    _required("trained", Integer, 0),
    _required("earned", Money, Decimal(0)),
    Column("lease_id", Integer),  # Their latest assignment, until they move on from it.
    Column("sitting_id", Integer),
)

sittings = Table(
    "sittings",
    metadata,
    _id(),
    _link("worker_id", "workers"),
    _required("study", Text),
    _required("submission", Text),
    _required("started_at", Double),
    Column("ended_at", Double),
    Column("outcome", Text),
    Column("ending", Text),
    _required("readings", Integer, 0),
    _required("seconds", Double, 0.0),
    Index(None, "worker_id"),
)

assignments = Table(
    "assignments",
    metadata,
    _id(),
    _link("worker_id", "workers"),
    _link("item_id", "items"),
    _role(),
    _required("reason", Text),
    _required("detail", Text),
    _required("price", Money),
    _required("state", Text),  # open, done or lapsed.
    _required("leased_at", Double),
    _required("expires_at", Double),
    _partial_index("ix_assignments_open", "expires_at", where=IS_OPEN),
    sqlite_autoincrement=True,  # A browser may still hold the number of a deleted sample's lease.
)

readings = Table(
    "readings",
    metadata,
    _link("assignment_id", "assignments", key=True),
    _link("worker_id", "workers"),
    _link("item_id", "items"),
    _link("sitting_id", "sittings"),
    _required("position", Integer),  # 1, 2, … for each worker.
    _required("answer", _Json),  # In the form that the task stores.
    Column("score", Double),
    _required("seconds", Double),
    _required("submitted_at", Double),
    UniqueConstraint("worker_id", "item_id"),
    Index(None, "item_id"),
)

ledger = Table(
    "ledger",
    metadata,
    _id(),
    _link("worker_id", "workers"),
    _required("reason", Text),
    _required("amount", Money),
    _required("created_at", Double),
    Index(None, "worker_id"),
)

payouts = Table(
    "payouts",
    metadata,
    _id(),
    _required("study", Text),
    _required("state", Text),  # sending, paid or cancelled.
    Column("remote_id", Text),
    _required("created_at", Double),
    _required("updated_at", Double),
)

payout_lines = Table(
    "payout_lines",
    metadata,
    _link("payout_id", "payouts", key=True),
    _link("worker_id", "workers", key=True),
    _required("amount", Money),
)

# The last four tables are the snapshot that a refit publishes. All of it can be derived again.
conclusions = Table(
    "conclusions",
    metadata,
    _link("item_id", "items", key=True),
    _required("answer", _Json),
    _required("probabilities", _Json),
    _required("doubt", Double),
    Index(None, "doubt"),
)

offers = Table(
    "offers",
    metadata,
    _link("item_id", "items", key=True),
    Column("group_name", Text, primary_key=True),
    _required("priority", Double),
    Index(None, "group_name", "priority", "item_id"),
)

estimates = Table(
    "estimates",
    metadata,
    _link("worker_id", "workers", key=True),
    _required("rates", _Json),
)

reading_values = Table(
    "reading_values",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    _required("contents", LargeBinary),
)
