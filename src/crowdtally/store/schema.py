"""The tables. Any change here needs a migration in `migrations/versions/`.

`readings` and `ledger` are the evidence, and are only appended to, though a reading's score follows
its gold. The counters in `campaign`, `queue`, `workers` and `sittings` change in the same
transaction as the rows that they count, so that a request costs the same however large the campaign
is. Times are Unix seconds.
"""

from decimal import Decimal
from typing import Any

import sqlalchemy as sa

REVISION = "0004"
MAX_ID = 2**31 - 1


class Money(sa.TypeDecorator[Decimal]):
    """An exact amount, stored as a whole number of ten-thousandths."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value * 10_000)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Decimal | None:
        if value is None:
            return None
        cents, rest = divmod(int(value), 100)
        return Decimal(int(value)).scaleb(-4) if rest else Decimal(cents).scaleb(-2)


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
_Json = sa.JSON(none_as_null=True)


def _table(name: str, *parts: Any, **options: Any) -> sa.Table:
    """Declare a table. Unless it has a key of its own, its rows are numbered in an `id` column."""
    if not any(isinstance(part, sa.Column) and part.primary_key for part in parts):
        parts = (sa.Column("id", sa.Integer, primary_key=True), *parts)
    return sa.Table(name, metadata, *parts, **options)


def _required(name: str, sql_type: Any, default: Any = None) -> sa.Column[Any]:
    return sa.Column(name, sql_type, nullable=False, default=default)


def _role() -> sa.Column[str]:
    """Training, gold or regular. The database keeps the column's released name."""
    return sa.Column("kind", sa.Text, nullable=False, key="role")


def _link(name: str, table: str, *, key: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.ForeignKey(f"{table}.id"), nullable=False, primary_key=key)


def _partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


# A query uses a partial index only if it spells out the same condition, with no parameters.
HAS_ROOM = "taken < wanted"
IS_FRESH = "fresh"
IS_OPEN = "state = 'open'"

campaign = _table(
    "campaign",
    _required("secret", sa.Text),
    sa.Column("password_hash", sa.Text),
    _required("paused", sa.Boolean, False),
    _required("samples", sa.Boolean, False),  # Whether the items are still the template's.
    sa.Column("rules", _Json),  # The settings that the stored items were last brought in line with.
    _required("committed", Money, Decimal(0)),  # The ledger's total, plus open leases.
    _required("studies_cost", Money, Decimal(0)),  # Prolific's rewards and top-ups, with fees.
    _required("fee_share", Money, Decimal(0)),  # What Prolific adds to a bonus of 1.
    _required("restored", sa.Boolean, False),  # If so, it may have lost the record of a payment.
    _required("revision", sa.BigInteger, 0),  # Rises with each change that a fit would notice.
    _required("fitted_revision", sa.BigInteger, 0),
    _required("refit_due_at", sa.Double, 0.0),
    _required("refit_took", sa.Double, 0.0),  # The length of the last fit, in seconds.
    sa.Column("refitted_at", sa.Double),
    sa.Column("refit_error", sa.Text),
)

attempts = _table(
    "attempts",
    sa.Column("key", sa.Text, primary_key=True),
    _required("made", sa.Integer),
    _required("expires_at", sa.Double),
)

invitations = _table(
    "invitations",
    sa.Column("token", sa.Text, nullable=False, unique=True),
    _required("group_name", sa.Text),
    _required("created_at", sa.Double),
    _required("revoked", sa.Boolean, False),
)

items = _table(
    "items",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    _required("title", sa.Text),
    _required("text", sa.Text),
    _required("passages", _Json),
    _required("image", sa.Text),
    sa.Column("gold", _Json),
    sa.Column("payload", _Json),
)

# The changing part of each item, kept apart so that a lease does not rewrite its text.
queue = _table(
    "queue",
    _link("item_id", "items", key=True),
    _role(),
    _required("position", sa.Integer, 0),  # The order of training items.
    _required("wanted", sa.Integer),  # Readings to buy whatever the model says.
    _required("taken", sa.Integer, 0),  # Readings, plus open leases.
    _required("readings", sa.Integer, 0),  # Those that are not set aside.
    _required("newcomers", sa.Integer, 0),  # The part of `taken` that newcomers hold.
    _required("lot", sa.Double),  # Uniform, and drawn again at each lease: the random order.
    _required("audit_lot", sa.Double),  # Uniform, and drawn once: the lowest are the audit sample.
    _required("fresh", sa.Boolean, False),  # Whether it has changed since the last fit.
    _partial_index("ix_queue_random", "lot", where=HAS_ROOM),
    _partial_index("ix_queue_least_read", "taken", "lot", where=HAS_ROOM),
    _partial_index("ix_queue_fresh", "taken", "lot", where=IS_FRESH),
    sa.Index(None, "role", "taken", "lot"),
)

workers = _table(
    "workers",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    _required("recruited", sa.Boolean),  # Whether the name came in their link.
    _required("group_name", sa.Text),
    sa.Column("invitation_id", sa.ForeignKey("invitations.id")),
    sa.Column("token_hash", sa.Text, unique=True),
    _required("joined_at", sa.Double),
    sa.Column("consented_at", sa.Double),
    _required("quiz_tries", sa.Integer, 0),
    sa.Column("quiz_score", sa.Double),
    sa.Column("qualified", sa.Boolean),  # Null until they pass the quiz or run out of tries.
    _required("surveyed", sa.Boolean, False),
    sa.Column("survey", _Json),
    _required("blocked", sa.Boolean, False),
    _required("erased", sa.Boolean, False),
    _required("out_of_gold", sa.Boolean, False),
    _required("strikes", sa.Integer, 0),  # Failed gold items in a row.
    _required("readings", sa.Integer, 0),
    _required("trained", sa.Integer, 0),
    _required("earned", Money, Decimal(0)),
    sa.Column("lease_id", sa.Integer),  # Their latest assignment, until they move on from it.
    sa.Column("sitting_id", sa.Integer),
    sa.Column("origin", sa.Text),  # Their invitation, or a short digest of their address.
    _required("newcomer", sa.Boolean, True),  # Whether they have yet to pass gold.
    _required("allowance", Money, Decimal(0)),  # What a newcomer's earnings may rise to ...
    _required("allowance_until", sa.Double, 0.0),  # ... and until when that is kept for them.
    sa.Column("blocked_by", sa.Text),  # gold or organiser.
    _required("pardoned_readings", sa.Integer, 0),  # Failed gold among so many is forgiven.
    _required("set_aside", sa.Boolean, False),  # Whether their readings are left out of results.
    sa.Index(None, "origin", "joined_at"),
)

sittings = _table(
    "sittings",
    _link("worker_id", "workers"),
    _required("study", sa.Text),
    _required("submission", sa.Text),
    _required("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
    sa.Column("outcome", sa.Text),
    sa.Column("ending", sa.Text),
    _required("readings", sa.Integer, 0),
    _required("seconds", sa.Double, 0.0),
    sa.Index(None, "worker_id"),
)

assignments = _table(
    "assignments",
    _link("worker_id", "workers"),
    _link("item_id", "items"),
    _role(),
    _required("reason", sa.Text),
    _required("detail", sa.Text),
    _required("price", Money),
    _required("state", sa.Text),  # open, done or lapsed.
    _required("leased_at", sa.Double),
    _required("expires_at", sa.Double),
    _partial_index("ix_assignments_open", "expires_at", where=IS_OPEN),
    sqlite_autoincrement=True,  # A browser may still hold the number of a deleted sample's lease.
)

readings = _table(
    "readings",
    _link("assignment_id", "assignments", key=True),
    _link("worker_id", "workers"),
    _link("item_id", "items"),
    _link("sitting_id", "sittings"),
    _required("position", sa.Integer),  # 1, 2, … for each worker.
    _required("answer", _Json),  # In the form that the task stores.
    sa.Column("score", sa.Double),
    _required("seconds", sa.Double),
    _required("submitted_at", sa.Double),
    sa.UniqueConstraint("worker_id", "item_id"),
    sa.Index(None, "item_id"),
)

ledger = _table(
    "ledger",
    _link("worker_id", "workers"),
    _required("reason", sa.Text),
    _required("amount", Money),
    _required("created_at", sa.Double),
    sa.Index(None, "worker_id"),
)

payouts = _table(
    "payouts",
    _required("study", sa.Text),
    _required("state", sa.Text),  # sending, paid, cancelled or top-up.
    sa.Column("remote_id", sa.Text),
    _required("created_at", sa.Double),
    _required("updated_at", sa.Double),
)

payout_lines = _table(
    "payout_lines",
    _link("payout_id", "payouts", key=True),
    _link("worker_id", "workers", key=True),
    _required("amount", Money),
)

# What Prolific last said of each study.
studies = _table(
    "studies",
    sa.Column("study", sa.Text, primary_key=True),
    _required("is_draft", sa.Boolean),
    _required("had_sitting", sa.Boolean),  # Whether a submission ever matched one, erased or not.
    _required("rewards", Money),  # For every place, until the study is complete.
    _required("fees", Money),  # Fees and tax on the rewards.
    _required("bonuses", Money),
    sa.Column("unreviewed_since", sa.Double),  # The oldest submission that awaits review.
    _required("read_at", sa.Double),
)

# The last four tables are the snapshot that a refit publishes. All of it can be derived again.
conclusions = _table(
    "conclusions",
    _link("item_id", "items", key=True),
    _required("answer", _Json),
    _required("probabilities", _Json),
    _required("doubt", sa.Double),
    sa.Index(None, "doubt"),
)

offers = _table(
    "offers",
    _link("item_id", "items", key=True),
    sa.Column("group_name", sa.Text, primary_key=True),
    _required("priority", sa.Double),
    sa.Index(None, "group_name", "priority", "item_id"),
)

estimates = _table(
    "estimates",
    _link("worker_id", "workers", key=True),
    _required("rates", _Json),
    sa.Column("quality", sa.Double),  # The task's measure, as a mean over `rates`.
    sa.Column("warning_sign", sa.Text),
)

reading_values = _table(
    "reading_values",
    sa.Column("revision", sa.BigInteger, primary_key=True, autoincrement=False),
    _required("contents", sa.LargeBinary),
)
